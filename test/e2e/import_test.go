package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// moreSnapshots does to the sample "compacted" what none of the samples does together: inlined
// deletes in a merged file, then a rename, then a widening.
const moreSnapshots = `
	INSERT INTO ducklake_snapshot SELECT range, now(), greatest(1, range - 11), 2, 99 FROM range(12, 15);
	INSERT INTO ducklake_snapshot_changes SELECT range, 'altered_table:1', 'ana', 'Change ' || range, NULL FROM range(12, 15);
	INSERT INTO ducklake_schema_versions VALUES (13, 2, 1), (14, 3, 1);
	INSERT INTO ducklake_data_file SELECT * REPLACE (98 AS data_file_id, 12 AS begin_snapshot, NULL AS end_snapshot) FROM ducklake_data_file WHERE data_file_id = 5;
	CREATE TABLE IF NOT EXISTS ducklake_inlined_delete_1 (file_id BIGINT, row_id BIGINT, begin_snapshot BIGINT);
	INSERT INTO ducklake_inlined_delete_1 VALUES (98, 0, 12), (98, 499, 14);
	INSERT INTO ducklake_column SELECT * REPLACE (13 AS begin_snapshot, 14 AS end_snapshot, 'key' AS column_name) FROM ducklake_column WHERE column_name = 'id';
	INSERT INTO ducklake_column SELECT * REPLACE (14 AS begin_snapshot, 'key' AS column_name, 'int64' AS column_type) FROM ducklake_column WHERE column_name = 'id';
	UPDATE ducklake_column SET end_snapshot = 13 WHERE column_name = 'id'`

func compactedRows(from, to int) string {
	return fmt.Sprintf("(SELECT range::INT AS id, 'name ' || range %% 97 AS name, (range * 0.25)::DECIMAL(12,2) AS amount FROM range(%d, %d))", from, to)
}

func TestImportFollowsALakeThatIsStillWritten(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := unpackLake(m, "compacted") + "/lake.ducklake"
	equal(t, "the first import", m.Run("import", "lake", catalog), "11")
	mount := m.Mount("lake")
	at := func(n int) string { return mount.Parquet("@snapshot", n, "main/t/data") }
	equal(t, "the snapshots", fmt.Sprint(mount.List("@snapshot")), "[0 10 11 2 4 5 6 7 8 9]")
	failsWith(t, "the changes of an imported snapshot", errorOf(os.ReadDir(mount.Path("@changes/10/main/t/inserted"))), syscall.ENOENT)

	inCatalog(duck, catalog, moreSnapshots)
	equal(t, "the second import", m.Run("import", "lake", catalog), "14")
	duck.Same(at(12), "(FROM "+at(11)+" UNION ALL FROM "+compactedRows(1, 500)+")")
	duck.Same(at(14), "(SELECT id::BIGINT AS key, name, amount FROM (FROM "+at(11)+" UNION ALL FROM "+compactedRows(1, 499)+"))")
	matches(t, "the log", m.Run("log", "lake", "--last", "1"), "^14 .* ana .*Change 14")
	equal(t, "a third, with nothing new", m.Run("import", "lake", catalog), "14")

	m.Run("import", "late", catalog, "--from-snapshot", "13")
	equal(t, "the snapshots of a later start", fmt.Sprint(m.Mount("late").List("@snapshot")), "[13 14]")
	m.Refused(3, "diverged", "import", "late", unpackLake(m, "appends")+"/lake.ducklake")

	m.Run("update", "lake", "t", "--set", "name = 'new'", "--where", "key < 3")
	m.Run("alter", "lake", "t", "drop-column", "amount")
	m.Run("compact", "lake")
	equal(t, "the rows after ordinary changes", query(m, "lake", "SELECT count(*), count(*) FILTER (name = 'new') FROM t"), "898,4")
	m.Refused(3, "diverged", "import", "lake", catalog)
	m.Run("verify", "lake", "--data")
}

func TestImportInPlaceFromABucket(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	source := unpackLake(m, "deletes")
	prefix := bucket.URL("theirs")
	theirs := must(store.Open(t.Context(), must(store.Parse(prefix+"&anonymous=true"))))
	defer theirs.Close()
	for key, content := range contents(t, source+"/data") {
		rig.Check(t, theirs.PutBytes(t.Context(), key, []byte(content)))
	}

	bucket.Take()
	m.Run("import", "copied", source+"/lake.ducklake")
	m.Run("import", "lake", source+"/lake.ducklake", "--in-place", "--data-path", prefix)
	mount := m.Mount("copied", "lake", "--allow-data", prefix)
	for _, dir := range must(filepath.Glob(mount.Path("lake/@snapshot/*/main/*/data"))) {
		copied := strings.Replace(dir, mount.Path("lake"), mount.Path("copied"), 1)
		duck.Same(rig.Parquet(dir+"/*"), rig.Parquet(copied+"/*"))
	}

	for _, table := range mount.List("lake/main") {
		m.Run("drop", "lake", table)
	}
	m.Run("expire", "lake", "--keep-last", "1")
	m.Run("gc", "lake", "--grace", "0")

	requests := bucket.Take()
	equal(t, "it read the bucket", count(requests, "^GET theirs/") > 0, true)
	equal(t, "changes to the bucket", count(requests, "^(PUT|POST|DELETE)"), 0)
}

func TestAnImportIsInvisibleUntilCompleteAndResumes(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	const snapshots = 1500
	catalog := m.AppendOnlyDuckLake(duck, "source", snapshots)
	root := bucket.URL("lake")

	var entries atomic.Int64
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !isPutUnder(r, "/log/") {
			return false
		}

		entry := entries.Add(1)
		if entry <= 4 {
			return false
		}
		return hold(w, r)
	})

	first := m.Start("import", root, catalog)
	first.Await("it had committed a part", func() bool { return entries.Load() > 4 })
	first.Kill()
	bucket.Intercept(nil)
	m.Refused(1, "has not finished", "mount", root, "mnt")

	var result struct{ Snapshot, Imported int }
	output := m.Run("import", root, catalog, "--json")
	rig.Check(t, json.Unmarshal([]byte(output), &result))
	if result.Snapshot != snapshots || result.Imported >= snapshots {
		t.Errorf("the second run gave %+v", result)
	}
	equal(t, "the rows", query(m, root, "SELECT count(*) FROM t", "--snapshot", "1234"), "1234")
	m.Run("verify", root, "--data")
}

func TestImportRefusesByName(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	for i, c := range []struct{ change, refusal string }{
		{"UPDATE ducklake_metadata SET value = 'true' WHERE key = 'encrypted'", "encrypted.*copy"},
		{"UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'", "format 0.3.*MIGRATION"},
		{"UPDATE ducklake_data_file SET path = 'gone.parquet'", "gone.parquet is missing.*--data-path"},
		{"DROP TABLE ducklake_metadata", "not a DuckLake"},
	} {
		catalog := m.AppendOnlyDuckLake(duck, fmt.Sprint("source", i), 2)
		inCatalog(duck, catalog, c.change)
		m.Refused(1, c.refusal, "import", fmt.Sprint("lake", i), catalog)
	}
}
