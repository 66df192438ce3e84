package importer

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

// viewDescriber works out what the views of one version read.
type viewDescriber struct {
	engine *engine.Engine
	notice lakes.Notice
	views  map[names.Table]lakes.View
	// columnsOf takes a name in any case, and returns nil unless that is a table's.
	columnsOf func(names.Table) []*schema.Column
}

// describe keeps the text of a view that cannot be checked, but marks it so that nothing runs it.
func (d viewDescriber) describe(ctx context.Context, v lakes.View) (view *records.View, err error) {
	err = d.engine.With(ctx, func(s *engine.Session) (err error) {
		view, err = plan.DescribeView(s, v.Name.Schema, v.SQL, d.find)
		return err
	})
	if fault.Invalid.Is(err) || fault.NotFound.Is(err) {
		d.notice("view %s keeps its text, but is left out of @views.sql: %s", v.Name, err)
		view = &records.View{Query: queryOf(v), Unchecked: true}
	} else if err != nil {
		return nil, err
	}

	view.ColumnNames = v.ColumnNames
	view.Comment = v.Comment
	return view, nil
}

func (d viewDescriber) find(input names.Table) ([]*schema.Column, *records.View, error) {
	if columns := d.columnsOf(input); columns != nil {
		return columns, nil, nil
	}
	for other := range d.views {
		if other.Fold() == input.Fold() {
			return nil, &records.View{}, nil
		}
	}
	return nil, nil, nil
}

// Views returns a source's views at one version, as a root would have them, without taking in any table.
func Views(ctx context.Context, e *engine.Engine, source lakes.Source, version int64, notice lakes.Notice) (members []catalog.Member, err error) {
	d := viewDescriber{engine: e, notice: notice, views: map[names.Table]lakes.View{}}
	d.columnsOf = func(name names.Table) []*schema.Column { return columnsInSource(source, name, version) }
	for _, v := range source.Outline().Views {
		if !v.Has(version) {
			continue
		}
		if err := checkName("view", v.Name, names.ViewSuffix); err != nil {
			notice("a view is left out: %s", err)
			continue
		}
		d.views[v.Name] = v
	}

	for name, v := range d.views {
		view, err := d.describe(ctx, v)
		if err != nil {
			return nil, err
		}
		members = append(members, catalog.Member{Name: name, View: view})
	}
	return members, nil
}

// columnsInSource is nil also for a table that cannot be shown.
func columnsInSource(source lakes.Source, name names.Table, version int64) []*schema.Column {
	for id, t := range source.Outline().Tables {
		spelled, exists := t.NameAt(version)
		if exists && spelled.Fold() == name.Fold() {
			definition, _ := source.Define(id, version, quietly)
			return definition.GetColumns()
		}
	}
	return nil
}
