package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

func TestRandomHistoriesOnBranchesAgreeWithDuckDB(t *testing.T) {
	eachHistory(t, 401, 3, func(h *history) {
		mount := h.m.Mount("lake")
		clones := map[string]int64{}
		for range 6 {
			h.step()
			h.cloneInto(clones)
			h.stageAndMerge()
			h.checkData(mount, h.head)
			h.checkChanges(mount)
		}

		// The main line lets go of everything, and gc must spare what a branch and the clones need.
		h.stage()
		h.w.Apply(`{"drop": {"table": "t"}}`, `{"expire": {"keep_last": 1}}`)
		h.m.Run("gc", "lake", "--grace", "0")
		mount = h.m.Mount("lake")
		h.duck.Same(mount.Parquet("@branch/b/main/t/data"), "staged")
		for name, n := range clones {
			h.duck.Same(mount.Parquet("clones", name, "data"), fmt.Sprint("s", n))
		}
		h.m.Run("verify", "lake", "--data")

		h.w.Apply(`{"branch": {"name": "b", "delete": true}}`)
		for _, table := range must(filepath.Glob(mount.Path("[ac]*/*"))) { // the attic, and the clones
			h.m.Run("drop", "lake", filepath.Base(filepath.Dir(table))+"."+filepath.Base(table))
		}
		h.w.Apply(`{"expire": {"keep_last": 1}}`)
		h.m.Run("gc", "lake", "--grace", "0")
		equal(h, "the objects that are left", len(must(filepath.Glob(h.m.Path("lake/data/*")))), 0)
	})
}

// cloneInto clones t as it was at some snapshot since it was made.
func (h *history) cloneInto(clones map[string]int64) {
	table := h.tables[h.head]
	n := pick(h, slices.DeleteFunc(slices.Clone(h.snapshots), func(n int64) bool { return h.tables[n] != table })...)
	name := h.newName()
	h.commit(table, fmt.Sprintf(`{"clone": {"table": "t", "new_name": "clones.%s", "snapshot": %d}}`, name, n))
	clones[name] = n
}

// stagedModel is what the model was at the head of the branch b. Its rows are in the table staged.
type stagedModel struct {
	ddl                    string
	isAnother, hasReshaped bool
	inAttic                map[int64]bool
}

// stage makes some changes on the new branch b, and then takes the model back to the main line.
func (h *history) stage() stagedModel {
	main := *h
	main.tables = maps.Clone(h.tables)
	main.inAttic = maps.Clone(h.inAttic)
	h.w.Apply(`{"branch": {"name": "b"}}`)
	h.branch = "b"

	mount := h.m.Mount("lake", "--branch", "b")
	for range pick(h, 1, 2, 5) {
		h.step()
		h.checkData(mount, h.head)
		h.checkChanges(mount)
	}
	mount.Stop()

	h.duck.Exec("CREATE OR REPLACE TABLE staged AS FROM t")
	model := stagedModel{
		ddl:         h.duck.Text("FROM ddl%d", h.head),
		isAnother:   h.tables[h.head] != main.tables[main.head],
		hasReshaped: h.reshaped > main.head,
		inAttic:     h.inAttic,
	}
	main.names = h.names
	*h = main
	h.duck.Exec("%s", h.restoreSQL(h.head))
	return model
}

// stageAndMerge publishes a branch after the main line has done nothing, compacted or appended. Only the last may conflict.
func (h *history) stageAndMerge() {
	model := h.stage()
	base := h.head
	table := h.tables[base]

	hasAppended := false
	switch h.random.IntN(3) {
	case 0:
		if h.w.Apply(`{"compact": {"table": "t", "sort_by": "id"}}`) > base {
			h.head++
			h.record(table)
		}
	case 1:
		h.commitGap(fmt.Sprintf(`{"append": {"table": "t", %s}}`, h.input()))
		h.duck.Exec(insertInput)
		h.record(table)
		hasAppended = true
	}
	h.m.Run("gc", "lake", "--grace", "0")
	h.rowsChanged = true

	response, err := h.send(`{"publish": {"branch": "b"}}`)
	if hasAppended && client.IsConflict(err) {
		h.w.Apply(`{"branch": {"name": "b", "delete": true}}`)
		return
	}
	rig.Check(h, err)
	if !response.Committed {
		h.duck.Same("staged", fmt.Sprint("s", base))
		return
	}

	h.duck.Exec("DROP TABLE t; %s INSERT INTO t FROM staged", model.ddl)
	if hasAppended {
		equal(h, "the rows that a merged branch deleted", h.duck.Text("SELECT count(*) FROM (FROM s%d EXCEPT ALL FROM t)", base), "0")
		h.duck.Exec(insertInput)
	}
	h.head = response.Snapshot
	h.inAttic = model.inAttic
	if model.isAnother {
		table = h.newTable()
	}
	if model.hasReshaped {
		h.reshaped = h.head
	}
	h.record(table)
}
