package footer

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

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

// ReadFile reads the footer of a local file.
func ReadFile(path string) (*Footer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Read(file, info.Size())
}

var errEncrypted = fault.Invalid.Errorf("it is encrypted, and readers of a mount have no keys; decrypt it first")

func corrupt(format string, args ...any) error {
	return fault.Invalid.Errorf("its Parquet footer is corrupt: "+format, args...)
}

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
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(encryptedMagic))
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
	if meta.intOr(fileRows, -1) != f.Rows {
		f.irregular = true
	}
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
	size := max(group.Bytes(), fields.intOr(groupCompressed, 0))
	if start+size/2 >= f.FileSize {
		f.irregular = true
	}

	f.Groups = append(f.Groups, group)
	f.Rows += group.Rows
	return nil
}

func (f *Footer) readChunk(encoded []byte, leaf schema.Path, rows int64) (chunk, error) {
	fields := parseObject(encoded)
	if len(fields.bytes(chunkPath)) > 0 {
		return chunk{}, fault.Invalid.Errorf("it is a summary whose values are in other files; give those files")
	}

	// A chunk starts with its dictionary, if it has one. Some writers give an offset for one that is not there.
	meta := fields.object(chunkMeta)
	c := chunk{offset: meta.intOr(metaDataPage, -1), length: meta.intOr(metaCompressed, -1), encoded: encoded}
	if dictionary := meta.intOr(metaDictionaryPage, 0); dictionary >= int64(len(magic)) && dictionary < c.offset {
		c.offset = dictionary
	} else if meta.has(metaDictionaryPage) {
		f.irregular = true
	}

	shape := f.forms[leaf.Column()]
	values := meta.intOr(metaValues, -1)
	hasTooMany := values > rows && !leaf.Repeats()
	switch {
	case c.offset < int64(len(magic)) || c.length <= 0 || c.offset > f.FileSize-f.Size-c.length:
		return chunk{}, corrupt("column %s lies outside the file; the file may be truncated", leaf)
	case meta.intOr(metaType, -1) != shape.physical:
		return chunk{}, corrupt("column %s has another type in row group %d than in the schema", leaf, len(f.Groups))
	case values < rows || hasTooMany:
		return chunk{}, corrupt("column %s has %d values in a row group of %d rows", leaf, values, rows)
	}

	if codec := meta.intOr(metaCodec, 0); codec == codecHadoopLZ4 || codec == codecLZO { // many readers lack them
		shape.standard = false
	}
	if sound, changed := f.withoutUndefinedBounds(fields, meta, leaf.Column()); changed {
		c.encoded = sound.encode()
		f.misleading = true
	}
	return c, nil
}
