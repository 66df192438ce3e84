package stage

import (
	"cmp"
	"fmt"

	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// remarkOnIndex tells of a stored pandas index that a table is to get as a column.
func (r *reading) remarkOnIndex(table []*schema.Column) {
	for _, c := range r.parsed.Columns {
		if meaning.IsUnnamedIndex(c.Name) && schema.Index(table, c.Name) < 0 {
			r.Notice("column %s is a pandas index; to leave it out, write %s", c.Name, r.withoutIndex())
		}
	}
}

// bindRange makes a pandas RangeIndex the table's column of the same name, or says that it is left out.
func (r *reading) bindRange(table []*schema.Column) error {
	index := r.meant.Range
	if index == nil {
		return nil
	}
	name := cmp.Or(index.Name, meaning.UnnamedIndex)
	at := schema.Index(table, name)
	tableHasNumber := at >= 0 && schema.IsNumber(table[at])

	var obstacle string
	switch {
	case schema.Index(r.parsed.Columns, name) >= 0:
		obstacle = "the file has a column of that name"
	case !index.Covers(r.parsed.Rows):
		obstacle = "the file has other rows than the frame had; write with preserve_index=True, or after reset_index()"
	case index.Name == "" && !tableHasNumber:
		obstacle = "it has no name; to keep it, write after reset_index()"
	case at < 0:
		obstacle = "the table has no such column; to keep it, pass ‹add_columns›"
	case !tableHasNumber:
		return fault.Invalid.Errorf("the pandas index %s is BIGINT in the file but %s in the table; cast it, or use another table",
			names.Join(name), schema.TypeSQL(table[at]))
	default:
		r.ranges[table[at].Id] = index
		return nil
	}

	if index.Name != "" {
		r.Notice("the pandas index %s is left out, since %s", names.Join(name), obstacle)
	} else if !index.IsDefault() {
		r.Notice("a pandas index is left out, since %s", obstacle)
	}
	return nil
}

// extraIndex is the error for a stored pandas index that the table has no column for.
func (r *reading) extraIndex(name string, table []*schema.Column) error {
	return fault.Invalid.Errorf("column %s is a pandas index, and %w (it has %s); write %s, or pass ‹add_columns›",
		names.Abbreviate(name), rows.ErrExtraColumn, schema.NameList(table), r.withoutIndex())
}

// withoutIndex says how pandas writes the input's format without the index.
func (r *reading) withoutIndex() string {
	if r.in.wasArrow {
		return "after reset_index(drop=True)"
	}
	return "with to_parquet(index=False)"
}

// rangeSQL is an index's value in the row with a number, which counts from 0.
func rangeSQL(index *meaning.Range, row string) string {
	return fmt.Sprintf("CAST((%d) + (%d) * %s::HUGEINT AS BIGINT)", index.Start, index.Step, row)
}
