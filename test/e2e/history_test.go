package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// eachHistory runs a test for each seed. RLFS_SEEDS sets how many.
func eachHistory(t *testing.T, first uint64, usual int, test func(*history)) {
	t.Parallel()
	for seed := range uint64(scale("RLFS_SEEDS", usual)) {
		t.Run(fmt.Sprint(first+seed), func(t *testing.T) { test(newHistory(t, first+seed)) })
	}
}

func TestRandomHistoriesAgreeWithDuckDB(t *testing.T) {
	eachHistory(t, 1, 3, func(h *history) {
		mount := h.m.Mount("lake")
		for range 25 {
			h.step()
			h.checkData(mount, h.head)
			h.checkChanges(mount)
			h.checkPartitions(mount)
			h.checkPrune(mount)
			h.checkRows(mount)
			h.checkDiff()
		}

		h.m.Run("gc", "lake", "--grace", "0")
		mount = h.m.Mount("lake")
		for _, n := range h.snapshots {
			h.duck.Same(mount.Parquet("@snapshot", n, "main/t/data"), fmt.Sprint("s", n))
		}

		h.w.Apply(`{"expire": {"keep_last": 1}}`)
		h.m.Run("gc", "lake", "--grace", "0")
		h.checkData(h.m.Mount("lake"), h.head)
		h.m.Run("verify", "lake", "--data")
	})
}

func (h *history) checkData(mount *rig.Mount, n int64) {
	dir := mount.Path("@snapshot", n, "main/t/data")
	h.duck.Same(rig.Parquet(dir+"/*.parquet"), fmt.Sprint("s", n))
	h.checkForms(dir)
}

func (h *history) checkForms(dir string) {
	forms := h.duck.Text(`SELECT count(DISTINCT form) FROM (
		SELECT list((name, CASE WHEN precision IS NULL THEN type END, precision, scale, num_children) ORDER BY column_id) FILTER (column_id > 0) AS form
		FROM parquet_schema(%s) GROUP BY file_name)`, rig.Quote(dir+"/*.parquet"))
	equal(h, "the forms that the files' columns have", forms, "1")

	checkMidpoints(h.T, h.duck, dir)
}

// checkMidpoints applies the rule by which Spark gives a row group to a task, and otherwise silently to none.
func checkMidpoints(t *testing.T, duck *rig.Duck, dir string) {
	t.Helper()
	skipped := duck.Text(`
		SELECT file_name, row_group_id FROM parquet_metadata(%[1]s) JOIN (SELECT filename AS file_name, size FROM read_blob(%[1]s)) USING (file_name)
		GROUP BY file_name, row_group_id, size
		HAVING arg_min(least(nullif(dictionary_page_offset, 0), data_page_offset), column_id) + greatest(sum(total_compressed_size), max(row_group_compressed_bytes)) // 2 >= size`,
		rig.Quote(dir+"/*.parquet"))
	equal(t, "row groups that Spark would skip", skipped, "")
}

// folderValues has, for the levels of folders that can be checked, SQL for the value that a row belongs under.
var folderValues = map[string]string{
	"part_key": "part",
	"ts_year":  "year(ts)",
	"ts_month": "strftime(ts, '%Y-%m')",
	"ts_day":   "ts::DATE",
}

func (h *history) checkPartitions(mount *rig.Mount) {
	keys := h.duck.Text("SELECT len(partitioning) FROM read_json(%s)", rig.Quote(mount.Path("main/t/table.json")))
	_, err := os.ReadDir(mount.Path("main/t/@partitions"))
	if keys == "0" {
		return
	}
	needsCompaction := err != nil && strings.Contains(mount.Status().LastError.Message, "rlfs compact")
	if needsCompaction {
		return
	}

	// DuckDB adds a column for each level of folders, after the table's own.
	source := mount.Parquet("main/t/@partitions/**")
	var folders, wrong []string
	for _, c := range h.describe(source)[len(h.describe("t")):] {
		want := cmp.Or(folderValues[c.name], c.name)
		folders = append(folders, c.name)
		wrong = append(wrong, c.name+"::VARCHAR IS DISTINCT FROM "+want+"::VARCHAR")
	}

	if h.duck.Text("SELECT count(*) FROM t") == "0" {
		return
	}
	misplaced := h.duck.Text("SELECT count(*) FROM %s WHERE %s", source, strings.Join(wrong, " OR "))
	equal(h, "rows in another partition's folder", misplaced, "0")
	h.duck.Same("(SELECT * EXCLUDE ("+strings.Join(folders, ", ")+") FROM "+source+")", "t")
}

func (h *history) checkPrune(mount *rig.Mount) {
	c := pick(h, append(h.loose(), column{"id", "BIGINT"}, column{"ts", "TIMESTAMP"})...)
	twoValues := h.duck.Text("SELECT v FROM (SELECT %s AS v FROM t WHERE v IS NOT NULL ORDER BY hash(id, %d), v LIMIT 2) ORDER BY v", c.name, h.head)
	ends := strings.Split(twoValues, "\n")
	if len(ends) < 2 || c.kind == "INTEGER[]" {
		return
	}

	matching := fmt.Sprintf(" WHERE %s BETWEEN %s AND %s)", c.name, rig.Quote(ends[0]), rig.Quote(ends[1]))
	h.duck.Same("(FROM "+mount.Parquet("main/t/@prune", c.name, ends[0]+".."+ends[1])+matching, "(FROM t"+matching)
}
