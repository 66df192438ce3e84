package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// removal is the rows that a mutation took out of one file.
type removal struct {
	from  *member
	files []*stage.File
}

// cut deletes the rows that a selector picks from some of a table's files.
func (p *Plan) cut(ctx context.Context, t *table, members []*member, selector stage.Selector) ([]removal, error) {
	key, cuts := p.key(t, "cut", nil), make([]stage.Cut, len(members))
	err := p.job.Each(ctx, "finding rows", len(members), func(ctx context.Context, i int) (err error) {
		cuts[i], err = remember(p.memory, key.of(members[i].identity()), func() (stage.Cut, error) {
			return p.job.Cut(ctx, members[i].file, t.definition.Columns, selector)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return t.applyCuts(members, cuts), nil
}

func (t *table) applyCuts(members []*member, cuts []stage.Cut) (removals []removal) {
	var whole, divided []*member
	for i, m := range members {
		switch cut := cuts[i]; cut.Picked {
		case 0:
		case m.file.Rows:
			whole, removals = append(whole, m), append(removals, removal{m, []*stage.File{m.file}})
		default:
			divided, removals = append(divided, m), append(removals, removal{m, cut.Removed})
			if t.add(m.successor(), cut.Kept...); m.successor() == records.Origin_ORIGIN_CARRIED {
				t.add(records.Origin_ORIGIN_DELETED, cut.Removed...)
			}
		}
	}
	t.take(whole, true)
	t.take(divided, false)
	return removals
}

// expression checks a user's expression against a table's columns.
func (p *Plan) expression(ctx context.Context, t *table, text string) (query *engine.Query, err error) {
	err = p.job.Engine.With(ctx, func(s *engine.Session) error {
		if query, err = s.ParseExpression(text); err != nil {
			return err
		}
		// A WHERE clause allows no aggregate or window, which would see only one file's rows.
		if err := s.Exec("SELECT 1 FROM " + tableAlias(t, "("+engine.EmptySQL(t.definition.Columns)+")") + " WHERE " + query.SQL + " IS NULL"); err != nil {
			return fmt.Errorf("table %s, in %q: %w", t.name, names.Abbreviate(text), err)
		}
		return nil
	})
	return query, err
}

func tableAlias(t *table, rows string) string { return rows + " AS " + names.Identifier(t.name.Name) }

func (p *Plan) deleteWhere(ctx context.Context, t *table, where string) ([]removal, error) {
	selector, err := p.selector(ctx, t, where)
	if err != nil {
		return nil, err
	}
	return p.deleteSelected(ctx, t, selector)
}

func (p *Plan) deleteSelected(ctx context.Context, t *table, selector stage.Selector) ([]removal, error) {
	members, err := p.members(ctx, t, selector.Condition)
	if err != nil {
		return nil, err
	}
	return p.cut(ctx, t, members, selector)
}

// selector picks the rows that match a user's condition.
func (p *Plan) selector(ctx context.Context, t *table, where string) (stage.Selector, error) {
	if strings.TrimSpace(where) == "" {
		return stage.Selector{}, fault.Usage.Errorf("a condition is needed; for every row, write ‹where› true")
	}
	predicate, err := p.expression(ctx, t, where)
	if err != nil {
		return stage.Selector{}, err
	}
	condition, err := p.job.Planner.Condition(ctx, t.name.Name, t.definition.Columns, predicate.SQL)
	if err != nil {
		return stage.Selector{}, fmt.Errorf("table %s, in %q: %w", t.name, names.Abbreviate(where), err)
	}

	everything := predicate.Everything || predicate.Words[names.Fold(t.name.Name)]
	return stage.Selector{
		Condition: condition,
		Reads:     func(c *schema.Column) bool { return everything || predicate.Words[names.Fold(c.Name)] },
		Pick: func(_ *engine.Session, rows, number string) (string, error) {
			if everything { // which must not take in the row's number
				return fmt.Sprintf("SELECT %[1]s FROM %[2]s AS numbered WHERE (SELECT %[3]s FROM %[4]s)", number, rows, predicate.SQL,
					tableAlias(t, "(SELECT "+columnList(t.definition.Columns, "numbered.")+")")), nil
			}
			return "SELECT " + number + " FROM " + tableAlias(t, rows) + " WHERE " + predicate.SQL, nil
		},
	}, nil
}

func columnList(columns []*schema.Column, prefix string) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = prefix + names.Identifier(c.Name)
	}
	return strings.Join(list, ", ")
}

func (p *Plan) delete(ctx context.Context, m *api.Delete) error {
	t, err := p.table(ctx, m.Table)
	if err == nil {
		t.did("delete")
		_, err = p.deleteWhere(ctx, t, m.Where)
	}
	return err
}

func (p *Plan) update(ctx context.Context, m *api.Update) error {
	t, err := p.table(ctx, m.Table)
	if err != nil {
		return err
	}
	t.did("update")
	assigned, err := p.assignments(ctx, t, m.Set)
	if err != nil {
		return err
	}
	removals, err := p.deleteWhere(ctx, t, m.Where)
	if err != nil {
		return err
	}
	key, updated := p.key(t, "update", nil), make([][]*stage.File, len(removals))
	err = p.job.Each(ctx, "writing rows", len(removals), func(ctx context.Context, i int) (err error) {
		updated[i], err = remember(p.memory, key.of(removals[i].from.identity()), func() ([]*stage.File, error) {
			return p.newRows(ctx, t, removals[i].files, func(old string) stage.Query {
				return stage.Query{Values: assigned.Values, Indivisible: assigned.Indivisible, From: tableAlias(t, old)}
			})
		})
		return err
	})
	t.add(records.Origin_ORIGIN_INSERTED, slices.Concat(updated...)...)
	return err
}

// newRows writes, as new rows of a table, the result of a query over some of its files.
func (p *Plan) newRows(ctx context.Context, t *table, inputs []*stage.File, query func(source string) stage.Query) ([]*stage.File, error) {
	return p.job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
		source, err := step.Source(ctx, inputs)
		if err != nil {
			return nil, err
		}
		files, err := step.Write(ctx, query(source), stage.ShapeOf(t.definition, inputs...))
		if err != nil {
			return nil, err
		}
		return files, step.CheckNotNull(ctx, files, t.definition.Columns)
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
