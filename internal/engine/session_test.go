package engine

import (
	"slices"
	"testing"
)

// inSession runs work on a new engine, which may use only the folder that work is given.
func inSession(t *testing.T, work func(s *Session, dir string)) {
	t.Helper()
	dir := t.TempDir()
	e := New(Options{Dirs: []string{dir}, Memory: 256 << 20})
	defer e.Close()

	must(t, e.With(t.Context(), func(s *Session) error {
		work(s, dir)
		return nil
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantRows checks the only column of a query's rows.
func wantRows(t *testing.T, s *Session, query string, want ...string) {
	t.Helper()
	got, err := s.Strings(query)
	must(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}
