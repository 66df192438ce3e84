package stage

import (
	"context"
	"slices"
)

// IsLoose reports whether a stored file would be cheaper to scan in a pack that lies by column. An adopted one stays where it is.
func (f *File) IsLoose() bool {
	staysPut := func(frag fragment) bool { return frag.object.GetByColumn() || frag.object.GetVersion() != "" }
	return f.Size >= LayoutFrom && f.Size < ownObjectFrom && !slices.ContainsFunc(f.fragments, staysPut)
}

// FillsPack reports whether so many bytes are enough for one pack.
func FillsPack(bytes int64) bool { return bytes >= packSize }

// Repack stores copies of files in one pack that lies by column. It returns nothing if they cannot lie so.
func (j *Job) Repack(ctx context.Context, files []*File) ([]*File, error) {
	return j.Scope(ctx, func(scope *Job) ([]*File, error) {
		copies := make([]*File, len(files))
		err := Parallel(ctx, parallelTransfers, len(files), func(ctx context.Context, i int) (err error) {
			copies[i], err = scope.localCopy(ctx, files[i])
			return err
		})
		if err != nil {
			return nil, err
		}

		if !arrange(copies).isByColumn() {
			return nil, nil
		}
		if err := scope.StoreTogether(ctx, copies); err != nil {
			return nil, err
		}
		return copies, nil
	})
}

// localCopy takes the layout from the footer, since earlier releases recorded none for a small file.
func (j *Job) localCopy(ctx context.Context, f *File) (*File, error) {
	path, err := j.Path(ctx, f)
	if err != nil {
		return nil, err
	}
	local := *f
	local.fragments = Local(path, f.Size).fragments

	parsed, err := j.Footer(ctx, &local)
	if err != nil {
		return nil, err
	}
	local.Layout = parsed.Layout()
	return &local, nil
}
