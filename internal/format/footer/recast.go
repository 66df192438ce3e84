package footer

import "github.com/rlfs/rlfs/internal/model/schema"

// IsBareTimestamp reports whether one of the file's columns has only the older annotation of a
// timestamp. The format says that it is in UTC, though DuckDB reads it without a zone.
func (f *Footer) IsBareTimestamp(c *schema.Column) bool { return f.forms[c].bareTimestamp }

// AsInstants gives a time zone to a column of microseconds that is known to be in UTC.
func (f *Footer) AsInstants(c *schema.Column) {
	c.Kind = schema.TimestampTZ
	f.forms[c].plain = false
}

// AsCounts has a column of times read as the 64-bit integers that it stores. A Subset shows it so too.
func (f *Footer) AsCounts(c *schema.Column) {
	c.Kind = schema.Int64
	shape := f.forms[c]
	shape.plain = false
	shape.node.fields = shape.node.fields.without(elementConverted, elementLogical)
}

// AsBytesOf has a column of bytes, text or UUIDs read as another of those, if it is stored as that would be.
// Many writers leave out the annotation that tells them apart. A Subset shows it so too.
func (f *Footer) AsBytesOf(c, to *schema.Column) {
	holdsBytes := func(kind schema.Kind) bool {
		return kind == schema.Blob || kind == schema.Varchar || kind == schema.UUID
	}
	shape := f.forms[c]
	if c.Kind == to.Kind || !holdsBytes(c.Kind) || !holdsBytes(to.Kind) {
		return
	}
	if to.Kind != schema.Blob && !shape.holds(to) {
		return
	}

	c.Kind = to.Kind
	shape.standard = shape.holds(to)
	shape.plain = false
	shape.node.fields = shape.node.fields.without(elementConverted, elementLogical).with(annotations(to)...)
}

// Disown marks a footer whose metadata would have some reader see other types than the table's.
func (f *Footer) Disown() { f.misleading = true }

// Recast gives a leaf the type that its values have once they are decoded. Its chunks and their
// bounds are of no further use.
func (f *Footer) Recast(c, decoded *schema.Column) {
	c.Kind = decoded.Kind
	c.Precision, c.Scale = decoded.Precision, decoded.Scale
	f.forms[c].standard = false
}
