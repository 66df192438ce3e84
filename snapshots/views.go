package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Broken is a table or a view that cannot be queried at a point.
type Broken struct {
	Name   names.Table
	Reason string
}

// Definitions returns the point's tables, and its views in an order in which they can be made. A view
// that reads a table or a column that is gone, and a table whose roots disagree, are set apart.
func (p Point) Definitions(ctx context.Context) (tables []names.Table, views []catalog.Member, broken []Broken, err error) {
	members, err := p.members(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	usable := map[names.Table]bool{}
	waiting := slices.DeleteFunc(slices.Clone(members), func(m catalog.Member) bool { return m.View == nil })
	for _, member := range members {
		if member.View != nil {
			continue
		}
		if len(p.Parts) > 1 {
			if _, err := p.Table(ctx, member.Name); errors.Is(err, ErrDisagree) {
				broken = append(broken, Broken{member.Name, err.Error()})
				continue
			} else if err != nil {
				return nil, nil, nil, err
			}
		}
		tables, usable[member.Name.Fold()] = append(tables, member.Name), true
	}
	lacking := map[names.Table]string{}
	for progress := true; progress && err == nil; {
		before := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(view catalog.Member) bool {
			if err == nil {
				lacking[view.Name], err = p.lacking(ctx, view, usable)
			}
			if err != nil || lacking[view.Name] != "" {
				return false
			}
			views, usable[view.Name.Fold()] = append(views, view), true
			return true
		})
		progress = len(waiting) < before
	}
	for _, view := range waiting {
		broken = append(broken, Broken{view.Name, lacking[view.Name]})
	}
	return tables, views, broken, err
}

// lacking says what a view needs that is not there, or returns "".
func (p Point) lacking(ctx context.Context, view catalog.Member, usable map[names.Table]bool) (string, error) {
	if view.View.Unchecked {
		return "DuckDB could not bind its query when it was imported", nil
	}
	for _, input := range view.View.Inputs {
		name := names.Table{Schema: input.Schema, Name: input.Name}
		if !usable[name.Fold()] {
			return fmt.Sprintf("it reads %s, which is not there", name), nil
		}
		if len(input.Columns) == 0 {
			continue
		}
		table, err := p.Table(ctx, name)
		if fault.NotFound.Is(err) { // it has become a view
			continue
		} else if err != nil {
			return "", err
		}
		for _, column := range input.Columns {
			if _, err := schema.Find(table.Columns(), column); err != nil {
				return fmt.Sprintf("it uses the column %s, which %s no longer has", column, name), nil
			}
		}
	}
	return "", nil
}
