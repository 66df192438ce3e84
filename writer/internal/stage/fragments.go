package stage

import (
	"context"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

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

// LocalDigest is a hash of the bytes of a file that have not been stored.
func (f *File) LocalDigest() (uint64, error) {
	hash := xxhash.New()
	for _, frag := range f.selectFragments(fragment.isLocal) {
		if err := copyLocal(hash, frag); err != nil {
			return 0, err
		}
	}
	return hash.Sum64(), nil
}

// copyFragments writes fragments, end to end, to out from an offset on.
func (j *Job) copyFragments(ctx context.Context, out io.WriterAt, at int64, fragments []fragment) error {
	runs := inRuns(fragments)
	starts := make([]int64, len(runs))
	for i, run := range runs {
		starts[i] = at
		at += lengthOf(run)
	}

	return Parallel(ctx, parallelTransfers, len(runs), func(ctx context.Context, i int) error {
		if runs[i][0].isLocal() {
			return copyLocal(io.NewOffsetWriter(out, starts[i]), runs[i][0])
		}
		return j.copyStored(ctx, out, starts[i], runs[i])
	})
}

// inRuns puts each local fragment apart, and the stored ones between those together, so that they are fetched at once.
func inRuns(fragments []fragment) (runs [][]fragment) {
	start := 0
	for i, frag := range fragments {
		isLast := i == len(fragments)-1
		if isLast || frag.isLocal() || fragments[i+1].isLocal() {
			runs = append(runs, fragments[start:i+1])
			start = i + 1
		}
	}
	return runs
}

func lengthOf(fragments []fragment) (length int64) {
	for _, frag := range fragments {
		length += frag.length
	}
	return length
}

func (j *Job) copyStored(ctx context.Context, out io.WriterAt, at int64, fragments []fragment) error {
	record := &records.File{Size: lengthOf(fragments)}
	record.Objects, record.Extents = extentsOf(fragments)
	stored, err := j.data.File(record)
	if err != nil {
		return err
	}
	return stored.Copy(ctx, out, at, 0, record.Size)
}

func copyLocal(out io.Writer, frag fragment) error {
	file, err := os.Open(frag.path)
	if err != nil {
		return err
	}
	defer file.Close()

	from := io.NewSectionReader(file, frag.offset, frag.length)
	copied, err := io.CopyBuffer(out, from, make([]byte, min(frag.length, 1<<20)))
	if err != nil {
		return err
	}
	if copied < frag.length {
		return io.ErrUnexpectedEOF
	}
	return nil
}
