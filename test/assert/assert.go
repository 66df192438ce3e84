// Package assert has the few checks that the tests of all packages make. It imports nothing of rlfs's.
package assert

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

// NoError ends the test if there is an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a value that a test cannot go on without.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ErrOf returns the error of a call that should fail.
func ErrOf[T any](_ T, err error) error { return err }

// Equal checks that two values are deeply equal.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Fails checks that there is an error, and that it has some words.
func Fails(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

// FailsAs checks that an error matches a sentinel, and has some words.
func FailsAs(t testing.TB, err, sentinel error, words string) {
	t.Helper()
	if !errors.Is(err, sentinel) {
		t.Errorf("got %v, want it to match %q", err, sentinel)
	}
	Fails(t, err, words)
}
