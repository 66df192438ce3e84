// Package fault sorts errors into the few kinds that decide an exit code, a socket status or an errno.
package fault

import (
	"errors"
	"fmt"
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

type kinded struct {
	kind Kind
	error
}

func (e *kinded) Unwrap() error { return e.error }

// Errorf is fmt.Errorf with a kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &kinded{k, fmt.Errorf(format, args...)}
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
