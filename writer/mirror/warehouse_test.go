package mirror_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestAWarehousesSnapshotHasEachTableAsItWasThen(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	opened, unopened := w.delta("wh/opened"), w.delta("wh/sales/unopened")
	opened.Append(1)
	unopened.Append(1)
	r := w.open(w.shelf.URL("wh"))
	r.expect("main/opened/data", 1)

	opened.Append(2)
	pinned := r.link("@head")
	opened.Append(3)
	unopened.Append(3)
	w.delta("wh/later")

	r.expect(pinned+"/main/opened/data", 1, 2)
	r.expect(pinned+"/sales/unopened/data", 1)
	r.fails(pinned+"/main/later/data", fs.ErrNotExist, "as old as")
	r.expect("main/opened/data", 1, 2, 3)
	r.expect("@time/"+snapshots.FormatTime(opened.Times[1])+"/main/opened/data", 1)

	span := strings.ReplaceAll(pinned+".."+r.link("@head"), "@snapshot/", "")
	r.expect("@changes/"+span+"/sales/unopened/inserted", 3)
}

func TestAWarehousesPinnedPathNeverComesToMeanOtherRows(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	w.putRows("wh/folder/a.parquet", 1)
	table := w.delta("wh/t")
	table.Append(1)
	r := w.open(w.shelf.URL("wh"))
	pinned := r.link("@head")
	r.expect(pinned+"/main/folder/data", 1)
	r.expect(pinned+"/main/t/data", 1)

	w.putRows("wh/folder/b.parquet", 2)
	table.Destroy()
	w.delta("wh/t").Append(2)
	r.expect("main/folder/data", 1, 2)
	r.expect("main/t/data", 2)
	r.expect(pinned+"/main/folder/data", 1)
	r.expect(pinned+"/main/t/data", 1)

	var number int64
	assert.Must(fmt.Sscanf(pinned, "@snapshot/%d", &number))
	r.fails(fmt.Sprint("@snapshot/", number-1, "/main/t/data"), snapshots.ErrExpired, "only in the process that gave them out")
	assert.Equal(t, "files.txt holds everywhere", strings.HasPrefix(string(assert.Must(fs.ReadFile(r, "main/t/files.txt"))), "main/t/@version/1/data/"), true)
}

func TestListingAWarehouseOpensNoTableAndABadOneFailsAlone(t *testing.T) {
	w := newWorld(t, rig.BucketShelf)
	w.delta("wh/good").Append(1)
	w.delta("wh/bad").RequireFeature("teleport")
	r := w.open(w.shelf.URL("wh"))

	for _, name := range r.list("main") {
		assert.NoError(t, assert.ErrOf(fs.Stat(r.FS, "main/"+name)))
	}
	reads, _ := rig.Count(w.shelf.Bucket.Take(), `^GET`)
	assert.Equal(t, "reads", reads, 0)

	r.fails("main/bad/data", snapshots.ErrUnreadable, "teleport")
	r.expect("main/good/data", 1)
	assert.Equal(t, "mirrors lost", r.roots.All()[0].Lake().Losses(), 0)
	views := string(assert.Must(fs.ReadFile(r, "@views.sql")))
	assert.Equal(t, "@views.sql leaves it out", strings.Contains(views, `Left out: "main.bad"`) && !strings.Contains(views, "/bad/data"), true)
	assert.Equal(t, "failures", len(r.status().Failed), 1)
	assert.Equal(t, "the status names the cause", strings.Contains(r.status().Failed["main.bad"], "teleport"), true)
}

func TestAWarehousesLogHasAllItsTablesInTheOrderOfTime(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	a, b := w.delta("wh/a"), w.delta("wh/b")
	b.Append(1)
	a.Append(2)
	r := w.open(w.shelf.URL("wh"))

	var lines []string
	err := r.roots.All()[0].Log(t.Context(), nil, 3, func(c snapshots.Commit) error {
		name := c.Changes[0].Name
		lines = append(lines, fmt.Sprint(name, c.Version, r.values(fmt.Sprintf("@snapshot/%d/main/%s/data", c.Snapshot, name))))
		return nil
	})
	assert.NoError(t, err)
	assert.Equal(t, "the log", lines, []string{"b0[]", "b1[1]", "a1[2]"})
}

func TestATableThatRecoversLeavesTheStatus(t *testing.T) {
	const nextCommit = "wh/t/_delta_log/00000000000000000002.json"
	w := newWorld(t, rig.LocalShelf)
	w.delta("wh/t").Append(1)
	r := w.open(w.shelf.URL("wh"))
	r.expect("main/t/data", 1)

	w.shelf.Put(nextCommit, []byte("{damaged\n"))
	r.fails("main/t/data", snapshots.ErrUnreadable, "00002.json")
	assert.Equal(t, "failures", len(r.status().Failed), 1)

	w.shelf.Delete(nextCommit)
	r.expect("main/t/data", 1)
	assert.Equal(t, "failures afterwards", r.status().Failed, map[string]string{})
}
