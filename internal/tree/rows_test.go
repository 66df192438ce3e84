package tree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func TestRowsAreShownAtAnySnapshot(t *testing.T) {
	lake := shop(t)
	r := read(t, lake)

	assert.Equal(t, "the head", r.text("main/orders/@rows/20.txt"), r.text("@head/main/orders/@rows/20.txt"))
	assert.Equal(t, "a tag", r.text("@tag/v1/main/orders/@rows/20.txt"), "id  city\n--  ----\n 1  Lima\n 2  Lima\n")
	assert.Equal(t, "a range", r.text("main/orders/@snapshot/3/@rows/2..3.csv"), "id,city\n2,Lima\n3,Osaka\n")
	assert.Equal(t, "no rows", r.text("@snapshot/1/main/orders/@rows/20.csv"), "id,city\n")
	assert.Equal(t, "the listing", r.list("main/orders/@rows"), "")

	assert.Equal(t, "before a commit", r.text("main/orders/@rows/3..3.jsonl"), "")
	lake.Apply(rig.AppendText("orders", "id\n9\n"))
	assert.Equal(t, "after it", r.text("main/orders/@rows/3..3.jsonl"), `{"id":9,"city":"none"}`+"\n")
}

func TestAMistypedRangeOfRowsIsExplained(t *testing.T) {
	r := read(t, shop(t))

	for name, want := range map[string]string{
		"20":       "N.txt for the first N rows",
		"20.json":  "also as .csv and .jsonl",
		"0..5.txt": "they count from 1",
		"5..4.txt": "the first comes before the last",
	} {
		assert.Fails(t, assert.ErrOf(r.Stat("main/orders/@rows/"+name)), want)
	}
}

func TestAUnionsRowsComeInTheOrderOfItsFilesNames(t *testing.T) {
	a := newLake(t, `{"create": {"table": "t", "columns": "id INT"}}`)
	b := newLake(t, `{"create": {"table": "t", "columns": "id INT"}}`)
	for id := range 4 {
		a.Apply(rig.AppendText("t", fmt.Sprint("id\n", id)))
		b.Apply(rig.AppendText("t", fmt.Sprint("id\n", 10+id)))
	}
	r := newReader(t, testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, "a="+a.Root, "b="+b.Root), Options{})

	firstIDs := map[string]string{}
	for line := range strings.SplitSeq(r.fields("main/t/files.jsonl", "name", "stats"), "; ") {
		name, stats, _ := strings.Cut(line, " map[id:map[max:")
		firstIDs[name], _, _ = strings.Cut(stats, " ")
	}
	want := "id\n"
	for _, name := range r.names("main/t/data") {
		want += firstIDs[name] + "\n"
	}
	assert.Equal(t, "the rows", r.text("main/t/@rows/20.csv"), want)
}

func TestAGlanceAtRowsWaitsForNoLongRange(t *testing.T) {
	r := read(t, shop(t))
	assert.NoError(t, r.tree.excerpts.longTurn.Lock(ctx))

	assert.Equal(t, "the first row", r.text("@tag/v1/main/orders/@rows/1.csv"), "id,city\n1,Lima\n")
}
