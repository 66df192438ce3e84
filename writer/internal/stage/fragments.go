package stage

import (
	"context"
	"io"
	"os"

	"github.com/rlfs/rlfs/internal/records"
)

// fragment is a range of an object, of a local file, or else a run of zeros.
//
// It is an extent that may not have been stored yet, and so is neither of the types for one. A records.Extent
// cannot name a local file, and a blockcache.Extent needs its object opened for reading, which most fragments never are.
type fragment struct {
	object         *records.ObjectUse
	path           string
	offset, length int64
}

func (frag fragment) isLocal() bool { return frag.path != "" }

// continues reports whether a fragment and the one before it can be one.
func (frag fragment) continues(before fragment) bool {
	isInSamePlace := frag.object.GetName() == before.object.GetName() && frag.path == before.path
	return isInSamePlace && before.offset+before.length == frag.offset
}

// appendFragment adds a fragment to a list, or lengthens the last one if it can.
func appendFragment(fragments []fragment, frag fragment) []fragment {
	last := len(fragments) - 1
	if last >= 0 && frag.continues(fragments[last]) {
		fragments[last].length += frag.length
		return fragments
	}
	return append(fragments, frag)
}

// slice returns the fragments of a range.
func (f *File) slice(offset, length int64) (fragments []fragment) {
	for _, frag := range f.fragments {
		if length <= 0 {
			break
		}
		if offset >= frag.length {
			offset -= frag.length
			continue
		}

		frag.offset += offset
		frag.length = min(frag.length-offset, length)
		fragments = appendFragment(fragments, frag)
		offset = 0
		length -= frag.length
	}
	return fragments
}

// selectFragments returns those of a file's fragments that a test picks.
func (f *File) selectFragments(picks func(fragment) bool) (picked []fragment) {
	for _, frag := range f.fragments {
		if picks(frag) {
			picked = append(picked, frag)
		}
	}
	return picked
}

// movedFragments returns a file's fragments as they are once those that a test picks have been copied, end to end, to
// where next begins. It moves next on past them.
func (f *File) movedFragments(moves func(fragment) bool, next *fragment) (fragments []fragment) {
	for _, frag := range f.fragments {
		if moves(frag) {
			frag = fragment{object: next.object, path: next.path, offset: next.offset, length: frag.length}
			next.offset += frag.length
		}
		fragments = appendFragment(fragments, frag)
	}
	return fragments
}

// localBytes is how much of a file has not been stored.
func (f *File) localBytes() (n int64) {
	for _, frag := range f.fragments {
		if frag.isLocal() {
			n += frag.length
		}
	}
	return n
}

// copyFragments writes fragments, end to end, to out from an offset on.
func (j *Job) copyFragments(ctx context.Context, out io.WriterAt, at int64, fragments []fragment) error {
	starts := make([]int64, len(fragments))
	for i, frag := range fragments {
		starts[i] = at
		at += frag.length
	}

	return Parallel(ctx, parallelTransfers, len(fragments), func(ctx context.Context, i int) error {
		if fragments[i].isLocal() {
			return copyLocal(out, starts[i], fragments[i])
		}
		return j.copyStored(ctx, out, starts[i], fragments[i])
	})
}

func (j *Job) copyStored(ctx context.Context, out io.WriterAt, at int64, frag fragment) error {
	objects, extents := extentsOf([]fragment{frag})
	stored, err := j.data.File(&records.File{Size: frag.length, Objects: objects, Extents: extents})
	if err != nil {
		return err
	}
	return stored.Copy(ctx, out, at, 0, frag.length)
}

func copyLocal(out io.WriterAt, at int64, frag fragment) error {
	file, err := os.Open(frag.path)
	if err != nil {
		return err
	}
	defer file.Close()

	from := io.NewSectionReader(file, frag.offset, frag.length)
	copied, err := io.CopyBuffer(io.NewOffsetWriter(out, at), from, make([]byte, min(frag.length, 1<<20)))
	if err != nil {
		return err
	}
	if copied < frag.length {
		return io.ErrUnexpectedEOF
	}
	return nil
}
