package snapshots

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Broken is a table or a view that cannot be queried at a point.
type Broken struct {
	Name   TableName
	Reason string
}

// Definitions returns the point's tables, and its views in an order in which they can be made. A view
// that reads a table or a column that is gone, a table that has expired or whose roots disagree, and a source's table that has been found
// unreadable, are set apart.
func (p Point) Definitions(ctx context.Context) (tables []TableName, views []catalog.Member, broken []Broken, err error) {
	members, err := p.members(ctx)
	if err != nil {
		return nil, nil, nil, err
	}

	unreadable := p.Lake.Unreadable()
	usable := map[TableName]bool{}
	var unordered []catalog.Member
	for _, member := range members {
		if member.View != nil {
			unordered = append(unordered, member)
			continue
		}
		if why, isKnown := unreadable[member.Name.String()]; isKnown {
			broken = append(broken, Broken{Name: member.Name, Reason: why})
			continue
		}
		reason, err := p.flaw(ctx, member.Name)
		if err != nil {
			return nil, nil, nil, err
		}
		if reason != "" {
			broken = append(broken, Broken{Name: member.Name, Reason: reason})
			continue
		}
		tables = append(tables, member.Name)
		usable[member.Name.Fold()] = true
	}

	views, brokenViews, err := p.orderViews(ctx, unordered, usable)
	if err != nil {
		return nil, nil, nil, err
	}
	return tables, views, append(broken, brokenViews...), nil
}

// flaw says how the roots disagree on a table, or that its history has expired, or returns "".
func (p Point) flaw(ctx context.Context, name TableName) (string, error) {
	if len(p.Parts) == 1 && p.TableExpiries() == 0 {
		return "", nil
	}
	_, err := p.Table(ctx, name)
	if FailsAlone(err) {
		return err.Error(), nil
	}
	return "", err
}

// orderViews goes round the waiting views, and takes each whose inputs are usable, which makes it usable too.
// Those that are left after a round that took none are broken.
func (p Point) orderViews(ctx context.Context, waiting []catalog.Member, usable map[TableName]bool) ([]catalog.Member, []Broken, error) {
	var ordered []catalog.Member
	for {
		var left []catalog.Member
		var broken []Broken
		for _, view := range waiting {
			reason, err := p.lacking(ctx, view, usable)
			if err != nil {
				return nil, nil, err
			}
			if reason != "" {
				left = append(left, view)
				broken = append(broken, Broken{Name: view.Name, Reason: reason})
				continue
			}
			ordered = append(ordered, view)
			usable[view.Name.Fold()] = true
		}

		if len(left) == len(waiting) {
			return ordered, broken, nil
		}
		waiting = left
	}
}

// lacking says what a view needs that is not there, or returns "".
func (p Point) lacking(ctx context.Context, view catalog.Member, usable map[TableName]bool) (string, error) {
	if view.View.Unchecked {
		return "DuckDB could not bind its query when it was imported", nil
	}

	for _, input := range view.View.Inputs {
		name := TableName{Schema: input.Schema, Name: input.Name}
		if !usable[name.Fold()] {
			return fmt.Sprintf("it reads %s, which is not there", name), nil
		}
		if len(input.Columns) == 0 {
			continue
		}

		table, err := p.Table(ctx, name)
		if fault.NotFound.Is(err) { // it has become a view
			continue
		}
		if errors.Is(err, ErrUnreadable) {
			return err.Error(), nil
		}
		if err != nil {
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
