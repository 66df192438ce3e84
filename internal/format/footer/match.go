package footer

import (
	"slices"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
		serves := !schema.IsNested(from) && shape.holds(to) && sameBytes(from, to)
		return []*form{shape}, serves
	}

	for i, child := range to.Children {
		source := Counterpart(from.Children, child)
		if from.Kind != to.Kind || source == nil {
			return nil, false
		}
		// The levels in the pages depend on which parts are required.
		mustBeRequired := childRepetition(to, i) == required
		if f.forms[source].required != mustBeRequired {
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
	if !schema.Widens(from, to) || schema.FamilyOf(from) != schema.FamilyOf(to) {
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

// Label gives the file's columns the ids of a table's columns that have the same shape.
func (f *Footer) Label(columns []*schema.Column) error {
	if !f.label(f.Columns, columns) {
		return fault.Failed.Errorf("a data file has the columns %s, not those on record for it", schema.NameList(f.Columns))
	}
	return nil
}

func (f *Footer) label(file, table []*schema.Column) bool {
	if len(file) != len(table) {
		return false
	}
	for i := range file {
		f.Relabel(file[i], table[i])
		if !f.label(file[i].Children, table[i].Children) {
			return false
		}
	}
	return true
}

// Relabel gives one of the file's columns the id of a table's column that it is known to hold, and
// with it what Parquet does not say of its type.
func (f *Footer) Relabel(from, to *schema.Column) {
	from.Id = to.Id
	if to.Kind == schema.TimestampS && from.Kind == schema.Timestamp {
		from.Kind = to.Kind
	}

	isOtherGeometry := from.Kind == schema.Geometry && from.Geo != to.Geo
	lacksTheMetadata := from.Kind == schema.Blob || isOtherGeometry
	if to.Kind == schema.Geometry && lacksTheMetadata {
		from.Kind = to.Kind
		from.Geo = to.Geo
		f.forms[from].plain = false
	}
}
