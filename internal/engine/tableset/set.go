// Package tableset gives DuckDB the tables and views that a query names.
//
// The query is first planned over empty tables, which shows the columns and the rows that it needs. Package feed then
// brings only those.
package tableset

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/feed"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// Set is what one query reads.
type Set struct {
	Tables []Table
	// Views come after those that they read.
	Views []View

	// needs is set by Plan. It lacks the tables that the query names but never scans.
	needs map[tableKey]*engine.Needs
}

// Table is a table that a query reads.
type Table struct {
	Name    Name
	Columns []*schema.Column
	// Feed describes its files. It is nil for a stand-in, which is only planned with.
	Feed func(*engine.Needs) feed.Table
}

// tableKey is a table's database, schema and name, folded.
type tableKey [3]string

func keyOf(name [3]string) tableKey {
	return tableKey{names.Fold(name[0]), names.Fold(name[1]), names.Fold(name[2])}
}

func (n Name) key() tableKey { return keyOf([3]string{n.Database, n.Schema, n.Name}) }

// Plan fails if a statement does not fit the set, and otherwise notes what it needs. The session must be the only one
// of a new engine that has engine.MisleadingOptimizers off.
func (set *Set) Plan(s *engine.Session, statement string) error {
	for _, table := range set.Tables {
		create := names.CreateSchema(table.Name.Schema) + "CREATE TABLE " + table.Name.SQL() + " " + engine.ColumnsSQL(table.Columns)
		if err := s.In(table.Name.Database, func() error { return s.Exec(create) }); err != nil {
			return err
		}
	}
	if err := set.declareViews(s); err != nil {
		return err
	}
	if _, err := s.Describe(statement); err != nil {
		return err
	}

	set.needs = needsOf(s, statement, set.Tables)
	return nil
}

// Needs returns what the statement that was planned needs of a table, or nil if it never scans that.
func (set *Set) Needs(table Name) *engine.Needs { return set.needs[table.key()] }

// Declare gives a session the tables and views, once they have been planned. Copies of their files go to a folder,
// and memory bounds the bytes that are on their way there.
func (set *Set) Declare(ctx context.Context, s *engine.Session, dir *scratch.Dir, memory int64) error {
	room, err := feed.RoomIn(dir)
	if err != nil {
		return err
	}

	var fed []Name
	var tables []feed.Table
	for _, table := range set.Tables {
		if table.Feed != nil {
			fed = append(fed, table.Name)
			tables = append(tables, table.Feed(set.Needs(table.Name)))
		}
	}
	queries, err := feed.Queries(ctx, s, tables, feed.Options{Dir: dir, Room: room, Memory: memory})
	if err != nil {
		return err
	}

	for i, name := range fed {
		if err := name.Declare(s, queries[i], nil); err != nil {
			return err
		}
	}
	return set.declareViews(s)
}

// Detach drops the databases that Declare has made, which would outlast the session.
func (set *Set) Detach(s *engine.Session) {
	made := map[string]bool{}
	for _, table := range set.Tables {
		made[table.Name.Database] = true
	}
	for _, view := range set.Views {
		made[view.Name.Database] = true
	}

	delete(made, engine.DefaultDatabase)
	for database := range made {
		s.Detach(database)
	}
}

func (set *Set) declareViews(s *engine.Session) error {
	for _, view := range set.Views {
		if err := view.Declare(s); err != nil {
			return err
		}
	}
	return nil
}

func needsOf(s *engine.Session, statement string, tables []Table) map[tableKey]*engine.Needs {
	columns := map[tableKey][]*schema.Column{}
	for _, table := range tables {
		columns[table.Name.key()] = table.Columns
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
		for position := range table.Columns {
			everything.Columns[position] = true
		}
		needs[table.Name.key()] = everything
	}
	return needs
}
