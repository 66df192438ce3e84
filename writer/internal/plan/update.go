package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// update deletes the rows that match, and inserts them again with their new values.
func (p *Plan) update(ctx context.Context, m *api.Update) error {
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	assigned, err := p.assignments(ctx, t, m.Set)
	if err != nil {
		return err
	}

	t.did("update")
	removals, err := p.deleteWhere(ctx, t, m.Where)
	if err != nil {
		return err
	}

	query := func(old string) stage.Query {
		return stage.Query{Values: assigned.Values, Indivisible: assigned.Indivisible, From: tableAlias(t, old)}
	}
	key := p.workKey(t, "update", nil)
	updated := make([][]*stage.File, len(removals))
	err = p.job.Each(ctx, "writing rows", len(removals), func(ctx context.Context, i int) (err error) {
		updated[i], err = remember(p.memory, key.of(removals[i].from.identity()), func() ([]*stage.File, error) {
			return p.newRows(ctx, t, removals[i].files, query)
		})
		return err
	})
	if err != nil {
		return err
	}

	t.add(records.Origin_ORIGIN_INSERTED, slices.Concat(updated...)...)
	return nil
}

// newRows writes, as new rows of a table, the result of a query over some of its files.
func (p *Plan) newRows(ctx context.Context, t *table, inputs []*stage.File, query func(source string) stage.Query) ([]*stage.File, error) {
	return p.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		source, err := scope.Source(ctx, inputs)
		if err != nil {
			return nil, err
		}
		files, err := scope.Write(ctx, query(source), stage.ShapeOf(t.definition, inputs...))
		if err != nil {
			return nil, err
		}
		return files, scope.CheckNotNull(ctx, files, t.definition.Columns)
	})
}

// assignments returns a query, without its source, for the new value of every column.
func (p *Plan) assignments(ctx context.Context, t *table, set []string) (*stage.Query, error) {
	if len(set) == 0 {
		return nil, fault.Usage.Errorf("an update needs at least one ‹set› 'column = expression'")
	}

	columns := t.definition.Columns
	query := &stage.Query{Values: make([]string, len(columns))}
	for _, assignment := range set {
		name, text, found := cutAssignment(assignment)
		if !found {
			return nil, fault.Usage.Errorf("%q is not of the form column = expression", assignment)
		}
		path, err := schema.Descend(columns, []string{name})
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", t.name, err)
		}
		at := slices.Index(columns, path.Column())
		if query.Values[at] != "" {
			return nil, fault.Usage.Errorf("column %s is set twice", name)
		}

		if strings.EqualFold(strings.TrimSpace(text), "default") {
			query.Values[at] = schema.DefaultSQL(columns[at], columns[at].Default)
			continue
		}
		value, err := p.expression(ctx, t, text)
		if err != nil {
			return nil, err
		}
		query.Values[at] = value.SQL
		query.Indivisible = query.Indivisible || value.HasSubquery
	}

	for i, c := range columns {
		query.Values[i] = cmp.Or(query.Values[i], names.Identifier(c.Name))
	}
	return query, nil
}

func cutAssignment(assignment string) (column, expression string, found bool) {
	assignment = strings.TrimSpace(assignment)
	if !strings.HasPrefix(assignment, `"`) {
		column, expression, found = strings.Cut(assignment, "=")
		return strings.TrimSpace(column), expression, found
	}

	column, rest, _ := names.CutQuoted(assignment)
	expression, found = strings.CutPrefix(strings.TrimSpace(rest), "=")
	return column, expression, found
}
