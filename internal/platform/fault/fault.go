// Package fault sorts errors into the few kinds that decide an exit code, a socket status or an errno.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
)

// Kind says what a caller can do about an error.
type Kind int

// The kinds. After any but Unknown, nothing was committed.
const (
	Failed   Kind = iota // anything else
	Usage                // the command or request is malformed
	Invalid              // the input is well formed but does not fit
	NotFound             // a named thing does not exist
	Conflict             // the lake changed in a way that the request ruled out
	Fenced               // another writer has the root
	Unknown              // the commit may or may not have landed
)

// An error of a kind matches that kind's sentinel under errors.Is, so that the public packages can let
// their callers test for it. One of kind NotFound also matches fs.ErrNotExist.
//
// errors.Is finds a kind anywhere in a chain, while KindOf and Kind.Is go by the outermost alone.
var (
	ErrUsage    = errors.New("the request is malformed")
	ErrInvalid  = errors.New("the input does not fit")
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("the lake has changed")
	ErrFenced   = errors.New("another writer has the root")
	ErrUnknown  = errors.New("the commit may or may not have landed")
)

// ErrInProgress marks a wait that ran out of time for work which goes on. A caller who can wait longer asks again.
var ErrInProgress = errors.New("that goes on")

var sentinels = map[Kind]error{
	Usage:    ErrUsage,
	Invalid:  ErrInvalid,
	NotFound: ErrNotFound,
	Conflict: ErrConflict,
	Fenced:   ErrFenced,
	Unknown:  ErrUnknown,
}

type kinded struct {
	kind Kind
	error
}

func (e *kinded) Unwrap() error { return e.error }

// Is serves errors.Is.
func (e *kinded) Is(target error) bool {
	if target == fs.ErrNotExist {
		return e.kind == NotFound
	}
	return target == sentinels[e.kind]
}

// Errorf is fmt.Errorf with a kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &kinded{kind: k, error: fmt.Errorf(format, args...)}
}

// Is reports whether err is an error of this kind.
func (k Kind) Is(err error) bool { return err != nil && KindOf(err) == k }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*kinded](err); ok {
		return e.kind
	}
	return Failed
}
