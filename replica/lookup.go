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
	inputs := func(ctx context.Context) (*query.Inputs, error) {
		table, err := resolve(ctx)
		if err != nil {
			return nil, err
		}
		if _, _, err := lookupFilter(table.Columns(), column, value); err != nil { // before any replica is built for it
			return nil, err
		}

		name := query.Name{Database: query.DatabaseOf(p.roots, table.Point.Lake), Table: table.Name()}
		return &query.Inputs{Tables: []query.Table{{Name: name, Table: table}}}, nil
	}

	err = p.with(ctx, inputs, func(s *engine.Session, u *use) (err error) {
		table = u.tables[0].Table
		lines, err = u.replicas[0].lookup(s, table.Columns(), column, value)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return lines, table, nil
}

func (r *replica) lookup(s *engine.Session, columns []*schema.Column, column, value string) (lines []byte, err error) {
	statement, args, err := r.lookupSQL(columns, column, value)
	if err != nil {
		return nil, err
	}

	var line string
	err = s.Each(statement, args, []any{&line}, func() error {
		lines = append(lines, engine.StrictJSON(line)...)
		lines = append(lines, '\n')
		if len(lines) > maxLookup {
			return fault.Invalid.Errorf("the matching rows are over the limit of 64 MiB for a lookup; read them from @prune/%s/ instead", names.Escape(column))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lines, nil
}

func (r *replica) lookupSQL(columns []*schema.Column, column, value string) (statement string, args []any, err error) {
	filter, args, err := lookupFilter(columns, column, value)
	if err != nil {
		return "", nil, err
	}

	fields := make([]string, len(columns))
	for i, c := range columns {
		field := storedName(c)
		if c.Kind == schema.JSON || schema.IsNested(c) {
			field = engine.MarkJSON(field, engine.ReadType(c))
		}
		fields[i] = names.Identifier(c.Name) + " := " + field
	}
	statement = fmt.Sprintf("SELECT to_json(struct_pack(%s))::VARCHAR FROM %s WHERE %s", strings.Join(fields, ", "), r.rowsTable(), filter)
	return statement, args, nil
}

// lookupFilter compares a column with a constant of its own type, which is what lets DuckDB use an index.
func lookupFilter(columns []*schema.Column, column, value string) (filter string, args []any, err error) {
	path, err := schema.Find(columns, column)
	if err != nil {
		return "", nil, err
	}
	c := path.Column()
	if schema.IsNested(c) || path.Repeats() {
		return "", nil, fault.Invalid.Errorf("column %s is nested, or inside a list or a map; look rows up by a plain column", path)
	}

	key, canOccur, err := lookupKey(c, value)
	if err != nil {
		return "", nil, fault.Invalid.Errorf("column %s: %w", path, err)
	}
	if !canOccur {
		return "false", nil, nil
	}

	field := storedName(path[0])
	for _, child := range path[1:] {
		field = "struct_extract(" + field + ", " + names.Literal(child.Name) + ")"
	}
	return field + " = CAST(?::VARCHAR AS " + engine.ReadType(c) + ")", []any{scalar.Format(c, key)}, nil
}

// lookupKey reads the value to look up. One that is well formed but that the column cannot hold, such as 1.5
// for an integer, is no error: it cannot occur. For a float, the nearest value stands in.
func lookupKey(c *schema.Column, text string) (key scalar.Key, canOccur bool, err error) {
	key, inexact := scalar.ParseValue(c, text)
	if inexact == nil {
		return key, true, nil
	}

	low, err := scalar.ParseBound(c, text, false)
	if err != nil {
		return nil, false, inexact
	}
	high, _ := scalar.ParseBound(c, text, true) // if this fails, it does not equal low
	return low, schema.FamilyOf(c) == schema.Floats && bytes.Equal(low, high), nil
}
