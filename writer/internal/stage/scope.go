package stage

import (
	"context"
	"io"
	"slices"
	"strings"
)

// Scope runs work with temporary files of its own, and deletes them afterwards, so that a job over a
// whole table needs the disk space of a few files. The files that work returns outlast it: large
// ones go to the store at once, and small ones wait to be packed.
func (j *Job) Scope(ctx context.Context, work func(scope *Job) ([]*File, error)) ([]*File, error) {
	return j.scopeThat(ctx, false, work)
}

// scopeThat is Scope. With staysLocal no file goes to the store, since they are only a step on the way.
func (j *Job) scopeThat(ctx context.Context, staysLocal bool, work func(scope *Job) ([]*File, error)) ([]*File, error) {
	scope := j.newScope()
	defer scope.Close()
	files, err := work(scope)
	if err != nil {
		return nil, err
	}

	err = Parallel(ctx, parallelWrites, len(files), func(ctx context.Context, i int) error {
		return scope.moveOut(ctx, files[i], staysLocal)
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// holds reports whether a fragment lies in one of a scope's temporary files.
func (j *Job) holds(frag fragment) bool { return strings.HasPrefix(frag.path, j.dir+"/") }

// moveOut moves a file's bytes out of a scope's temporary files: to the store, or else to the spill.
func (j *Job) moveOut(ctx context.Context, f *File, staysLocal bool) error {
	if !slices.ContainsFunc(f.fragments, j.holds) {
		return nil
	}
	if !staysLocal && f.localBytes() >= ownObjectFrom {
		return j.StoreTogether(ctx, []*File{f})
	}

	fragments := slices.Clone(f.fragments)
	for i, frag := range fragments {
		if !j.holds(frag) {
			continue
		}
		spilled, err := j.spill.add(frag.length, func(out io.WriterAt, at int64) error { return copyLocal(io.NewOffsetWriter(out, at), frag) })
		if err != nil {
			return err
		}
		fragments[i] = spilled
	}
	f.fragments = fragments
	return nil
}
