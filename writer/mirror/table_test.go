package mirror_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAnOldVersionIsTakenInOnlyWhenItIsAskedFor(t *testing.T) {
	w := newWorld(t, rig.BucketShelf)
	table := w.delta("t")
	table.Append(1)
	table.Overwrite(2)
	table.Overwrite(3)

	r := w.open(table.URL())
	assert.Equal(t, "the versions", r.list("main/t/@version"), []string{"0", "1", "2", "3"})
	assert.Equal(t, "mirrors before any file is wanted", len(w.mirrors()), 0)

	r.expect("main/t/data", 3)
	reads, _ := rig.Count(w.shelf.Bucket.Take(), `^GET .*\.parquet`)
	assert.Equal(t, "requests for the one small file", reads, 1)

	r.expect("main/t/@version/1/data", 1)
	r.expect("@snapshot/2/main/t/data", 2)
	r.expect("main/t/@snapshot/1/data", 1)
	r.expect("@time/"+snapshots.FormatTime(table.Times[2])+"/main/t/data", 2)
	r.fails("main/t/@version/4/data", fs.ErrNotExist, "4")
	assert.Equal(t, "mirrors: the head's, and one for versions 1 and 2", len(w.mirrors()), 2)

	writes, _ := rig.Count(w.shelf.Bucket.Take(), `^(PUT|POST|DELETE)`)
	assert.Equal(t, "writes", writes, 0)
}

func TestANewProcessReadsNoFileThatTheCacheHas(t *testing.T) {
	w := newWorld(t, rig.BucketShelf)
	table := w.delta("t")
	table.Append(1)
	table.Append(2)
	first := w.open(table.URL())
	first.expect("main/t/data", 1, 2)
	first.roots.Close()

	table.Append(3)
	w.shelf.Bucket.Take()
	w.open(table.URL()).expect("main/t/data", 1, 2, 3)

	reads, _ := rig.Count(w.shelf.Bucket.Take(), `^GET .*\.parquet`)
	assert.Equal(t, "requests for files: the new one, and a byte of an old one", reads, 2)
	assert.Equal(t, "mirrors", len(w.mirrors()), 1)
}

func TestAFileThatWasListedCanBeReadAfterLaterCommits(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	r := w.open(table.URL())
	listed := r.list("main/t/data")[0]

	table.Overwrite(2)
	r.expect("main/t/data", 2)
	assert.NoError(t, assert.ErrOf(fs.ReadFile(r, "main/t/data/"+listed)))
	assert.FailsAs(t, assert.ErrOf(fs.ReadFile(r, "main/t/@version/2/data/"+listed)), fs.ErrNotExist, listed)
}

func TestAVacuumedVersionFailsAndTheHeadGoesOnPastIt(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	r := w.open(table.URL())
	r.expect("main/t/data", 1)

	table.Overwrite(2)
	table.Overwrite(3)
	table.Vacuum()
	r.expect("main/t/data", 3)
	assert.Equal(t, "mirrors", len(w.mirrors()), 1)

	r.fails("main/t/@version/2/data", snapshots.ErrUnreadable, "is missing")
	r.fails("@changes/1..3/main/t/inserted", snapshots.ErrUnreadable, "is missing")
	assert.Equal(t, "the status names it", strings.Contains(r.status().Failed["main.t at version 2"], "is missing"), true)
}

func TestAReplacedTableIsNeverTakenForTheOldOne(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	old := w.delta("t")
	old.Append(1)
	old.Append(2)
	running := w.open(old.URL())
	running.expect("main/t/@version/1/data", 1)
	running.expect("main/t/data", 1, 2)

	old.Destroy()
	running.fails("main/t/data", fs.ErrNotExist, "")
	replacement := w.delta("t")
	for n := 7; n <= 9; n++ {
		replacement.Append(n)
	}

	for _, r := range []*reader{running, w.open(replacement.URL())} {
		r.expect("main/t/data", 7, 8, 9)
		r.expect("main/t/@version/1/data", 7)
		r.expect("@snapshot/2/main/t/data", 7, 8)
		r.expect("@changes/1..3/main/t/inserted", 8, 9)
	}
}

