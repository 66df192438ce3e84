// Package meaning reads what Arrow, pandas and Spark say of a Parquet file's columns in its footer's
// metadata, where Parquet's own types say less or something else. For example, Parquet has no type for
// a duration: pyarrow stores a plain integer, and only its metadata says that this counts milliseconds.
package meaning

import (
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Sort is what a column's stored values stand for.
type Sort int

// The sorts.
const (
	// Duration is a count of a unit.
	Duration Sort = iota + 1
	// Moment is a count of a unit since 1970, and Clock one since midnight.
	Moment
	Clock
	// Flag is an integer that is true unless it is zero.
	Flag
	// UUID is 16 bytes that Parquet does not call one.
	UUID
	// Document is text that Parquet does not call JSON.
	Document
	// Int128 and Uint128 are 16 bytes, the lowest first.
	Int128
	Uint128
	// Foreign is a type that rlfs lacks. Its stored form is kept, with a note of what it is.
	Foreign
	// Unknowable values cannot be told from the file.
	Unknowable
)

// Meaning is what one column means.
type Meaning struct {
	Sort Sort
	Unit schema.Unit
	// Type is the type of the values once they are decoded, for the sorts that have one.
	Type *schema.Column
	// Note names a Foreign type with its parameters, or says why values are Unknowable.
	Note string
}

// File is what a file's metadata says.
type File struct {
	Columns map[*schema.Column]Meaning
	// InUTC holds the timestamps that have a zone for their writer, whatever Parquet's type says.
	InUTC map[*schema.Column]bool
	// Ordered holds the categoricals whose categories have an order of their own.
	Ordered map[*schema.Column]bool

	// Range is a pandas index that no column holds, or nil.
	Range *Range
	// MovedDurations names the timedeltas that pandas lists and the file lacks, as when they have moved to its path.
	MovedDurations map[string]bool

	// Unread lists the keys whose values are damaged.
	Unread []string

	// indexes names the columns that hold a pandas index.
	indexes map[string]bool
}

// Read returns what a footer's metadata says of its columns. Tools copy metadata from file to
// file, so what does not suit a column's name and stored type is ignored.
func Read(parsed *footer.Footer) *File {
	f := &File{
		Columns: map[*schema.Column]Meaning{},
		InUTC:   map[*schema.Column]bool{},
		Ordered: map[*schema.Column]bool{},
	}

	f.readGeo(parsed)
	f.readSpark(parsed)
	hasArrow := f.readArrow(parsed)
	f.readPandas(parsed, hasArrow)
	return f
}

func byName(columns []*schema.Column) map[string]*schema.Column {
	named := make(map[string]*schema.Column, len(columns))
	for _, c := range columns {
		named[c.Name] = c
	}
	return named
}

// readGeo notes GeoParquet's columns of coordinates, which are not WKB and so no GEOMETRY.
func (f *File) readGeo(parsed *footer.Footer) {
	for c, about := range parsed.NativeGeometries() {
		f.Columns[c] = OfForeignType("GeoParquet", about)
	}
}
