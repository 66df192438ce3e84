package stage

import (
	"context"
	"io"
	"os"

	"github.com/rlfs/rlfs/internal/records"
)

// part is a range of an object, of a local file, or else a run of zeros.
//
// It is an extent that may not have been stored yet, and so is neither of the types for one. A records.Extent
// cannot name a local file, and a blockcache.Extent needs its object opened for reading, which most parts never are.
type part struct {
	object         *records.ObjectUse
	path           string
	offset, length int64
}

func (p part) isLocal() bool { return p.path != "" }

// continues reports whether a part and the one before it can be one.
func (p part) continues(before part) bool {
	isInSamePlace := p.object.GetName() == before.object.GetName() && p.path == before.path
	return isInSamePlace && before.offset+before.length == p.offset
}

// appendPart adds a part to a list, or lengthens the last one if it can.
func appendPart(parts []part, p part) []part {
	last := len(parts) - 1
	if last >= 0 && p.continues(parts[last]) {
		parts[last].length += p.length
		return parts
	}
	return append(parts, p)
}

// slice returns the parts of a range.
func (f *File) slice(offset, length int64) (parts []part) {
	for _, p := range f.parts {
		if length <= 0 {
			break
		}
		if offset >= p.length {
			offset -= p.length
			continue
		}

		p.offset += offset
		p.length = min(p.length-offset, length)
		parts = appendPart(parts, p)
		offset = 0
		length -= p.length
	}
	return parts
}

// selectParts returns those of a file's parts that a test picks.
func (f *File) selectParts(picks func(part) bool) (picked []part) {
	for _, p := range f.parts {
		if picks(p) {
			picked = append(picked, p)
		}
	}
	return picked
}

// movedParts returns a file's parts as they are once those that a test picks have been copied, end to end, to
// where next begins. It moves next on past them.
func (f *File) movedParts(moves func(part) bool, next *part) (parts []part) {
	for _, p := range f.parts {
		if moves(p) {
			p = part{object: next.object, path: next.path, offset: next.offset, length: p.length}
			next.offset += p.length
		}
		parts = appendPart(parts, p)
	}
	return parts
}

// localBytes is how much of a file has not been stored.
func (f *File) localBytes() (n int64) {
	for _, p := range f.parts {
		if p.isLocal() {
			n += p.length
		}
	}
	return n
}

// copyParts writes parts, end to end, to out from an offset on.
func (j *Job) copyParts(ctx context.Context, out io.WriterAt, at int64, parts []part) error {
	starts := make([]int64, len(parts))
	for i, p := range parts {
		starts[i] = at
		at += p.length
	}

	return Parallel(ctx, parallelTransfers, len(parts), func(ctx context.Context, i int) error {
		if parts[i].isLocal() {
			return copyLocal(out, starts[i], parts[i])
		}
		return j.copyStored(ctx, out, starts[i], parts[i])
	})
}

func (j *Job) copyStored(ctx context.Context, out io.WriterAt, at int64, p part) error {
	objects, extents := extentsOf([]part{p})
	stored, err := j.data.File(&records.File{Size: p.length, Objects: objects, Extents: extents})
	if err != nil {
		return err
	}
	return stored.Copy(ctx, out, at, 0, p.length)
}

func copyLocal(out io.WriterAt, at int64, p part) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()

	from := io.NewSectionReader(file, p.offset, p.length)
	copied, err := io.CopyBuffer(io.NewOffsetWriter(out, at), from, make([]byte, min(p.length, 1<<20)))
	if err != nil {
		return err
	}
	if copied < p.length {
		return io.ErrUnexpectedEOF
	}
	return nil
}
