// Package footer reads Parquet footers, and makes new files out of the column chunks of old ones.
// It never decodes a page.
package footer

import (
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
	// MaxSize is the limit on a footer.
	MaxSize = 256 << 20
)

// Footer describes a Parquet file.
type Footer struct {
	// Columns are the file's, as DuckDB reads them. Their ids are zero until the caller gives them
	// those of a table's columns, by which an Edit finds them.
	Columns []*schema.Column
	Groups  []Group
	Rows    int64
	// FileSize is the whole file's, and Size the footer's with the eight bytes after it.
	FileSize, Size int64

	meta object
	// top has the schema's element for each of Columns, and forms says how each column and each part of one is stored.
	top   []*node
	forms map[*schema.Column]*form
	// paths has one entry for each of the leaves. So has orders, unless it is nil.
	leaves int
	paths  []schema.Path
	orders [][]byte
	// irregular is set if some reader would stumble over the footer as it is.
	irregular bool
	// misleading is set if the footer has undefined bounds, which Groups lack, or metadata that must not be served.
	misleading bool
}

// Group is a row group that has rows.
type Group struct {
	Rows   int64
	chunks []chunk
	fields object
}

// chunk is the values of one leaf in one row group.
type chunk struct {
	offset, length int64
	// encoded is its entry in the footer.
	encoded []byte
}

func (c chunk) meta() object { return parseObject(c.encoded).object(chunkMeta) }

// Bytes is the compressed size of the group's values.
func (g Group) Bytes() (n int64) {
	for _, c := range g.chunks {
		n += c.length
	}
	return n
}

// FieldID returns the Parquet field id of one of the file's columns.
func (f *Footer) FieldID(c *schema.Column) (int64, bool) { return f.forms[c].fieldID, f.forms[c].hasID }

// IsInt96 reports whether one of the file's columns is a legacy timestamp, which says nothing of its zone.
func (f *Footer) IsInt96(c *schema.Column) bool { return f.forms[c].physical == typeInt96 }

// FixedLength returns the length of each value of one of the file's columns of bytes, or 0 if it varies.
func (f *Footer) FixedLength(c *schema.Column) int64 { return f.forms[c].length }

// Layout locates the file's chunks.
func (f *Footer) Layout() *records.Layout {
	layout := &records.Layout{Leaves: int32(f.leaves)}
	var end int64
	for _, group := range f.Groups {
		for _, c := range group.chunks {
			layout.Chunks = append(layout.Chunks, c.offset-end, c.length)
			end = c.offset + c.length
		}
	}
	return layout
}

// LeafBytes returns the compressed size of each leaf column, and how many values, NULLs too, it has.
func (f *Footer) LeafBytes() (bytes, values []int64) {
	bytes, values = make([]int64, f.leaves), make([]int64, f.leaves)
	for _, group := range f.Groups {
		for i, c := range group.chunks {
			bytes[i] += c.length
			values[i] += c.meta().intOr(metaValues, 0)
		}
	}
	return bytes, values
}
