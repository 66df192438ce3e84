package footer

import (
	"encoding/binary"
	"slices"
)

// Piece is a part of a new file: a range of the file that From describes, or else Bytes.
type Piece struct {
	From           *Footer
	Offset, Length int64
	Bytes          []byte
}

// assembly lays chunks out one after another, and describes them in a new footer.
type assembly struct {
	pieces []Piece
	size   int64
	rows   int64
	groups [][]byte

	// The row group in progress.
	chunks                          [][]byte
	start, compressed, uncompressed int64
}

func (a *assembly) add(p Piece) {
	if p.From == nil {
		p.Length = int64(len(p.Bytes))
	}
	a.size += p.Length
	if n := len(a.pieces); n > 0 {
		if last := &a.pieces[n-1]; last.From == p.From && (p.From == nil || last.Offset+last.Length == p.Offset) {
			last.Length, last.Bytes = last.Length+p.Length, append(last.Bytes, p.Bytes...)
			return
		}
	}
	a.pieces = append(a.pieces, p)
}

// move appends a chunk of another file. Its page index and bloom filter stay behind: the first holds
// offsets that would be wrong, and both would cost every row group more pieces.
func (a *assembly) move(from *Footer, c chunk, meta object) {
	shift := a.size - c.offset
	a.add(Piece{From: from, Offset: c.offset, Length: c.length})
	a.describe(nil, meta.without(metaBloom, metaBloomLength, metaIndexPage), c.offset, shift)
}

// describe records a chunk that started at offset, and has been moved by shift.
func (a *assembly) describe(fields, meta object, offset, shift int64) {
	data := meta.intOr(metaDataPage, 0)
	if meta = meta.without(metaDictionaryPage).with(i64(metaDataPage, data+shift)); offset < data {
		meta = meta.with(i64(metaDictionaryPage, offset+shift))
	}
	if len(a.chunks) == 0 {
		a.start = offset + shift
	}
	a.compressed, a.uncompressed = a.compressed+meta.intOr(metaCompressed, 0), a.uncompressed+meta.intOr(metaUncompressed, 0)
	a.chunks = append(a.chunks, fields.with(i64(chunkOffset, 0), nested(chunkMeta, meta...)).encode())
}

func (a *assembly) endGroup(rows int64, more ...wireField) {
	a.groups = append(a.groups, object(more).with(list(groupChunks, wireStruct, a.chunks...), i64(groupBytes, a.uncompressed),
		i64(groupRows, rows), i64(groupOffset, a.start), i64(groupCompressed, a.compressed)).encode())
	a.rows, a.chunks, a.compressed, a.uncompressed = a.rows+rows, nil, 0, 0
}

// finish appends the footer, and returns it as it will be read.
func (a *assembly) finish(original *Footer, elements [][]byte, more ...wireField) ([]Piece, *Footer, error) {
	meta := object{i32(fileVersion, original.meta.intOr(fileVersion, 1)), text(fileCreatedBy, "rlfs version 1")}
	if original.meta.has(fileCreatedBy) { // readers work around a writer's known faults by this name
		meta[1] = original.meta.field(fileCreatedBy)
	}
	data := meta.with(append(more, list(fileSchema, wireStruct, elements...), i64(fileRows, a.rows), list(fileGroups, wireStruct, a.groups...))...).encode()
	if len(data) > MaxSize {
		return nil, nil, errFooterTooLarge
	}
	a.add(Piece{Bytes: append(binary.LittleEndian.AppendUint32(slices.Clip(data), uint32(len(data))), magic...)})
	made, err := parse(data, a.size)
	return a.pieces, made, err
}
