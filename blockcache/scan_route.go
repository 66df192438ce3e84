package blockcache

import "math"

const (
	// The files after one are asked for in batches, which grow from the first size to the last.
	firstFileBatch = 64
	maxFileBatch   = 512
	// noFile is the number of no file.
	noFile = math.MaxUint64
)

// route is what a pattern knows of the order of files, by their numbers.
type route struct {
	// next is nil for the last file, and lacks one whose follower is not known.
	next     map[uint64]*ScanFile
	previous map[uint64]uint64
}

func newRoute() route { return route{next: map[uint64]*ScanFile{}, previous: map[uint64]uint64{}} }

func (r route) knowsNext(f *ScanFile) bool {
	_, isKnown := r.next[f.Number]
	return isKnown
}

func (r route) numberAfter(f *ScanFile) uint64 {
	if next := r.next[f.Number]; next != nil {
		return next.Number
	}
	return noFile
}

func (r route) numberBefore(f *ScanFile) uint64 {
	if number, isKnown := r.previous[f.Number]; isKnown {
		return number
	}
	return noFile
}

// batchAfter is how many files to ask for after one. Only a reader who has come to it in order is likely to need many.
func (r route) batchAfter(f *ScanFile) int {
	if r.numberBefore(f) == noFile {
		return firstFileBatch
	}
	return min(2*len(r.previous), maxFileBatch)
}

// extend notes the files that follow one, and returns the memory that they take.
func (r route) extend(f *ScanFile, following []*ScanFile, isAll bool) (size int64) {
	for _, next := range following {
		r.next[f.Number] = next
		r.previous[next.Number] = f.Number
		size += next.Footprint()
		f = next
	}
	if isAll {
		r.next[f.Number] = nil
	}
	return size
}
