package diff

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// ColumnChange is one thing that differs about a column, or about a field of one.
type ColumnChange struct {
	// Column is its dotted name at the second snapshot or, if it was dropped, at the first.
	Column string `json:"column"`
	// Change is added or dropped, with the type on one side. Otherwise it is what differs: name, type, null, default or comment.
	// It is order, with no column, if those that stay come in another.
	Change string `json:"change"`
	From   string `json:"from"`
	To     string `json:"to"`
}

// The changes that are not named after what differs.
const (
	Added     = "added"
	Dropped   = "dropped"
	Reordered = "order"
)

// columnChanges takes columns that are the same if they have the same id.
func columnChanges(before, after []*schema.Column) []ColumnChange {
	return changesUnder(nil, before, after)
}

func changesUnder(parent schema.Path, before, after []*schema.Column) (changes []ColumnChange) {
	pathTo := func(c *schema.Column) schema.Path { return append(slices.Clip(parent), c) }

	var positions []int
	for _, was := range before {
		is := footer.Counterpart(after, was)
		if is == nil {
			changes = append(changes, ColumnChange{Column: pathTo(was).String(), Change: Dropped, From: schema.TypeSQL(was)})
			continue
		}
		positions = append(positions, slices.Index(after, is))
		changes = append(changes, changesOf(pathTo(is), was)...)
	}

	for _, is := range after {
		if footer.Counterpart(before, is) == nil {
			changes = append(changes, ColumnChange{Column: pathTo(is).String(), Change: Added, To: typeWithDefault(is)})
		}
	}
	if !slices.IsSorted(positions) {
		changes = append(changes, ColumnChange{Column: parent.String(), Change: Reordered, From: schema.NameList(before), To: schema.NameList(after)})
	}
	return changes
}

// typeWithDefault says what the older rows of a new column hold, since that shows as no change to them.
func typeWithDefault(c *schema.Column) string {
	if c.InitialDefault == nil {
		return schema.TypeSQL(c)
	}
	return schema.TypeSQL(c) + " DEFAULT " + defaultText(c.InitialDefault)
}

func changesOf(path schema.Path, was *schema.Column) (changes []ColumnChange) {
	is := path.Column()
	note := func(change, from, to string) {
		if from != to {
			changes = append(changes, ColumnChange{Column: path.String(), Change: change, From: from, To: to})
		}
	}

	note("name", was.Name, is.Name)
	note("null", nullText(was), nullText(is))
	note("default", defaultText(was.Default), defaultText(is.Default))
	note("comment", was.Comment, is.Comment)
	if schema.IsNested(is) && was.Kind == is.Kind {
		return append(changes, changesUnder(path, was.Children, is.Children)...)
	}
	note("type", schema.TypeSQL(was), schema.TypeSQL(is))
	return changes
}

func nullText(c *schema.Column) string {
	if c.NotNull {
		return "NOT NULL"
	}
	return "NULL"
}

func defaultText(value *string) string {
	if value == nil {
		return "NULL"
	}
	return names.Literal(*value)
}