func TestTheFilesThatATableLeavesBehindAreNotShownAsAFolder(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("wh/t")
	table.Append(1)
	table.Overwrite(2)
	readers := []*reader{w.open(table.URL()), w.open(w.shelf.URL("wh"))}
	for _, r := range readers {
		r.expect("main/t/data", 2)
	}

	assert.NoError(t, os.RemoveAll(table.URL()+"/_delta_log"))
	for _, r := range readers {
		assert.Fails(t, assert.ErrOf(r.tryValues("main/t/data")), "has lost its table's metadata")
	}

	w.delta("wh/t").Append(3)
	for _, r := range readers {
		r.expect("main/t/data", 3)
	}
}

func TestAFolderThatBecomesATableIsFollowedOn(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	w.putRows("t/a.parquet", 1)
	r := w.open(w.shelf.URL("t"))
	r.expect("main/t/data", 1)

	w.delta("t").Append(2)
	r.expect("main/t/data", 2)
}

func TestOldVersionsOutliveAHeadThatCannotBeRead(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	table.RequireFeature("teleport")

	r := w.open(table.URL())
	assert.FailsAs(t, r.roots.Prepare(t.Context()), snapshots.ErrUnreadable, "teleport")
	r.expect("main/t/@version/1/data", 1)
}

func TestAFolderKeepsItsNumbersWhileTheCacheHasThem(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	w.putRows("f/a.parquet", 1)
	first := w.open(w.shelf.URL("f"))
	before := first.link("@head")
	first.expect(before+"/main/f/data", 1)

	w.putRows("f/b.parquet", 2)
	after := first.link("@head")
	first.expect(after+"/main/f/data", 1, 2)

	second := w.open(w.shelf.URL("f"))
	assert.Equal(t, "the head in another process", second.link("@head"), after)
	second.expect(before+"/main/f/data", 1)
	second.expect("@changes/"+strings.TrimPrefix(after, "@snapshot/")+"/main/f/inserted", 2)

	w.open(w.shelf.URL("f"), w.ownCache).fails(before+"/main/f/data", snapshots.ErrExpired, "keeps no history")
}

func TestAFoldersChangesStartWhereTheyAreAskedToOrFail(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	w.putRows("f/0.parquet", 0)
	r := w.open(w.shelf.URL("f"))
	r.expect("main/f/data", 0)

	// Each of these listings is seen, but none is read.
	heads := []string{""}
	for n := 1; n <= 8; n++ {
		w.putRows(fmt.Sprintf("f/%d.parquet", n), n)
		heads = append(heads, strings.TrimPrefix(r.link("@head"), "@snapshot/"))
	}

	r.expect("@changes/"+heads[7]+".."+heads[8]+"/main/f/inserted", 8)
	r.fails("@changes/"+heads[1]+".."+heads[8]+"/main/f/inserted", snapshots.ErrExpired, "keeps no history")
}

// Whatever was read before, and in whichever order, a version has the same rows under the same names.
func TestRandomReadsOfRandomHistories(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { readAtRandom(newWorld(t, rig.LocalShelf), rand.New(rand.NewPCG(seed, 0))) })
	}
}

func readAtRandom(w *world, random *rand.Rand) {
	table := w.delta("t")
	table.Append(0)
	rows := [][]int{nil, {0}}
	sharing := []*reader{w.open(table.URL()), w.open(table.URL())}
	alone := w.open(table.URL(), w.ownCache)

	for step := 1; step <= 30; step++ {
		r := sharing[random.IntN(len(sharing))]
		version := random.IntN(table.Version + 1)
		switch random.IntN(6) {
		case 0:
			table.Append(step)
		case 1:
			table.Overwrite(step)
		case 2:
			table.Optimize()
		case 3:
			r.expect("main/t/data", table.Values()...)
		case 4:
			folder := fmt.Sprintf("main/t/@version/%d/data", version)
			r.expect(folder, rows[version]...)
			assert.Equal(w, "the names in another mirror", alone.list(folder), r.list(folder))
		case 5:
			feed := fmt.Sprintf("@changes/%d..%d/main/t/", version, table.Version)
			gained := slices.Sorted(slices.Values(slices.Concat(rows[version], r.values(feed+"inserted"))))
			lost := slices.Sorted(slices.Values(slices.Concat(table.Values(), r.values(feed+"deleted"))))
			assert.Equal(w, "the start and what came, against the end and what went", gained, lost)
			assert.Equal(w, "the feed in another mirror", alone.list(feed+"inserted"), r.list(feed+"inserted"))
		}
		rows = append(rows[:table.Version], table.Values())
	}
}
