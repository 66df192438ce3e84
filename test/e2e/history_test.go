package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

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
	equal(h, "the forms that the files' columns have", h.duck.Text(`SELECT count(DISTINCT form) FROM (
		SELECT list((name, CASE WHEN precision IS NULL THEN type END, precision, scale, num_children) ORDER BY column_id) FILTER (column_id > 0) AS form
		FROM parquet_schema(%s) GROUP BY file_name)`, rig.Quote(dir+"/*.parquet")), "1")
	checkMidpoints(h.T, h.duck, dir)
}

// checkMidpoints applies the rule by which Spark gives a row group to a task, and otherwise silently to none.
func checkMidpoints(t *testing.T, duck *rig.Duck, dir string) {
	t.Helper()
	equal(t, "row groups that Spark would skip", duck.Text(`
		SELECT file_name, row_group_id FROM parquet_metadata(%[1]s) JOIN (SELECT filename AS file_name, size FROM read_blob(%[1]s)) USING (file_name)
		GROUP BY file_name, row_group_id, size
		HAVING arg_min(least(nullif(dictionary_page_offset, 0), data_page_offset), column_id) + greatest(sum(total_compressed_size), max(row_group_compressed_bytes)) // 2 >= size`,
		rig.Quote(dir+"/*.parquet")), "")
}

func (h *history) checkPartitions(mount *rig.Mount) {
	keys := h.duck.Text("SELECT len(partitioning) FROM read_json(%s)", rig.Quote(mount.Path("main/t/table.json")))
	if _, err := os.ReadDir(mount.Path("main/t/@partitions")); keys == "0" || err != nil && strings.Contains(mount.Status().LastError.Message, "rlfs compact") {
		return
	}
	source := mount.Parquet("main/t/@partitions/**")
	var folders, wrong []string
	for _, c := range h.describe(source)[len(h.describe("t")):] {
		want := map[string]string{"part_key": "part", "ts_year": "year(ts)", "ts_month": "strftime(ts, '%Y-%m')", "ts_day": "ts::DATE"}[c.name]
		folders, wrong = append(folders, c.name), append(wrong, c.name+"::VARCHAR IS DISTINCT FROM "+cmp.Or(want, c.name)+"::VARCHAR")
	}
	if h.duck.Text("SELECT count(*) FROM t") != "0" {
		equal(h, "rows in another partition's folder", h.duck.Text("SELECT count(*) FROM %s WHERE %s", source, strings.Join(wrong, " OR ")), "0")
		h.duck.Same("(SELECT * EXCLUDE ("+strings.Join(folders, ", ")+") FROM "+source+")", "t")
	}
}

func (h *history) checkPrune(mount *rig.Mount) {
	c := pick(h, append(h.loose(), column{"id", "BIGINT"}, column{"ts", "TIMESTAMP"})...)
	ends := strings.Split(h.duck.Text("SELECT v FROM (SELECT %s AS v FROM t WHERE v IS NOT NULL ORDER BY hash(id, %d), v LIMIT 2) ORDER BY v", c.name, h.head), "\n")
	if len(ends) < 2 || c.kind == "INTEGER[]" {
		return
	}
	matching := fmt.Sprintf(" WHERE %s BETWEEN %s AND %s)", c.name, rig.Quote(ends[0]), rig.Quote(ends[1]))
	h.duck.Same("(FROM "+mount.Parquet("main/t/@prune", c.name, ends[0]+".."+ends[1])+matching, "(FROM t"+matching)
}

func TestReplicasFollowRandomHistories(t *testing.T) {
	eachHistory(t, 1001, 2, func(h *history) {
		const digest = "SELECT count(*), coalesce(sum(hash(t::VARCHAR)), 0)::VARCHAR FROM t"
		start := func() *rig.Server { return h.m.Serve("lake", "--cache-dir", "cache", "--reindex-floor", "500") }
		server, outcomes := start(), map[string]int{}
		for range 30 {
			for range pick(h, 1, 1, 3) {
				h.step()
			}
			files := must(filepath.Glob(h.m.Path("cache/replicas/*/*")))
			switch fate := h.random.IntN(12); {
			case fate < 2: // likely in mid-sync
				time.AfterFunc(time.Duration(h.random.IntN(40_000))*time.Microsecond, func() { server.Signal(syscall.SIGKILL) })
				_, _ = server.Try(digest)
				server.Wait()
				server = start()
			case fate == 2 && len(files) > 0:
				rig.Check(h, os.Remove(pick(h, files...)))
			case fate == 3 && len(files) > 0:
				server.Stop()
				data := must(os.ReadFile(files[0]))
				for at := h.random.IntN(50_000); at < len(data); at += 50_000 {
					data[at] ^= 1
				}
				rig.Check(h, os.WriteFile(files[0], data, 0o600))
				server = start()
			}
			answer := server.Ask(digest)
			outcomes[answer.Tables[0].Cache]++
			if want := h.duck.Text(digest); rig.Rows(answer) != want {
				h.Fatalf("at snapshot %d the replica has %s, not %s, after %v", h.head, rig.Rows(answer), want, answer.Tables[0])
			}
			id := cmp.Or(h.duck.Text("SELECT id FROM t ORDER BY hash(id, %d) LIMIT 1", h.head), "0")
			equal(h, "a lookup", rig.Rows(server.Ask(digest+" WHERE id = "+id)), h.duck.Text("%s WHERE id = %s", digest, id))
		}
		if outcomes["hit"] < 10 {
			h.Errorf("too few syncs were incremental: %v", outcomes)
		}
	})
}
