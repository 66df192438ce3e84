package footer

import (
	"encoding/binary"
	"slices"
)

// Segment is one step of the recipe for a new file: copy a range of the file that From describes, or else write Bytes.
// It is not an extent, which says where in the store some bytes lie. This package never knows where a file is
// kept, so its callers turn each segment into extents, or into bytes.
type Segment struct {
	From           *Footer
	Offset, Length int64
	Bytes          []byte
}

// continues reports whether a segment and the one before it can be one.
func (s Segment) continues(before Segment) bool {
	if s.From != before.From {
		return false
	}
	return s.From == nil || before.Offset+before.Length == s.Offset
}

// assembly lays chunks out one after another, and describes them in a new footer.
type assembly struct {
	segments []Segment
	size     int64
	rows     int64
	// groups are the finished row groups, encoded.
	groups [][]byte
	open   openGroup
}

// openGroup is the row group in progress.
type openGroup struct {
	// chunks are encoded.
	chunks       [][]byte
	start        int64
	compressed   int64
	uncompressed int64
}

// add appends a segment. One of Bytes needs no Length.
func (a *assembly) add(s Segment) {
	if s.From == nil {
		s.Length = int64(len(s.Bytes))
	}
	a.size += s.Length

	n := len(a.segments)
	if n == 0 || !s.continues(a.segments[n-1]) {
		a.segments = append(a.segments, s)
		return
	}
	last := &a.segments[n-1]
	last.Length += s.Length
	last.Bytes = append(last.Bytes, s.Bytes...)
}

// move appends a chunk of another file. Its page index and bloom filter stay behind: the first holds
// offsets that would be wrong, and both would cost every row group more segments.
func (a *assembly) move(from *Footer, c chunk, meta object) {
	shift := a.size - c.offset
	a.add(Segment{From: from, Offset: c.offset, Length: c.length})
	a.describe(nil, meta.without(metaBloom, metaBloomLength, metaIndexPage), c.offset, shift)
}

// describe records a chunk that started at offset, and has been moved by shift.
func (a *assembly) describe(fields, meta object, offset, shift int64) {
	dataPage := meta.intOr(metaDataPage, 0)
	meta = meta.without(metaDictionaryPage).with(i64(metaDataPage, dataPage+shift))
	if offset < dataPage { // what precedes the data is the dictionary
		meta = meta.with(i64(metaDictionaryPage, offset+shift))
	}

	group := &a.open
	if len(group.chunks) == 0 {
		group.start = offset + shift
	}
	group.compressed += meta.intOr(metaCompressed, 0)
	group.uncompressed += meta.intOr(metaUncompressed, 0)
	group.chunks = append(group.chunks, fields.with(i64(chunkOffset, 0), nested(chunkMeta, meta...)).encode())
}

// endGroup makes a row group of the chunks since the last one, with any more fields.
func (a *assembly) endGroup(rows int64, more ...wireField) {
	group := object(more).with(
		list(groupChunks, wireStruct, a.open.chunks...),
		i64(groupBytes, a.open.uncompressed),
		i64(groupRows, rows),
		i64(groupOffset, a.open.start),
		i64(groupCompressed, a.open.compressed),
	)
	a.groups = append(a.groups, group.encode())
	a.rows += rows
	a.open = openGroup{}
}

// finish appends the footer. It returns the file's segments, and the footer as it will be read.
func (a *assembly) finish(original *Footer, elements [][]byte, more ...wireField) ([]Segment, *Footer, error) {
	createdBy := text(fileCreatedBy, "rlfs version 1")
	if original.meta.has(fileCreatedBy) { // readers work around a writer's known faults by this name
		createdBy = original.meta.field(fileCreatedBy)
	}
	meta := object{i32(fileVersion, original.meta.intOr(fileVersion, 1)), createdBy}
	more = append(more,
		list(fileSchema, wireStruct, elements...),
		i64(fileRows, a.rows),
		list(fileGroups, wireStruct, a.groups...),
	)
	data := meta.with(more...).encode()
	if len(data) > MaxSize {
		return nil, nil, errFooterTooLarge
	}

	// A file ends with its metadata, the length of that, and the magic.
	tail := binary.LittleEndian.AppendUint32(slices.Clip(data), uint32(len(data)))
	a.add(Segment{Bytes: append(tail, magic...)})

	made, err := parse(data, a.size)
	if err != nil {
		return nil, nil, err
	}
	return a.segments, made, nil
}
