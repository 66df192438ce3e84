package vfs

import "errors"

// Failure is what a front tells its caller of an error.
type Failure int

// The failures.
const (
	// Broken is an outage, a refusal or damage. The path may well exist.
	Broken Failure = iota
	// Missing means that the path is known not to exist.
	Missing
	// Stale means that what was opened has since ceased to exist.
	Stale
	// Invalid means that the path asks for something that makes no sense.
	Invalid
)

func (f Failure) String() string {
	return [...]string{Broken: "broken", Missing: "missing", Stale: "stale", Invalid: "invalid"}[f]
}

// ErrChanged means that a text or a listing can no longer be given as it was when it was opened.
var ErrChanged = errors.New("what the file showed has expired since it was opened")

// Classify says what a caller is to be told of an error.
func (t *Tree) Classify(err error) Failure {
	switch {
	case errors.Is(err, ErrChanged):
		return Stale
	case errors.Is(err, ErrNotDirectory):
		return Missing
	default:
		return t.options.Classify(err)
	}
}

// Report is Classify for an error that a caller is about to get, and also puts it on record.
// The path starts with a slash, which stands for the top of the tree.
func (t *Tree) Report(path string, err error) Failure {
	failure := t.Classify(err)
	t.options.Record(path, failure, err)
	return failure
}
