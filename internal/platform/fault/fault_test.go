package fault

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"testing"
)

func TestKindsAndWhatTheyMatch(t *testing.T) {
	targets := []error{ErrUsage, ErrInvalid, ErrNotFound, ErrConflict, ErrFenced, ErrUnknown, fs.ErrNotExist, io.EOF}
	for _, c := range []struct {
		name    string
		err     error
		kind    Kind
		matches []error
	}{
		{name: "no kind", err: errors.New("x"), kind: Failed},
		{name: "failed", err: Failed.Errorf("x"), kind: Failed},
		{name: "usage", err: Usage.Errorf("x"), kind: Usage, matches: []error{ErrUsage}},
		{name: "invalid", err: Invalid.Errorf("x"), kind: Invalid, matches: []error{ErrInvalid}},
		{name: "not found", err: NotFound.Errorf("x"), kind: NotFound, matches: []error{ErrNotFound, fs.ErrNotExist}},
		{name: "conflict", err: Conflict.Errorf("x"), kind: Conflict, matches: []error{ErrConflict}},
		{name: "fenced", err: Fenced.Errorf("x"), kind: Fenced, matches: []error{ErrFenced}},
		{name: "unknown", err: Unknown.Errorf("x"), kind: Unknown, matches: []error{ErrUnknown}},
		{name: "wrapped", err: fmt.Errorf("in: %w", Conflict.Errorf("x")), kind: Conflict, matches: []error{ErrConflict}},
		{name: "with a cause", err: Invalid.Errorf("%w", io.EOF), kind: Invalid, matches: []error{ErrInvalid, io.EOF}},
		{name: "two kinds", err: Unknown.Errorf("%w", Fenced.Errorf("x")), kind: Unknown, matches: []error{ErrUnknown, ErrFenced}},
		{name: "a quoted cause", err: Invalid.Errorf("%v", NotFound.Errorf("x")), kind: Invalid, matches: []error{ErrInvalid}},
		{name: "a missing local file has no kind", err: fs.ErrNotExist, kind: Failed, matches: []error{fs.ErrNotExist}},
	} {
		if got := KindOf(c.err); got != c.kind || !c.kind.Is(c.err) {
			t.Errorf("%s: the kind is %d, want %d", c.name, got, c.kind)
		}
		for _, target := range targets {
			if got, want := errors.Is(c.err, target), slices.Contains(c.matches, target); got != want {
				t.Errorf("%s: errors.Is(%q) is %v", c.name, target, got)
			}
		}
	}
}

func TestNilHasNoKind(t *testing.T) {
	if Failed.Is(nil) {
		t.Error("nil is of kind Failed")
	}
}
