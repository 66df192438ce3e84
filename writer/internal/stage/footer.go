package stage

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Footer reads a file's footer, afresh, so that the caller may label it.
func (j *Job) Footer(ctx context.Context, f *File) (*footer.Footer, error) {
	r := &tailReader{
		fetch: func(p []byte, offset int64) error {
			return j.copyFragments(ctx, buffer(p), 0, f.slice(offset, int64(len(p))))
		},
	}

	var err error
	r.tail, err = j.tailOf(ctx, f)
	if err != nil {
		return nil, err
	}
	r.tailStart = f.Size - int64(len(r.tail))
	return footer.Read(r, f.Size)
}

// tailOf returns a file's last bytes, which most likely hold its footer.
func (j *Job) tailOf(ctx context.Context, f *File) ([]byte, error) {
	if f.tail.length > 0 {
		tail := make([]byte, f.tail.length)
		return tail, readLocal(tail, f.tail.path, f.tail.offset)
	}

	const usualFooter = 4 << 10
	size := int64(usualFooter)
	if f.FooterSize > 0 && f.FooterSize <= footer.MaxSize {
		size = f.FooterSize
	}
	size = min(size, f.Size)

	tail := make([]byte, size)
	return tail, j.copyFragments(ctx, buffer(tail), 0, f.slice(f.Size-size, size))
}

// labelled is Footer for a file of a table with the given columns. It gives the file's columns their ids.
func (j *Job) labelled(ctx context.Context, f *File, columns []*schema.Column) (*footer.Footer, error) {
	parsed, err := j.Footer(ctx, f)
	if err != nil {
		return nil, err
	}
	if err := parsed.Label(columns); err != nil {
		return nil, err
	}
	return parsed, nil
}

// tailReader reads a file whose last bytes, where the footer is, have been fetched in one go.
type tailReader struct {
	tail      []byte
	tailStart int64
	fetch     func(p []byte, offset int64) error
}

func (r *tailReader) ReadAt(p []byte, offset int64) (int, error) {
	beforeTail := min(max(r.tailStart-offset, 0), int64(len(p)))
	if err := r.fetch(p[:beforeTail], offset); err != nil {
		return 0, err
	}

	if beforeTail < int64(len(p)) {
		copy(p[beforeTail:], r.tail[offset+beforeTail-r.tailStart:])
	}
	return len(p), nil
}

// buffer is an io.WriterAt in memory.
type buffer []byte

func (b buffer) WriteAt(p []byte, offset int64) (int, error) { return copy(b[offset:], p), nil }
