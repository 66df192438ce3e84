package iofs

import (
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/rlfs/rlfs/internal/vfs"
)

// ErrStale is what an error of the failure vfs.Stale matches.
var ErrStale = errors.New("what was opened has since ceased to exist")

// misuse is the error for a call that is wrong whatever the store holds. It does not go on record.
func misuse(op, name string, err error) error { return &fs.PathError{Op: op, Path: name, Err: err} }

// report puts one of the tree's errors on record, and returns it for the caller.
func (f *FS) report(op, name string, err error) error {
	failure := f.tree.Report(path.Join("/", name), err)
	return &fs.PathError{Op: op, Path: name, Err: &treeError{failure: failure, cause: err}}
}

// treeError matches the sentinel of its failure, and otherwise what its cause matches.
//
// It has no Unwrap, since a cause may hold sentinels that would mislead. A store that has lost an
// object must not look like a missing file, nor a dropped connection like the end of one.
type treeError struct {
	failure vfs.Failure
	cause   error
}

func (e *treeError) Error() string { return e.cause.Error() }

// Is serves errors.Is.
func (e *treeError) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return e.failure == vfs.Missing
	case fs.ErrInvalid:
		return e.failure == vfs.Invalid
	case ErrStale:
		return e.failure == vfs.Stale
	case io.EOF:
		return false
	default:
		return errors.Is(e.cause, target)
	}
}

// As serves errors.As.
func (e *treeError) As(target any) bool { return errors.As(e.cause, target) }
