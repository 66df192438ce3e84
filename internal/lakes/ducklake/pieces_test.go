package ducklake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
)

func snapshots(ids ...int64) (versions lakes.Versions) {
	for _, id := range ids {
		versions = append(versions, lakes.Version{ID: id})
	}
	return versions
}

func showPieces(t *testing.T, from origin, versions lakes.Versions) string {
	t.Helper()
	pieces, err := from.pieces(t.Context(), versions, nil)
	if err != nil {
		t.Fatal(err)
	}

	var lines []string
	for _, p := range pieces {
		line := strings.ReplaceAll(fmt.Sprintf("%d-%d %s", p.Begin, p.End, p.Signature), fmt.Sprint(int64(lakes.Open)), "")
		if p.Deleted != nil {
			deletes, _ := p.Deleted(context.Background(), nil)
			line += fmt.Sprint(" less ", deletes.Positions)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Roots store signatures, so these texts must never change.
func TestPiecesAndTheirSignatures(t *testing.T) {
	file := func(arrivals ...int64) origin {
		row := &fileRow{Life: lakes.Life{Begin: 1, End: 9}, id: 7, path: pathPart{text: "a.parquet"}, inlinedDeletes: map[int64][]int64{4: {0}, 6: {2, 3}}}
		return &dataFile{fileRow: row, table: &tableRows{}, arrivals: arrivals}
	}
	inlined := (&Source{}).insertsOf(&tableRows{}, &inlinedTable{name: "inlined", batches: []inlinedBatch{
		{Life: lakes.Life{Begin: 2, End: 4}, rows: 3},
		{Life: lakes.Life{Begin: 2, End: lakes.Open}, rows: 5},
	}})[0]

	every := snapshots(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	for name, c := range map[string]struct {
		from     origin
		versions lakes.Versions
		want     []string
	}{
		"deletes": {file(), every, []string{
			"1-4 file 7 cb8eb0d4/-1/0",
			"4-6 file 7 cb8eb0d4/-1/1 less [0]",
			"6-9 file 7 cb8eb0d4/-1/3 less [0 2 3]",
		}},
		"expired snapshots": {file(), snapshots(3, 7), []string{
			"3-7 file 7 cb8eb0d4/-1/0",
			"7- file 7 cb8eb0d4/-1/3 less [0 2 3]",
		}},
		"a merged file": {file(1, 2, 3), snapshots(1, 2, 3), []string{
			"1-3 file 7 cb8eb0d4/1/0 less []",
			"2-3 file 7 cb8eb0d4/2/0 less []",
			"3- file 7 cb8eb0d4/-1/0",
		}},
		"inlined rows": {inlined, every, []string{
			"2-4 inlined 2/-1/0",
			"4- inlined 2/-1/3",
		}},
	} {
		if got := showPieces(t, c.from, c.versions); got != strings.Join(c.want, "\n") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestAViewIsDividedWhereItsCommentChanges(t *testing.T) {
	m := &metadata{comments: map[int64][]commentRow{5: {
		{Life: lakes.Life{Begin: 0, End: 3}, text: "first"},
		{Life: lakes.Life{Begin: 4, End: lakes.Open}, text: "second"},
	}}}
	var got []string
	for _, v := range m.outlineView(viewRow{Life: lakes.Life{Begin: 2, End: 6}, id: 5}) {
		got = append(got, fmt.Sprintf("%d-%d %s", v.Begin, v.End, v.Comment))
	}
	if !slices.Equal(got, []string{"2-3 first", "3-4 ", "4-6 second"}) {
		t.Errorf("got %q", got)
	}
}

func TestJoinPath(t *testing.T) {
	relative := func(text string) pathPart { return pathPart{text: text, relative: true} }
	for want, parts := range map[string][]pathPart{
		"/home/data/main/t/a":  {{text: "data/"}, relative("main"), relative("t/"), relative("a")},
		"/elsewhere/a":         {{text: "/data"}, {text: "file:///elsewhere"}, relative("a")},
		"s3://bucket/a":        {{text: "s3a://bucket/"}, relative("a")},
		"azblob://container/a": {{text: "/data"}, {text: "az://container/a"}},
	} {
		if got := joinPath("/home", parts...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
