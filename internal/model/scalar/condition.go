package scalar

import (
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Condition is the part of a predicate that stats can judge. A nil one may always hold.
type Condition struct {
	// All must each hold, and of Any, if it is not empty, one.
	All, Any []*Condition
	// If Column is set, its value must be NULL if IsNull, and otherwise in the range.
	Column *schema.Column
	IsNull bool
	Range  Range
	// Never is set for a predicate that no row meets.
	Never bool
}

// MayHold reports whether rows with these stats can meet the condition.
func (c *Condition) MayHold(stats *records.Stats, rows int64) bool {
	if c == nil {
		return true
	}
	if c.Never {
		return false
	}

	mayHold := func(part *Condition) bool { return part.MayHold(stats, rows) }
	if len(c.Any) > 0 && !slices.ContainsFunc(c.Any, mayHold) {
		return false
	}
	for _, part := range c.All {
		if !mayHold(part) {
			return false
		}
	}

	if c.Column == nil {
		return true
	}
	column := StatsOf(stats, c.Column.Id)
	if c.IsNull {
		return column == nil || column.Nulls == nil || *column.Nulls > 0
	}
	return c.Range.MayHold(c.Column, column, rows)
}

// For returns the condition on the columns of another table of the same shape, whose ids differ.
func (c *Condition) For(from, to []*schema.Column) *Condition {
	if c == nil {
		return nil
	}

	moved := &Condition{IsNull: c.IsNull, Range: c.Range, Never: c.Never}
	for _, part := range c.All {
		moved.All = append(moved.All, part.For(from, to))
	}
	for _, part := range c.Any {
		moved.Any = append(moved.Any, part.For(from, to))
	}
	if c.Column != nil {
		at := slices.IndexFunc(schema.Leaves(from...), func(leaf schema.Path) bool { return leaf.Column().Id == c.Column.Id })
		moved.Column = schema.Leaves(to...)[at].Column()
	}
	return moved
}
