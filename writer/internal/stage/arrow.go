package stage

import (
	"bufio"
	"context"
	"os"
	"sync"

	"github.com/rlfs/rlfs/internal/format/arrowfile"
	"github.com/rlfs/rlfs/internal/format/arrowmeta"
)

// conversions keeps the Parquet that each Arrow input has become, so that Describe and Take make it only once.
// The zero value is empty.
type conversions struct {
	mu     sync.Mutex // is not held while a file is converted
	byFile map[*File]*File
}

func (c *conversions) of(arrow *File) *File {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byFile[arrow]
}

func (c *conversions) keep(arrow, parquet *File) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.byFile == nil {
		c.byFile = map[*File]*File{}
	}
	c.byFile[arrow] = parquet
}

// asParquet returns an Arrow input as an upload of the same frame in Parquet, and any other as it is.
func (j *Job) asParquet(ctx context.Context, in Input) (Input, error) {
	if !in.isArrow() {
		return in, nil
	}

	converted := j.surveys.conversions.of(in.File)
	if converted == nil {
		var err error
		converted, err = j.convertArrow(ctx, in.uploadPath())
		if err != nil {
			return Input{}, err
		}
		j.surveys.conversions.keep(in.File, converted)
	}

	in.File = converted
	in.Options.Format = "parquet"
	in.wasArrow = true
	return in, nil
}

// convertArrow returns a file that lasts as long as the whole job, as an upload does.
func (j *Job) convertArrow(ctx context.Context, arrowPath string) (*File, error) {
	if err := j.writing.Acquire(ctx, 1); err != nil { // it holds a row group in memory, as the engine's writing does
		return nil, context.Cause(ctx)
	}
	defer j.writing.Release(1)

	path, err := j.top.writeTemp(func(file *os.File) error {
		out := bufio.NewWriterSize(file, 256<<10)
		if err := arrowfile.ToParquet(ctx, arrowPath, out, j.top.dir); err != nil {
			return err
		}
		return out.Flush()
	})
	if err != nil {
		return nil, err
	}

	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return Local(path, info.Size()), nil
}

// explainNoFooter replaces the error for an input without a Parquet footer, if it is Arrow that is to be used in place.
func (j *Job) explainNoFooter(ctx context.Context, in Input, noFooter error) error {
	if in.isUpload() {
		return noFooter
	}

	head := make([]byte, min(int64(arrowmeta.HeadSize), in.File.Size))
	err := j.copyFragments(ctx, buffer(head), 0, in.File.slice(0, int64(len(head))))
	if err != nil || !arrowmeta.HasMagic(head) {
		return noFooter
	}
	return arrowfile.ErrInPlace
}
