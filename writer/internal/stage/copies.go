package stage

import (
	"context"
	"os"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Path returns a local copy of a file, or the file itself if it is one. The engine reads only local files.
func (j *Job) Path(ctx context.Context, f *File) (string, error) {
	if j.isWholeLocalFile(f) {
		return f.fragments[0].path, nil
	}
	return j.writeTemp(func(out *os.File) error { return j.copyFragments(ctx, out, 0, f.fragments) })
}

func (j *Job) isWholeLocalFile(f *File) bool {
	if len(f.fragments) != 1 {
		return false
	}
	frag := f.fragments[0]
	if !frag.isLocal() || frag.offset != 0 || j.spill.isAt(frag.path) { // the spill may grow
		return false
	}

	info, err := os.Stat(frag.path)
	return err == nil && info.Size() == frag.length
}

// Paths is Path for several files.
func (j *Job) Paths(ctx context.Context, files []*File) ([]string, error) {
	paths := make([]string, len(files))
	err := Parallel(ctx, parallelFiles, len(files), func(ctx context.Context, i int) (err error) {
		paths[i], err = j.Path(ctx, files[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return paths, nil
}

// Subset writes a local file that has only some of a file's row groups and columns, named c0, c1….
func (j *Job) Subset(ctx context.Context, f *File, parsed *footer.Footer, groups []footer.Group, columns []*schema.Column) (string, error) {
	segments, err := parsed.Subset(groups, columns)
	if err != nil {
		return "", err
	}
	return j.writeSegments(ctx, segments, filesByFooter{parsed: f})
}

// stitch writes a local file that is made of other files' row groups.
func (j *Job) stitch(ctx context.Context, groups [][]footer.Tile, sources filesByFooter) (string, error) {
	segments, err := footer.Stitch(groups)
	if err != nil {
		return "", err
	}
	return j.writeSegments(ctx, segments, sources)
}

// writeSegments writes a local file from segments. Only the first and the last may be bytes, so that all
// the others can be copied together.
func (j *Job) writeSegments(ctx context.Context, segments []footer.Segment, sources filesByFooter) (string, error) {
	return j.writeTemp(func(out *os.File) error {
		var middle []fragment
		var at int64
		for _, segment := range segments {
			if segment.From != nil {
				middle = append(middle, sources.fragmentsOf(segment)...)
			}
			if _, err := out.WriteAt(segment.Bytes, at); err != nil {
				return err
			}
			at += segment.Length
		}
		return j.copyFragments(ctx, out, segments[0].Length, middle)
	})
}
