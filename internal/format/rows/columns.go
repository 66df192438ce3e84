package rows

import (
	"errors"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// positionsOf has each column under its own name too, so that the usual look-up needs no folding.
func positionsOf(columns []*schema.Column) map[string]int {
	positions := make(map[string]int, 2*len(columns))
	for i, c := range columns {
		positions[c.Name] = i
		positions[names.Fold(c.Name)] = i
	}
	return positions
}

func position(positions map[string]int, name []byte) (int, bool) {
	if at, ok := positions[string(name)]; ok {
		return at, true
	}
	at, ok := positions[names.Fold(string(name))]
	return at, ok
}

// ErrExtraColumn marks a column that the table lacks.
var ErrExtraColumn = errors.New("the table has no such column")

// ExtraColumn is the error for a column that is not among a table's.
func ExtraColumn(name string, columns []*schema.Column) error {
	return extraColumn(name, columns, "pass ‹add_columns›")
}

func extraColumn(name string, columns []*schema.Column, advice string) error {
	return fault.Invalid.Errorf("column %s: %w (it has %s); remove it, or %s",
		names.Abbreviate(name), ErrExtraColumn, schema.NameList(columns), advice)
}
