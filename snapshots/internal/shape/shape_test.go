package shape

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// columns parses columns, and gives them and their fields some ids, in the order in which they are written.
func columns(text string, ids ...int64) []*schema.Column {
	parsed, err := ddl.ParseColumns(text)
	if err != nil {
		panic(err)
	}
	for path := range schema.All(parsed) {
		path.Column().Id = ids[0]
		ids = ids[1:]
	}
	return parsed
}

func idsOf(all []*schema.Column) (ids []int64) {
	for path := range schema.All(all) {
		ids = append(ids, path.Column().Id)
	}
	return ids
}

func TestLabel(t *testing.T) {
	stored := columns("a INT, b INT, s STRUCT(x INT, y INT)", 1, 2, 3, 4, 5)
	wanted := columns("B INT, s STRUCT(y INT), c INT", 1, 3, 5, 6) // a has become B
	for matching, want := range map[Matching][]int64{ByID: {1, -3, 3, -5, 5}, ByName: {-2, 1, 3, -5, 5}} {
		if got := idsOf(Label(stored, wanted, matching)); !slices.Equal(got, want) {
			t.Errorf("with matching %d the ids are %v, want %v", matching, got, want)
		}
	}
	if got := idsOf(stored); !slices.Equal(got, []int64{1, 2, 3, 4, 5}) {
		t.Errorf("the original's ids have become %v", got)
	}
}

func TestAlwaysFit(t *testing.T) {
	for _, test := range []struct {
		from, to string
		want     bool
	}{
		{from: "a INT", to: "a INT", want: true},
		{from: "a INT", to: "a BIGINT", want: true},
		{from: "a BIGINT", to: "a INT"},
		{from: "a VARCHAR", to: "a INT"},
		{from: "a INT, dropped VARCHAR", to: "a INT", want: true},
		{from: "s STRUCT(x INT)", to: "s STRUCT(x BIGINT)", want: true},
		{from: "s STRUCT(x BIGINT)", to: "s STRUCT(x INT)"},
	} {
		if got := AlwaysFit(columns(test.from, 1, 2), columns(test.to, 1, 2)); got != test.want {
			t.Errorf("%s to %s: %v", test.from, test.to, got)
		}
	}
}

func TestShowsRowsAlike(t *testing.T) {
	a := columns("a INT", 1)
	ab := columns("a INT, b INT", 1, 2)
	xy := columns("s STRUCT(x INT, y INT)", 1, 2, 3)
	for _, test := range []struct {
		what                  string
		before, after, wanted []*schema.Column
		byID, byName          bool
	}{
		{what: "no change", before: a, after: a, wanted: ab, byID: true, byName: true},
		{what: "an unwanted column is dropped", before: ab, after: a, wanted: a, byID: true, byName: true},
		{what: "a wanted column is dropped", before: ab, after: a, wanted: ab},
		{what: "a wanted column is added", before: a, after: ab, wanted: ab, byID: true},
		{what: "it is renamed", before: a, after: columns("z INT", 1), wanted: a, byID: true},
		{what: "it is widened", before: a, after: columns("a BIGINT", 1), wanted: a, byID: true},
		{what: "two swap names", before: ab, after: columns("b INT, a INT", 1, 2), wanted: ab, byID: true},
		{what: "a wanted field is dropped", before: xy, after: columns("s STRUCT(x INT)", 1, 2), wanted: xy},
	} {
		byID := ShowsRowsAlike(test.before, test.after, test.wanted, ByID)
		byName := ShowsRowsAlike(test.before, test.after, test.wanted, ByName)
		if byID != test.byID || byName != test.byName {
			t.Errorf("%s: %v by id and %v by name", test.what, byID, byName)
		}
	}
}

func TestAFingerprintChangesWithWhatChangesTheBytes(t *testing.T) {
	a := columns("a INT", 1)
	withDefault := columns("a INT", 1)
	withDefault[0].InitialDefault = new("7")
	withComment := columns("a INT", 1)
	withComment[0].Comment = "hello"

	seen := map[uint64]string{}
	for what, fingerprint := range map[string]uint64{
		"nothing":        Fingerprint(a, a, false),
		"misfits":        Fingerprint(a, a, true),
		"another source": Fingerprint(columns("a INT", -2), a, false),
		"a name":         Fingerprint(a, columns("b INT", 1), false),
		"a type":         Fingerprint(a, columns("a BIGINT", 1), false),
		"a default":      Fingerprint(a, withDefault, false),
	} {
		if other, isTaken := seen[fingerprint]; isTaken {
			t.Errorf("%s and %s give one fingerprint", what, other)
		}
		seen[fingerprint] = what
	}
	if got := seen[Fingerprint(a, withComment, false)]; got != "nothing" {
		t.Error("a comment changes the fingerprint")
	}
}
