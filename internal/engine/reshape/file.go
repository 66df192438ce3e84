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
	segments []resolvedSegment
}

// resolvedSegment is a footer.Segment whose source has been looked up, so that no footer stays in memory. It is
// some bytes or, without them, a range of the original or of the spool.
type resolvedSegment struct {
	bytes          []byte
	spooled        bool
	offset, length int64
	// end is where the segment ends in the File.
	end int64
}

// assemble applies an edit, whose converted files are in the spool.
func assemble(job Job, edit footer.Edit, converted *spool) (*File, error) {
	segments, _, err := edit.Apply()
	if err != nil {
		return nil, err
	}

	file := &File{original: job.Original, spool: converted, segments: make([]resolvedSegment, len(segments))}
	var end int64
	for i, s := range segments {
		start, spooled := converted.starts[s.From]
		end += s.Length
		file.segments[i] = resolvedSegment{bytes: s.Bytes, spooled: spooled, offset: start + s.Offset, length: s.Length, end: end}
	}
	converted.starts = nil // the footers are large
	return file, nil
}

// Size is the file's length.
func (f *File) Size() int64 { return f.segments[len(f.segments)-1].end }

// Footprint is roughly what the file holds on to.
func (f *File) Footprint() (memory, disk int64) {
	const segmentSize = 64
	memory = int64(cap(f.spool.held))
	for _, s := range f.segments {
		memory += segmentSize + int64(cap(s.bytes))
	}
	if f.spool.file != nil {
		disk = f.spool.size
	}
	return memory, disk
}

// Read returns as much of a range as lies in the file, in parts that the caller must not change.
func (f *File) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	var parts [][]byte
	first := sort.Search(len(f.segments), func(i int) bool { return f.segments[i].end > offset })
	for _, s := range f.segments[first:] {
		if length <= 0 {
			break
		}

		left := s.end - offset
		count := min(length, left)
		more, err := f.readSegment(ctx, s, s.length-left, count)
		if err != nil {
			return nil, err
		}

		parts = append(parts, more...)
		offset += count
		length -= count
	}
	return parts, nil
}

func (f *File) readSegment(ctx context.Context, s resolvedSegment, skip, count int64) ([][]byte, error) {
	switch {
	case s.bytes != nil:
		return [][]byte{s.bytes[skip : skip+count]}, nil
	case s.spooled:
		data, err := f.spool.read(s.offset+skip, count)
		if err != nil {
			return nil, err
		}
		return [][]byte{data}, nil
	default:
		return f.original.Read(ctx, s.offset+skip, count)
	}
}
