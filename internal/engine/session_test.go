package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// inSession runs work on a new engine, which may use only the folder that work is given.
func inSession(t *testing.T, work func(s *Session, dir string)) {
	t.Helper()
	dir := t.TempDir()
	e := New(Options{Dirs: []string{dir}, Memory: 256 << 20})
	defer e.Close()

	assert.NoError(t, e.With(t.Context(), func(s *Session) error {
		work(s, dir)
		return nil
	}))
}

// wantRows checks the only column of a query's rows.
func wantRows(t *testing.T, s *Session, query string, want ...string) {
	t.Helper()
	got, err := s.Strings(query)
	assert.NoError(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// columnsOf reads columns as CREATE TABLE has them, and numbers them from 1.
func columnsOf(t *testing.T, text string) []*schema.Column {
	t.Helper()
	columns, err := ddl.ParseColumns(text)
	assert.NoError(t, err)
	return schema.NewDefinition(columns).Columns
}

// wantRefusal checks that an error blames the input, in certain words.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if !fault.Invalid.Is(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

// wantValue checks an expression's value as text. A want that starts with "!" is words of its refusal.
func wantValue(t *testing.T, s *Session, expression, from, want string) {
	t.Helper()
	var got string
	err := s.Row("SELECT coalesce(("+expression+")::VARCHAR, 'NULL') FROM (SELECT "+from+" AS v)", &got)
	if words, ok := strings.CutPrefix(want, "!"); ok {
		wantRefusal(t, err, words)
		return
	}
	if err != nil || got != want {
		t.Errorf("%s gave %q and %v, want %q", from, got, err, want)
	}
}

func TestErrorsAreCutDownToTheirCause(t *testing.T) {
	for _, c := range []struct {
		name, message, want string
		kind                fault.Kind
		invalidates         bool
	}{
		{name: "our SQL is left out", message: "Binder Error: no\n  such column\n\nLINE 1: SELECT", want: "Binder Error: no such column", kind: fault.Invalid},
		{name: "our own message stands alone", message: "Invalid Input Error: rlfs: row 3:  bad", want: "row 3:  bad", kind: fault.Invalid},
		{name: "the disk is not the user's fault", message: "IO Error: full", want: "IO Error: full"},
		{name: "an internal error", message: "INTERNAL Error: oops\n\nStack Trace:\n1", want: "INTERNAL Error: oops", invalidates: true},
		{name: "another's failure", message: "FATAL Error: database has been invalidated", want: ErrRestarted.Error(), invalidates: true},
		{
			name:    "memory",
			message: "Out of Memory Error: no room\n\nPossible solutions: many",
			want:    "DuckDB ran out of memory (Out of Memory Error: no room); give it more, with ‹memory›",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &Session{ctx: t.Context(), memorySetting: "‹memory›"}
			err := s.explain(errors.New(c.message))
			if err.Error() != c.want || fault.KindOf(err) != c.kind || s.Invalidated() != c.invalidates {
				t.Errorf("got %q, of kind %d; invalidated: %t", err, fault.KindOf(err), s.Invalidated())
			}
		})
	}
}

func TestInReturnsToTheDefaultDatabase(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		failure := errors.New("the work failed")
		err := s.In("my lake", func() error {
			wantRows(t, s, "SELECT current_database()", "my lake")
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
		wantRows(t, s, "SELECT current_database()", DefaultDatabase)
	})
}

func TestEachRowGivesTextOrStrictJSON(t *testing.T) {
	const query = "SELECT ['nan'::DOUBLE, '-inf', range] AS a, 'NaN' AS b, NULL AS c FROM range(3)"
	for _, c := range []struct {
		asJSON bool
		limit  int64
		want   []string
	}{
		{limit: 1, want: []string{"[nan, -inf, 0.0] NaN"}},
		{limit: 0},
		{asJSON: true, limit: -1, want: []string{`["NaN","-Infinity",0.0] "NaN"`, `["NaN","-Infinity",1.0] "NaN"`, `["NaN","-Infinity",2.0] "NaN"`}},
	} {
		inSession(t, func(s *Session, _ string) {
			var got []string
			assert.NoError(t, s.EachRow(query, nil, assert.Must(s.Describe(query)), c.asJSON, c.limit, func(values []*string) error {
				if values[2] != nil {
					t.Errorf("NULL came as %q", *values[2])
				}
				got = append(got, *values[0]+" "+*values[1])
				return nil
			}))
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
