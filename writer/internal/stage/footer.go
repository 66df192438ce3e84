package stage

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Footer reads a file's footer, afresh, so that the caller may label it.
func (j *Job) Footer(ctx context.Context, f *File) (*footer.Footer, error) {
	const usualFooter = 4 << 10
	tailSize := int64(usualFooter)
	if f.FooterSize > 0 && f.FooterSize <= footer.MaxSize {
		tailSize = f.FooterSize
	}
	tailSize = min(tailSize, f.Size)

	r := &tailReader{
		tail:      make([]byte, tailSize),
		tailStart: f.Size - tailSize,
		fetch: func(p []byte, offset int64) error {
			return j.copyFragments(ctx, buffer(p), 0, f.slice(offset, int64(len(p))))
		},
	}
	if err := r.fetch(r.tail, r.tailStart); err != nil {
		return nil, err
	}
	return footer.Read(r, f.Size)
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
