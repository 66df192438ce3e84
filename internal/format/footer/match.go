package footer

import (
	"slices"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Counterpart returns the one of a file's columns that has the id of a table's column, or nil.
func Counterpart(file []*schema.Column, c *schema.Column) *schema.Column {
	if at := slices.IndexFunc(file, func(f *schema.Column) bool { return f.Id == c.Id }); at >= 0 {
		return file[at]
	}
	return nil
}

// Reusable reports whether the chunks of one of the file's columns can serve as a table's column
// under a new footer. They can after a rename, or the removal or reordering of fields.
func (f *Footer) Reusable(from, to *schema.Column) bool {
	_, ok := f.reuse(from, to)
	return ok
}

// reuse returns the forms of the leaves of from that make up to, in to's order.
func (f *Footer) reuse(from, to *schema.Column) (leaves []*form, ok bool) {
	shape := f.forms[from]
	if !shape.standard {
		return nil, false
	}
	if !schema.IsNested(to) {
		return []*form{shape}, !schema.IsNested(from) && shape.holds(to) && sameBytes(from, to)
	}
	for i, child := range to.Children {
		source := Counterpart(from.Children, child)
		if from.Kind != to.Kind || source == nil || f.forms[source].required != (childRepetition(to, i) == required) {
			return nil, false
		}
		more, ok := f.reuse(source, child)
		if !ok {
			return nil, false
		}
		leaves = append(leaves, more...)
	}
	return leaves, true
}

// sameBytes reports whether every value of one type is stored as the same value of another would be,
// given one physical type.
func sameBytes(from, to *schema.Column) bool {
	if family := schema.FamilyOf(to); !schema.Widens(from, to) || family != schema.FamilyOf(from) {
		return false
	}
	return from.Scale == to.Scale && scalar.UnitsPerSecond(from) == scalar.UnitsPerSecond(to)
}

// Fits reports whether the file, as it is, can be a file of a table with these columns.
func (f *Footer) Fits(columns []*schema.Column) bool {
	if f.irregular || f.misleading || !schema.SameColumns(f.Columns, columns) || !f.hasPlainMetadata() {
		return false
	}
	for i, c := range f.Columns {
		if !f.Reusable(c, columns[i]) {
			return false
		}
	}
	for _, shape := range f.forms {
		if !shape.plain {
			return false
		}
	}
	return true
}
