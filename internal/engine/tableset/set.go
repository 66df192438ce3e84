package query

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// plan is a query that binds, with what it needs of each table.
type plan struct {
	sql    string
	inputs *Inputs
	// needs lacks the tables that the query names but never scans.
	needs map[tableKey]*engine.Needs
}

// tableKey is a table's database, schema and name, folded.
type tableKey [3]string

func keyOf(name [3]string) tableKey {
	return tableKey{names.Fold(name[0]), names.Fold(name[1]), names.Fold(name[2])}
}

func (t Table) key() tableKey {
	return keyOf([3]string{t.Name.Database, t.Name.Schema, t.Name.Name})
}

// plan has DuckDB plan a query over empty tables with the right columns.
func (r *resolver) plan(ctx context.Context, s *engine.Session, parsed *engine.Query) (*plan, error) {
	inputs, err := r.resolve(ctx, parsed.Tables)
	if err != nil {
		return nil, err
	}
	if err := bind(s, parsed.SQL, inputs); err != nil {
		return nil, err
	}
	return &plan{sql: parsed.SQL, inputs: inputs, needs: needsOf(s, parsed.SQL, inputs.Tables)}, nil
}

// bind makes empty tables and the views, and fails if the query does not fit them.
func bind(s *engine.Session, statement string, inputs *Inputs) error {
	for _, table := range inputs.Tables {
		createTable := "CREATE TABLE " + table.Name.SQL() + " " + engine.ColumnsSQL(table.Columns())
		if err := s.In(table.Name.Database, func() error { return s.Exec(names.CreateSchema(table.Name.Schema) + createTable) }); err != nil {
			return err
		}
	}
	if err := inputs.declareViews(s); err != nil {
		return err
	}

	_, err := s.Describe(statement)
	return err
}

func needsOf(s *engine.Session, statement string, tables []Table) map[tableKey]*engine.Needs {
	columns := map[tableKey][]*schema.Column{}
	for _, table := range tables {
		columns[table.key()] = table.Columns()
	}

	found, err := s.Needs(statement, func(name [3]string) []*schema.Column { return columns[keyOf(name)] })
	if err != nil { // the query binds, but DuckDB cannot show its plan
		return everythingOf(tables)
	}

	needs := map[tableKey]*engine.Needs{}
	for name, need := range found {
		needs[keyOf(name)] = need
	}
	return needs
}

// everythingOf has each table streamed, since a stream learns its columns from the scan itself.
func everythingOf(tables []Table) map[tableKey]*engine.Needs {
	const likelyScans = 4 // which share the room, since how many there are is not known
	needs := map[tableKey]*engine.Needs{}
	for _, table := range tables {
		everything := &engine.Needs{Columns: map[int]bool{}, Scans: likelyScans, MayStop: true}
		for position := range table.Columns() {
			everything.Columns[position] = true
		}
		needs[table.key()] = everything
	}
	return needs
}
