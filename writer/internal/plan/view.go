package plan

import (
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
)

func (p *Plan) view(ctx context.Context, m *api.View) error {
	name, err := names.ParseTable(m.Name)
	if err != nil {
		return err
	}
	if err := CheckText("query", m.Query); err != nil {
		return err
	}

	// A view replaces one of its name and keeps its comment, but cannot read it.
	old, err := p.bind(ctx, name)
	if err != nil {
		return err
	}
	if old.view != nil {
		if err := p.checkViewUnchanged(old); err != nil {
			return err
		}
	}
	comment := old.view.GetComment()
	old.view = nil

	b, err := p.claimForView(ctx, name)
	if err != nil {
		return err
	}
	view, err := p.newView(ctx, b.name, m.Query)
	if err != nil {
		return fmt.Errorf("view %s: %w", b.name, err)
	}

	view.Comment = comment
	b.view = view
	b.didToView("view")
	return nil
}

func (p *Plan) newView(ctx context.Context, name names.Table, query string) (view *records.View, err error) {
	lookup := func(input names.Table) ([]*schema.Column, *records.View, error) {
		b, err := p.bind(ctx, input)
		if err != nil {
			return nil, nil, err
		}
		if b.table != nil {
			return b.table.definition.Columns, nil, nil
		}
		return nil, b.view, nil
	}

	err = p.job.Engine.With(ctx, func(s *engine.Session) (err error) {
		view, err = DescribeView(s, name.Schema, query, lookup)
		if err != nil {
			return err
		}
		return p.tryView(ctx, s, name, view)
	})
	return view, err
}

// Lookup returns the columns of the table that has a name, or the view that has it, or neither.
type Lookup = func(names.Table) ([]*schema.Column, *records.View, error)

// DescribeView checks the query of a view in the schema home, and works out what it reads.
func DescribeView(s *engine.Session, home, text string, lookup Lookup) (*records.View, error) {
	query, err := s.Parse(text)
	if err != nil {
		return nil, err
	}

	view := &records.View{Query: strings.TrimSpace(query.SQL)}
	for _, parts := range query.Tables {
		input, err := findInput(home, parts, query.Words, lookup)
		if err != nil {
			return nil, err
		}
		view.Inputs = append(view.Inputs, input)
	}
	return view, nil
}

func findInput(home string, parts []string, words map[string]bool, lookup Lookup) (*records.ViewInput, error) {
	for _, name := range candidateNames(home, parts) {
		columns, view, err := lookup(name)
		if err != nil {
			return nil, err
		}
		if columns != nil || view != nil {
			return &records.ViewInput{Schema: name.Schema, Name: name.Name, Columns: namedColumns(columns, words)}, nil
		}
	}
	return nil, fault.NotFound.Errorf("there is no table or view %s", names.Join(parts...))
}

// candidateNames returns what a dotted name in a query may mean, in the order in which to look.
func candidateNames(home string, parts []string) []names.Table {
	switch len(parts) {
	case 1: // as in DuckDB
		return []names.Table{{Schema: home, Name: parts[0]}, {Schema: names.DefaultSchema, Name: parts[0]}}
	case 2:
		return []names.Table{{Schema: parts[0], Name: parts[1]}}
	default:
		return []names.Table{{Schema: parts[0], Name: names.Join(parts[1:]...)}}
	}
}

// namedColumns are the paths of those columns, and fields, whose names a query uses.
func namedColumns(columns []*schema.Column, words map[string]bool) (used []string) {
	isUnnamed := func(c *schema.Column) bool { return !words[names.Fold(c.Name)] }
	for path := range schema.All(columns) {
		if !slices.ContainsFunc(path, isUnnamed) {
			used = append(used, path.String())
		}
	}
	return used
}

// tryView makes a view over empty tables, in a database of its own, to see that DuckDB accepts it.
func (p *Plan) tryView(ctx context.Context, s *engine.Session, name names.Table, view *records.View) error {
	trial := viewTrial{plan: p, session: s, declared: map[names.Table]bool{}}
	return s.InTemporary(func() error { return trial.declare(ctx, name, view, 0) })
}

type viewTrial struct {
	plan     *Plan
	session  *engine.Session
	declared map[names.Table]bool
}

// declare declares a view after all that it reads. The limit on depth ends a cycle of views.
func (v viewTrial) declare(ctx context.Context, name names.Table, view *records.View, depth int) error {
	for _, input := range view.Inputs {
		b, err := v.plan.bind(ctx, inputName(input))
		if err != nil {
			return err
		}
		if v.declared[b.name] {
			continue
		}

		switch {
		case b.table != nil:
			err = v.session.DeclareView(b.name, engine.EmptySQL(b.table.definition.Columns), nil)
		case b.view != nil && depth <= schema.MaxDepth:
			err = v.declare(ctx, b.name, b.view, depth+1)
		default:
			err = fault.Invalid.Errorf("%s reads %s, which is gone or reads it in turn", name, b.name)
		}
		if err != nil {
			return err
		}
		v.declared[b.name] = true
	}
	return v.session.DeclareView(name, view.Query, view.ColumnNames)
}
