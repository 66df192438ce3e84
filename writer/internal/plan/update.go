package plan

import (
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

func (p *Plan) update(ctx context.Context, m *api.Update) error {
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	columns, values, err := assignments(t, m.Set)
	if err != nil {
		return err
	}
	query, err := p.parseRowQuery(ctx, t, m.Where, values...)
	if err != nil {
		return err
	}

	t.did("update")
	_, err = p.reviseFound(ctx, t, query.search(columns))
	return err
}

// revised is a file in which a search has found rows.
type revised struct {
	stage.Revision
	found *stage.Found
}

// reviseFound gives rows the values that a search has for them. It returns where it found rows, changed or not.
func (p *Plan) reviseFound(ctx context.Context, t *table, search stage.Search) (matched []*stage.Found, err error) {
	files, results, err := workOnFound(ctx, p, t, search, func(ctx context.Context, f *stage.File, found *stage.Found) (revised, error) {
		revision, err := p.job.Revise(ctx, f, t.definition, found)
		return revised{Revision: revision, found: found}, err
	})
	if err != nil {
		return nil, err
	}

	var whole, partly []*draftFile
	for i, f := range files {
		result := results[i]
		if result.found != nil {
			matched = append(matched, result.found)
		}

		switch result.Changed {
		case 0:
		case f.file.Rows:
			whole = append(whole, f)
			t.add(records.Origin_ORIGIN_INSERTED, result.After...)
		default:
			partly = append(partly, f)
			t.addRevision(f.successorOrigin(), result.Revision)
		}
	}

	t.deleteFiles(whole)
	t.supersedeFiles(partly)
	return matched, nil
}

// addRevision adds the files that stand for one in which some rows have changed.
func (t *table) addRevision(origin records.Origin, revision stage.Revision) {
	t.add(origin, revision.Rest...)
	if !revision.InPlace {
		t.add(records.Origin_ORIGIN_INSERTED, revision.After...)
	}
	if origin != records.Origin_ORIGIN_CARRIED { // this commit inserted the rows, so their old values were never there
		return
	}

	t.add(records.Origin_ORIGIN_DELETED, revision.Before...)
	if revision.InPlace {
		t.addToFeed(revision.After...)
	}
}

// assignments returns the columns that are set, and the expression for each.
func assignments(t *table, set []string) (columns []*schema.Column, values []string, err error) {
	if len(set) == 0 {
		return nil, nil, fault.Usage.Errorf("an update needs at least one ‹set› 'column = expression'")
	}

	for _, assignment := range set {
		name, text, found := cutAssignment(assignment)
		if !found {
			return nil, nil, fault.Usage.Errorf("%q is not of the form column = expression", assignment)
		}
		path, err := schema.Descend(t.definition.Columns, []string{name})
		if err != nil {
			return nil, nil, fmt.Errorf("table %s: %w", t.name, err)
		}
		column := path.Column()
		if slices.Contains(columns, column) {
			return nil, nil, fault.Usage.Errorf("column %s is set twice", name)
		}

		if strings.EqualFold(strings.TrimSpace(text), "default") {
			text = schema.DefaultSQL(column, column.Default)
		}
		columns = append(columns, column)
		values = append(values, text)
	}
	return columns, values, nil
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
