package iofs

import (
	"errors"
	"io/fs"
)

// Glob is fs.Glob, except that it fails if a directory that may exist cannot be read, or has expired. Left to
// itself, fs.Glob passes over every error, and either would look like a table with no files.
func (f *FS) Glob(pattern string) ([]string, error) {
	watched := &watchedFS{fsys: f}
	matches, err := fs.Glob(watched, pattern)
	if err != nil {
		return nil, err
	}
	if watched.failure != nil {
		return nil, watched.failure
	}
	return matches, nil
}

// watchedFS has the methods that fs.Glob calls. It keeps their first failure, and does no more work
// after that, since each directory could take the whole timeout.
type watchedFS struct {
	fsys    *FS
	failure error
}

func (w *watchedFS) Open(name string) (fs.File, error) { return watch(w, name, w.fsys.Open) }

func (w *watchedFS) Stat(name string) (fs.FileInfo, error) { return watch(w, name, w.fsys.Stat) }

func (w *watchedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return watch(w, name, w.fsys.ReadDir)
}

func watch[T any](w *watchedFS, name string, method func(string) (T, error)) (T, error) {
	if w.failure != nil {
		var none T
		return none, w.failure
	}

	result, err := method(name)
	if err == nil {
		return result, nil
	}

	namesNothing := !fs.ValidPath(name) || errors.Is(err, fs.ErrNotExist)
	if !namesNothing || errors.Is(err, w.fsys.Expired) {
		w.failure = err
	}
	return result, err
}
