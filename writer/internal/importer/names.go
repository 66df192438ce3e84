package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

// checkName refuses the name of a table or a view that cannot be a file's, with its suffix.
func checkName(what string, name names.Table, suffix string) error {
	if name.Schema == "" {
		return fault.Invalid.Errorf("%s %s: its schema is not in the catalog", what, name.Name)
	}
	if err := names.Check(what, name.Name, suffix); err != nil {
		return fmt.Errorf("%s %s: %w", what, name.Name, err)
	}
	return nil
}

func (im *importer) changeSchemas(replay *plan.Replay) error {
	now := map[string]string{}
	for _, s := range im.outline.Schemas {
		if !s.Has(replay.Number) {
			continue
		}
		if err := names.Check("schema", s.Name, ""); err != nil {
			return err
		}

		folded := names.Fold(s.Name)
		now[folded] = s.Name
		if im.schemas[folded] != s.Name {
			replay.Schemas[s.Name] = &records.Name{Name: s.Name}
		}
	}

	for folded, name := range im.schemas {
		if now[folded] == "" {
			replay.Schemas[name] = nil
		}
	}
	im.schemas = now
	return nil
}

func (im *importer) changeViews(ctx context.Context, replay *plan.Replay) error {
	now := map[names.Table]lakes.View{}
	for _, v := range im.outline.Views {
		if !v.Has(replay.Number) {
			continue
		}
		if err := checkName("view", v.Name, names.ViewSuffix); err != nil {
			return err
		}
		now[v.Name] = v
	}

	for name := range im.views {
		if _, stays := now[name]; !stays {
			replay.Views[name] = nil
			delete(im.views, name)
		}
	}

	describer := viewDescriber{engine: im.Job.Engine, notice: im.Job.Notice, views: now, columnsOf: im.columnsOf}
	for name, v := range now {
		if isSameView(im.views[name], v) {
			continue
		}
		view, err := describer.describe(ctx, v)
		if err != nil {
			return err
		}
		im.views[name] = view
		replay.Views[name] = &records.Name{Name: name.Name, View: view}
	}
	return nil
}

func isSameView(ours *records.View, theirs lakes.View) bool {
	return ours != nil && ours.Query == queryOf(theirs) && ours.Comment == theirs.Comment && slices.Equal(ours.ColumnNames, theirs.ColumnNames)
}

func queryOf(v lakes.View) string { return strings.TrimRight(strings.TrimSpace(v.SQL), "; \t\r\n") }

func (im *importer) columnsOf(name names.Table) []*schema.Column {
	for _, t := range im.tables {
		if t.name.Fold() == name.Fold() {
			return t.definition.Columns
		}
	}
	return nil
}
