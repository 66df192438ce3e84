package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// remarkOnViews tells of the views that worked before the draft, and would not after it.
func (p *Plan) remarkOnViews(ctx context.Context) error {
	changed := map[names.Table]bool{}
	for _, b := range p.bindings {
		if b.mayBreakViews() {
			changed[b.name.Fold()] = true
		}
	}
	if len(changed) == 0 {
		return nil
	}
	tablesAndViews, err := p.catalog.Members(ctx, p.head)
	if err != nil {
		return err
	}

	// Trying a view binds names, on which the commit must not come to rest.
	before := &Plan{job: p.job, catalog: p.catalog, head: p.head, names: map[names.Table]*binding{}}
	after := &Plan{job: p.job, catalog: p.catalog, head: p.head, names: maps.Clone(p.names), tables: slices.Clone(p.tables)}
	for _, name := range readers(tablesAndViews, changed) {
		problem, err := after.viewProblem(ctx, name)
		if err != nil {
			return err
		}
		if problem == "" {
			continue
		}
		earlier, err := before.viewProblem(ctx, name)
		if err != nil {
			return err
		}
		if earlier == "" {
			p.job.Notice("this breaks the view %s: %s; make it again with rlfs view, or drop it", name, problem)
		}
	}
	return nil
}

// mayBreakViews reports whether the name stands for something else in the draft, or for other columns.
func (b *binding) mayBreakViews() bool {
	t := b.table
	switch {
	case b.was == nil:
		return false
	case t == nil:
		return b.view == nil || b.view != b.was.View
	case t.base == nil || t.base.ID != b.was.TableId:
		return true
	default:
		return !schema.SameColumns(t.definition.Columns, t.baseDefinition.Columns)
	}
}

// readers returns the views that read any of some folded names, also through other views.
func readers(tablesAndViews []catalog.Member, read map[names.Table]bool) (found []names.Table) {
	waiting := slices.DeleteFunc(slices.Clone(tablesAndViews), func(m catalog.Member) bool { return m.View == nil })
	isRead := func(input *records.ViewInput) bool { return read[inputName(input).Fold()] }
	for {
		at := slices.IndexFunc(waiting, func(m catalog.Member) bool { return slices.ContainsFunc(m.View.Inputs, isRead) })
		if at < 0 {
			return found
		}
		found = append(found, waiting[at].Name)
		read[waiting[at].Name.Fold()] = true
		waiting = slices.Delete(waiting, at, at+1)
	}
}

func inputName(input *records.ViewInput) names.Table {
	return names.Table{Schema: input.Schema, Name: input.Name}
}

// viewProblem says why a name's view cannot be queried. It returns "" if it can, or if there is none.
func (p *Plan) viewProblem(ctx context.Context, name names.Table) (string, error) {
	b, err := p.bind(ctx, name)
	if err != nil {
		return "", err
	}
	if b.view == nil {
		return "", nil
	}

	err = p.checkView(ctx, b)
	if fault.Invalid.Is(err) {
		return err.Error(), nil
	}
	return "", err
}

func (p *Plan) checkView(ctx context.Context, b *binding) error {
	if err := p.checkInputs(ctx, b.view); err != nil {
		return err
	}
	if engine.Available() != nil { // a build without DuckDB can check no more
		return nil
	}
	return p.job.Engine.With(ctx, func(s *engine.Session) error { return p.tryView(ctx, s, b.name, b.view) })
}

// checkInputs fails if a table or a column that a view names is not there.
func (p *Plan) checkInputs(ctx context.Context, view *records.View) error {
	for _, input := range view.Inputs {
		b, err := p.bind(ctx, inputName(input))
		if err != nil {
			return err
		}
		if b.isFree() {
			return fault.Invalid.Errorf("it reads %s, which is gone", b.name)
		}
		if b.table == nil {
			continue
		}

		for _, column := range input.Columns {
			_, err := schema.Find(b.table.definition.Columns, column)
			if err != nil {
				return fault.Invalid.Errorf("it uses the column %s, which %s no longer has", column, b.name)
			}
		}
	}
	return nil
}
