// Package footer reads Parquet footers, and makes new files out of the column chunks of old ones.
// It never decodes a page.
package footer

import (
	"encoding/binary"
	"io"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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

	meta   object
	top    []*node
	forms  map[*schema.Column]*form
	orders [][]byte
	paths  []schema.Path // of the leaves
	leaves int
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

type chunk struct {
	offset, length int64
	encoded        []byte
}

func (c chunk) meta() object { return parseObject(c.encoded).object(chunkMeta) }

// Bytes is the compressed size of the group's values.
func (g Group) Bytes() (n int64) {
	for _, c := range g.chunks {
		n += c.length
	}
	return n
}

func corrupt(format string, args ...any) error {
	return fault.Invalid.Errorf("its Parquet footer is corrupt: "+format, args...)
}

// Read reads the footer of a file of the given size.
func Read(file io.ReaderAt, size int64) (*Footer, error) {
	if size == 0 {
		return nil, fault.Invalid.Errorf("it is empty (0 bytes), and a Parquet file never is")
	}
	trailer := make([]byte, min(size, trailerSize))
	if _, err := file.ReadAt(trailer, size-int64(len(trailer))); err != nil {
		return nil, err
	}
	if size < int64(len(magic))+trailerSize || string(trailer[4:]) != magic {
		return nil, whyNotParquet(file, size, trailer)
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if length > size-trailerSize-int64(len(magic)) {
		return nil, corrupt("it claims %d bytes, in a file of %d; the file may be truncated", length, size)
	}
	if length > MaxSize {
		return nil, fault.Invalid.Errorf("its footer has %d bytes, over the limit of 256 MiB; write it with larger row groups, or as several files", length)
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, size-trailerSize-length); err != nil {
		return nil, err
	}
	return parse(data, size)
}

var errEncrypted = fault.Invalid.Errorf("it is encrypted, and readers of a mount have no keys; decrypt it first")

func whyNotParquet(file io.ReaderAt, size int64, trailer []byte) error {
	head := make([]byte, min(size, int64(len(magic))))
	if _, err := file.ReadAt(head, 0); err != nil {
		return err
	}
	switch {
	case string(head) == encryptedMagic || string(trailer[len(trailer)-len(head):]) == encryptedMagic:
		return errEncrypted
	case string(head) == magic:
		return fault.Invalid.Errorf("it is truncated: it starts as Parquet does but has no footer; write or copy it again")
	}
	return fault.Invalid.Errorf("it is not a Parquet file: it neither starts nor ends with %s", magic)
}

// HasMagic reports whether the first bytes of a file are those of Parquet, encrypted or not.
func HasMagic(head []byte) bool {
	return len(head) >= len(magic) && (string(head[:len(magic)]) == magic || string(head[:len(magic)]) == encryptedMagic)
}

func parse(data []byte, fileSize int64) (*Footer, error) {
	meta, length := readObject(data)
	if length < 0 {
		return nil, corrupt("it cannot be decoded")
	}
	if meta.has(fileEncryption) {
		return nil, errEncrypted
	}
	f := &Footer{meta: meta, FileSize: fileSize, Size: int64(len(data)) + trailerSize, forms: map[*schema.Column]*form{}}
	if err := f.readSchema(); err != nil {
		return nil, err
	}
	f.readOrders()
	for encoded := range meta.list(fileGroups) {
		if err := f.readGroup(parseObject(encoded)); err != nil {
			return nil, err
		}
	}
	f.irregular = f.irregular || meta.intOr(fileRows, -1) != f.Rows
	return f, nil
}

// maxGroupRows keeps sums of rows, and the pages of a constant column, within bounds.
const maxGroupRows = 1 << 36

func (f *Footer) readGroup(fields object) error {
	group := Group{Rows: fields.intOr(groupRows, -1), fields: fields}
	if group.Rows < 0 || group.Rows > maxGroupRows {
		return corrupt("row group %d has %d rows", len(f.Groups), group.Rows)
	}
	if group.Rows == 0 {
		return nil
	}
	for encoded := range fields.list(groupChunks) {
		if len(group.chunks) == f.leaves {
			return corrupt("row group %d has more columns than the schema", len(f.Groups))
		}
		c, err := f.readChunk(encoded, f.paths[len(group.chunks)], group.Rows)
		if err != nil {
			return err
		}
		group.chunks = append(group.chunks, c)
	}
	if len(group.chunks) != f.leaves {
		return corrupt("row group %d has %d columns, and the schema %d", len(f.Groups), len(group.chunks), f.leaves)
	}
	// Spark gives a row group to the split that holds its midpoint, and to none if that is past the end.
	start := max(group.chunks[0].offset, fields.intOr(groupOffset, 0))
	f.irregular = f.irregular || start+max(group.Bytes(), fields.intOr(groupCompressed, 0))/2 >= f.FileSize
	f.Groups, f.Rows = append(f.Groups, group), f.Rows+group.Rows
	return nil
}

func (f *Footer) readChunk(encoded []byte, leaf schema.Path, rows int64) (chunk, error) {
	fields := parseObject(encoded)
	if len(fields.bytes(chunkPath)) > 0 {
		return chunk{}, fault.Invalid.Errorf("it is a summary whose values are in other files; give those files")
	}
	meta, form := fields.object(chunkMeta), f.forms[leaf.Column()]
	c := chunk{offset: meta.intOr(metaDataPage, -1), length: meta.intOr(metaCompressed, -1), encoded: encoded}
	if dictionary := meta.intOr(metaDictionaryPage, 0); dictionary >= int64(len(magic)) && dictionary < c.offset {
		c.offset = dictionary
	} else if meta.has(metaDictionaryPage) {
		f.irregular = true
	}
	switch values := meta.intOr(metaValues, -1); {
	case c.offset < int64(len(magic)) || c.length <= 0 || c.offset > f.FileSize-f.Size-c.length:
		return c, corrupt("column %s lies outside the file; the file may be truncated", leaf)
	case meta.intOr(metaType, -1) != form.physical:
		return c, corrupt("column %s has another type in row group %d than in the schema", leaf, len(f.Groups))
	case values < rows || values > rows && !leaf.Repeats():
		return c, corrupt("column %s has %d values in a row group of %d rows", leaf, values, rows)
	}
	if codec := meta.intOr(metaCodec, 0); codec == codecHadoopLZ4 || codec == codecLZO { // many readers lack them
		form.standard = false
	}
	if sound, changed := f.withoutUndefinedBounds(fields, meta, leaf.Column()); changed {
		c.encoded = sound.encode()
		f.misleading = true
	}
	return c, nil
}

// FieldID returns the Parquet field id of one of the file's columns.
func (f *Footer) FieldID(c *schema.Column) (int64, bool) { return f.forms[c].fieldID, f.forms[c].hasID }

// IsInt96 reports whether one of the file's columns is a legacy timestamp, which says nothing of its zone.
func (f *Footer) IsInt96(c *schema.Column) bool { return f.forms[c].physical == typeInt96 }

// FixedLength returns the length of each value of one of the file's columns of bytes, or 0 if it varies.
func (f *Footer) FixedLength(c *schema.Column) int64 { return f.forms[c].length }

// Label gives the file's columns the ids of a table's columns that have the same shape.
func (f *Footer) Label(columns []*schema.Column) error {
	if !f.label(f.Columns, columns) {
		return fault.Failed.Errorf("a data file has the columns %s, not those on record for it", schema.NameList(f.Columns))
	}
	return nil
}

func (f *Footer) label(file, table []*schema.Column) bool {
	same := len(file) == len(table)
	for i := 0; same && i < len(file); i++ {
		f.Relabel(file[i], table[i])
		same = f.label(file[i].Children, table[i].Children)
	}
	return same
}

// Relabel gives one of the file's columns the id of a table's column that it is known to hold, and
// with it what Parquet does not say of its type.
func (f *Footer) Relabel(from, to *schema.Column) {
	switch from.Id = to.Id; {
	case to.Kind == schema.TimestampS && from.Kind == schema.Timestamp:
		from.Kind = to.Kind
	case to.Kind == schema.Geometry && (from.Kind == schema.Blob || from.Kind == schema.Geometry && from.Geo != to.Geo):
		from.Kind, from.Geo, f.forms[from].plain = to.Kind, to.Geo, false
	}
}

// Layout locates the file's chunks.
func (f *Footer) Layout() *records.Layout {
	layout := &records.Layout{Leaves: int32(f.leaves)}
	var end int64
	for _, group := range f.Groups {
		for _, c := range group.chunks {
			layout.Chunks, end = append(layout.Chunks, c.offset-end, c.length), c.offset+c.length
		}
	}
	return layout
}

// LeafBytes returns the compressed size of each leaf column, and how many values, NULLs too, it has.
func (f *Footer) LeafBytes() (bytes, values []int64) {
	bytes, values = make([]int64, f.leaves), make([]int64, f.leaves)
	for _, group := range f.Groups {
		for i, c := range group.chunks {
			bytes[i], values[i] = bytes[i]+c.length, values[i]+c.meta().intOr(metaValues, 0)
		}
	}
	return bytes, values
}
