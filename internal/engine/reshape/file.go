package reshape

import (
	"context"
	"sort"

	"github.com/rlfs/rlfs/internal/format/footer"
)

// File is a reshaped file. Its disk is freed once it has been collected as garbage.
type File struct {
	original Original
	spool    *spool
	pieces   []resolvedPiece
}

// resolvedPiece is a footer.Piece whose source has been looked up, so that no footer stays in memory. It is
// some bytes or, without them, a range of the original or of the spool.
type resolvedPiece struct {
	bytes          []byte
	spooled        bool
	offset, length int64
	// end is where the piece ends in the File.
	end int64
}

// assemble applies an edit, whose converted files are in the spool.
func assemble(job Job, edit footer.Edit, converted *spool) (*File, error) {
	pieces, _, err := edit.Apply()
	if err != nil {
		return nil, err
	}

	file := &File{original: job.Original, spool: converted, pieces: make([]resolvedPiece, len(pieces))}
	var end int64
	for i, p := range pieces {
		start, spooled := converted.starts[p.From]
		end += p.Length
		file.pieces[i] = resolvedPiece{bytes: p.Bytes, spooled: spooled, offset: start + p.Offset, length: p.Length, end: end}
	}
	converted.starts = nil // the footers are large
	return file, nil
}

// Size is the file's length.
func (f *File) Size() int64 { return f.pieces[len(f.pieces)-1].end }

// Footprint is roughly what the file holds on to.
func (f *File) Footprint() (memory, disk int64) {
	const pieceSize = 64
	memory = int64(cap(f.spool.held))
	for _, p := range f.pieces {
		memory += pieceSize + int64(cap(p.bytes))
	}
	if f.spool.file != nil {
		disk = f.spool.size
	}
	return memory, disk
}

// Read returns as much of a range as lies in the file, in parts that the caller must not change.
func (f *File) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	var parts [][]byte
	first := sort.Search(len(f.pieces), func(i int) bool { return f.pieces[i].end > offset })
	for _, p := range f.pieces[first:] {
		if length <= 0 {
			break
		}

		left := p.end - offset
		count := min(length, left)
		more, err := f.readPiece(ctx, p, p.length-left, count)
		if err != nil {
			return nil, err
		}

		parts = append(parts, more...)
		offset += count
		length -= count
	}
	return parts, nil
}

func (f *File) readPiece(ctx context.Context, p resolvedPiece, skip, count int64) ([][]byte, error) {
	switch {
	case p.bytes != nil:
		return [][]byte{p.bytes[skip : skip+count]}, nil
	case p.spooled:
		data, err := f.spool.read(p.offset+skip, count)
		if err != nil {
			return nil, err
		}
		return [][]byte{data}, nil
	default:
		return f.original.Read(ctx, p.offset+skip, count)
	}
}
