package stage

import (
	"context"
	"io"
	"slices"

	"github.com/rlfs/rlfs/blockcache"
)

const (
	// A file's last pages are copied if they are no longer than this, nor more than such a share of it.
	longestCopiedTail = mostFooterGuess + blockcache.PageSize
	copiedTailShare   = 16
	footersInPack     = 1024
	// DuckDB reads such a share of a file from its end, as a power of two within these bounds, to be sure of its footer.
	footerGuessShare = 256
	leastFooterGuess = 16 << 10
	mostFooterGuess  = 256 << 10
)

// PackFooters stores together a copy of the last pages of new files that are objects of their own, and has the files use
// that. A query reads every footer, which then takes a few requests and not one for each file. The objects stay whole.
func (j *Job) PackFooters(ctx context.Context, files []*File) error {
	chosen := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return !j.suitsFooterPack(f) })
	for batch := range slices.Chunk(chosen, footersInPack) {
		if len(batch) < arrangedFiles {
			return nil
		}
		if err := j.packFooters(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// footerPage is where the page begins in which a file's footer does.
func (f *File) footerPage() int64 {
	return (f.Size - f.FooterSize) / blockcache.PageSize * blockcache.PageSize
}

func (j *Job) suitsFooterPack(f *File) bool {
	object := f.fragments[0].object
	if len(f.fragments) > 1 || object.GetSize() != f.Size {
		return false
	}

	_, isWritten := j.Written(object.Name)
	_, isRegistered := j.Registration(object.Name)
	return (isWritten || isRegistered) && f.isShortTail(f.footerPage())
}

func (f *File) isShortTail(from int64) bool {
	return f.Size-from <= min(longestCopiedTail, f.Size/copiedTailShare)
}

// copiedTailStart takes in all that DuckDB reads for the footer, if that is not too much.
func (f *File) copiedTailStart() int64 {
	guess := int64(leastFooterGuess)
	for guess < min(f.Size/footerGuessShare, mostFooterGuess) {
		guess *= 2
	}
	guessedPage := (f.Size - guess) / blockcache.PageSize * blockcache.PageSize
	if !f.isShortTail(guessedPage) {
		return f.footerPage()
	}
	return min(guessedPage, f.footerPage())
}

func (j *Job) packFooters(ctx context.Context, files []*File) error {
	scope := j.newScope()
	defer scope.Close()
	tails := &spill{newPath: scope.TempPath}
	defer tails.close()

	copies := make([]*File, len(files))
	err := Parallel(ctx, parallelFiles, len(files), func(ctx context.Context, i int) (err error) {
		copies[i], err = j.withLocalTail(ctx, files[i], tails)
		return err
	})
	if err != nil {
		return err
	}
	if err := j.StoreTogether(ctx, copies); err != nil {
		return err
	}

	for i, f := range files {
		object := f.fragments[0].object
		f.held = map[string]int64{object.Name: object.Size} // none of its bytes are dead
		f.fragments = copies[i].fragments
	}
	return nil
}

func (j *Job) withLocalTail(ctx context.Context, f *File, tails *spill) (*File, error) {
	from := f.copiedTailStart()
	tail, err := tails.add(f.Size-from, func(out io.WriterAt, at int64) error {
		return j.copyFragments(ctx, out, at, f.slice(from, f.Size-from))
	})
	if err != nil {
		return nil, err
	}
	return &File{Size: f.Size, fragments: append(f.slice(0, from), tail)}, nil
}
