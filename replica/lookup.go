package replica

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// maxLookup bounds the answer to a lookup, which is held in memory.
const maxLookup = 64 << 20

// Lookup returns, as JSON lines, the rows of a table in which a column has a value. Resolve gives the
// table at the head, and may be called more than once; the last table that it gave is returned.
func (p *Pool) Lookup(ctx context.Context, resolve func(context.Context) (*snapshots.Table, error), column, value string) (lines []byte, table *snapshots.Table, err error) {
	err = p.with(ctx, func(ctx context.Context) (*query.Inputs, error) {
		table, err := resolve(ctx)
		if err != nil {
			return nil, err
		}
		name := query.Name{Database: query.DatabaseOf(p.roots, table.Point.Lake), Table: table.Name()}
		_, _, err = lookupFilter(table.Columns(), column, value) // before any replica is built for it
		return &query.Inputs{Tables: []query.Table{{Name: name, Table: table}}}, err
	}, func(s *engine.Session, u *use) error {
		table, lines = u.tables[0].Table, nil
		statement, args, err := u.replicas[0].lookupSQL(table.Columns(), column, value)
		if err != nil {
			return err
		}
		var line string
		return s.Each(statement, args, []any{&line}, func() error {
			if lines = append(append(lines, engine.StrictJSON(line)...), '\n'); len(lines) > maxLookup {
				return fault.Invalid.Errorf("the matching rows are over the limit of 64 MiB for a lookup; read them from @prune/%s/ instead", names.Escape(column))
			}
			return nil
		})
	})
	if err != nil {
		return nil, nil, err
	}
	return lines, table, nil
}

func (r *replica) lookupSQL(columns []*schema.Column, column, value string) (string, []any, error) {
	filter, args, err := lookupFilter(columns, column, value)
	fields := make([]string, len(columns))
	for i, c := range columns {
		fields[i] = names.Identifier(c.Name) + " := " + physical(c)
	}
	return fmt.Sprintf("SELECT to_json(struct_pack(%s))::VARCHAR FROM %s WHERE %s", strings.Join(fields, ", "), r.rows(), filter), args, err
}

// lookupFilter compares a column with a constant of its own type, which is what lets DuckDB use an index.
func lookupFilter(columns []*schema.Column, column, value string) (string, []any, error) {
	path, err := schema.Find(columns, column)
	if err != nil {
		return "", nil, err
	}
	c := path.Column()
	if schema.IsNested(c) || path.Repeats() {
		return "", nil, fault.Invalid.Errorf("column %s is nested, or inside a list or a map; look rows up by a plain column", path)
	}
	key, err := scalar.ParseValue(c, value)
	if err != nil {
		low, lowErr := scalar.ParseBound(c, value, false)
		if high, _ := scalar.ParseBound(c, value, true); lowErr != nil {
			return "", nil, fault.Invalid.Errorf("column %s: %w", path, err)
		} else if key = low; !bytes.Equal(low, high) || schema.FamilyOf(c) != schema.Floats { // well formed, but no value of the column
			return "false", nil, nil
		}
	}
	field := physical(path[0])
	for _, part := range path[1:] {
		field = "struct_extract(" + field + ", " + names.Literal(part.Name) + ")"
	}
	return field + " = CAST(?::VARCHAR AS " + engine.ReadType(c) + ")", []any{scalar.Format(c, key)}, nil
}
