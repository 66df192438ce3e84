package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

func (p *Plan) view(ctx context.Context, m *api.View) error {
	name, err := names.ParseTable(m.Name)
	if err = cmp.Or(err, CheckText("query", m.Query)); err != nil {
		return err
	}
	old, err := p.bind(ctx, name)
	if err == nil && old.view != nil {
		err = p.checkViewUnchanged(old)
	}
	if err != nil {
		return err
	}
	comment := old.view.GetComment()
	old.view = nil // a view replaces one of its name, and cannot read it
	b, err := p.claim(ctx, name, true)
	if err != nil {
		return err
	}
	var view *records.View
	err = p.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		view, err = DescribeView(s, b.name.Schema, m.Query, func(name names.Table) ([]*schema.Column, *records.View, error) {
			input, err := p.bind(ctx, name)
			if err != nil || input.table == nil {
				return nil, input.viewOrNil(), err
			}
			return input.table.definition.Columns, nil, nil
		})
		if err == nil {
			err = p.tryView(ctx, s, b.name, view)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("view %s: %w", b.name, err)
	}
	view.Comment = comment
	b.view, b.viewOperations = view, append(b.viewOperations, "view")
	return nil
}

func (b *binding) viewOrNil() *records.View {
	if b == nil {
		return nil
	}
	return b.view
}

// DescribeView checks a view's query, and works out what it reads. Lookup returns a table's columns,
// or a view, or neither.
func DescribeView(s *engine.Session, home, text string, lookup func(names.Table) ([]*schema.Column, *records.View, error)) (*records.View, error) {
	query, err := s.Parse(text)
	if err != nil {
		return nil, err
	}
	view := &records.View{Query: strings.TrimSpace(query.SQL)}
	for _, parts := range query.Tables {
		// As in DuckDB, a bare name is looked for in the view's own schema, and then in main.
		candidates := []names.Table{{Schema: home, Name: parts[0]}, {Schema: names.DefaultSchema, Name: parts[0]}}
		if len(parts) > 1 {
			candidates = []names.Table{{Schema: parts[0], Name: names.Join(parts[1:]...)}}
		}
		if len(parts) == 2 {
			candidates[0].Name = parts[1]
		}
		var input *records.ViewInput
		for _, name := range candidates {
			columns, other, err := lookup(name)
			if err != nil {
				return nil, err
			}
			if columns != nil || other != nil {
				input = &records.ViewInput{Schema: name.Schema, Name: name.Name, Columns: namedColumns(columns, query.Words)}
				break
			}
		}
		if view.Inputs = append(view.Inputs, input); input == nil {
			return nil, fault.NotFound.Errorf("there is no table or view %s", names.Join(parts...))
		}
	}
	return view, nil
}

// namedColumns are the paths of those columns, and fields, whose names a query uses.
func namedColumns(columns []*schema.Column, words map[string]bool) (used []string) {
	for path := range schema.All(columns) {
		if !slices.ContainsFunc(path, func(c *schema.Column) bool { return !words[names.Fold(c.Name)] }) {
			used = append(used, path.String())
		}
	}
	return used
}

// tryView makes a view over empty tables, in a database of its own, to see that it binds.
func (p *Plan) tryView(ctx context.Context, s *engine.Session, name names.Table, view *records.View) error {
	database := names.Identifier(uuid.NewString())
	if err := s.Exec("ATTACH ':memory:' AS " + database + "; USE " + database); err != nil {
		return err
	}
	defer s.Exec("USE memory; DETACH " + database) //nolint:errcheck // it holds nothing
	made := map[names.Table]bool{}
	var declare func(name names.Table, view *records.View, depth int) error
	declare = func(name names.Table, view *records.View, depth int) error {
		for _, input := range view.Inputs {
			b, err := p.bind(ctx, names.Table{Schema: input.Schema, Name: input.Name})
			switch {
			case err != nil || made[b.name]:
			case b.table != nil:
				err = s.DeclareView(b.name, engine.EmptySQL(b.table.definition.Columns), nil)
			case b.view == nil || depth > schema.MaxDepth:
				err = fault.Invalid.Errorf("%s reads %s, which is gone or reads it in turn", name, b.name)
			default:
				err = declare(b.name, b.view, depth+1)
			}
			if err != nil {
				return err
			}
			made[b.name] = true
		}
		return s.DeclareView(name, view.Query, view.ColumnNames)
	}
	return declare(name, view, 0)
}
