package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"syscall"
	"testing"
)

func equal[V comparable](t testing.TB, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.2000v, want %.2000v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func matches(t testing.TB, what, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%s: got %.2000q, want a match for %q", what, got, pattern)
	}
}

func failsWith(t testing.TB, what string, err error, want syscall.Errno) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func errorOf[V any](_ V, err error) error { return err }

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}
