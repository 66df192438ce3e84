package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// unpackLake returns the folder of one of the sample DuckLakes.
func unpackLake(m *rig.Machine, name string) string {
	m.Exec("tar", "xzf", rig.Shared(m.T, "lakes/"+name+".tar.gz"))
	return m.Path(name)
}

// inCatalog runs statements on a DuckLake's catalog, as DuckLake would.
func inCatalog(duck *rig.Duck, catalog, statements string) {
	duck.Exec("ATTACH %s AS c; USE c; %s; USE memory; DETACH c", rig.Quote(catalog), statements)
}

// TestExportThenImport also reads each export as the specification says to, and checks its counters.
func TestExportThenImport(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"added-files", "evolution", "names", "nested", "partitioned", "types"} {
		t.Run(name, func(t *testing.T) {
			m, duck := machine(t), rig.NewDuck(t)
			source := unpackLake(m, name)
			before := contents(t, source)
			m.Run("import", "first", source+"/lake.ducklake")
			equal(t, "the source is as it was", maps.Equal(contents(t, source), before), true)
			m.Run("export", "first", "out.ducklake")
			m.Run("import", "second", "out.ducklake")
			mount := m.Mount("first", "second")
			duck.Exec("ATTACH %s AS c (READ_ONLY); ATTACH %s AS sample (READ_ONLY)", rig.Quote(m.Path("out.ducklake")), rig.Quote(source+"/lake.ducklake"))
			const layout = "(SELECT table_name, column_index, column_name, data_type FROM duckdb_columns() WHERE database_name = '%s' AND table_name !~ 'ducklake_inlined_(data|delete)_[0-9].*')"
			duck.Same(fmt.Sprintf(layout, "c"), fmt.Sprintf(layout, "sample"))
			equal(t, "tables in the catalog", duck.Text("SELECT count(*) FROM duckdb_tables() WHERE database_name = 'c'"), "28")

			const visible = "(SELECT max(snapshot_id) FROM c.ducklake_snapshot) BETWEEN %[1]s.begin_snapshot AND coalesce(%[1]s.end_snapshot - 1, 1e9)"
			tables := "c.ducklake_table t JOIN c.ducklake_schema s USING (schema_id) WHERE " + fmt.Sprintf(visible, "t")
			ids := strings.Fields(duck.Text("SELECT table_id FROM %s", tables))
			equal(t, "tables", len(ids), len(must(filepath.Glob(mount.Path("first/[^@]*/*/table.json")))))
			for _, id := range ids {
				of := func(field string) string { return duck.Text("SELECT %s FROM %s AND table_id = %s", field, tables, id) }
				dir := names.Escape(of("schema_name")) + "/" + names.Escape(of("table_name"))
				duck.Same(mount.Parquet("second", dir, "data"), mount.Parquet("first", dir, "data"))
				equal(t, "the definition", mount.Read("second", dir, "schema.sql"), mount.Read("first", dir, "schema.sql"))
				checkExportedFiles(t, duck, id, of("s.path || t.path"), mount.Parquet("first", dir, "data"))
			}
			checkExport(t, duck)
			equal(t, "counters that are not past every id", duck.Text(`SELECT snapshot_id FROM c.ducklake_snapshot WHERE snapshot_id = 1 AND (
				next_file_id <= (SELECT max(data_file_id) FROM c.ducklake_data_file) OR next_catalog_id <= (SELECT max(table_id) FROM c.ducklake_table))`), "")
		})
	}
}

func checkExportedFiles(t *testing.T, duck *rig.Duck, table, folder, want string) {
	prefix := rig.Quote(duck.Text("SELECT value FROM c.ducklake_metadata WHERE key = 'data_path'") + folder)
	paths := duck.Text("SELECT list(%s || path) FROM c.ducklake_data_file WHERE table_id = %s", prefix, table)
	if paths == "NULL" {
		equal(t, "rows of a table without files", duck.Text("SELECT count(*) FROM %s", want), "0")
		return
	}
	paths = rig.Quote(paths) + "::VARCHAR[]"
	duck.Same("read_parquet("+paths+")", want)
	equal(t, "columns whose field ids the files lack", duck.Text("SELECT column_id, column_name FROM c.ducklake_column WHERE table_id = %s EXCEPT SELECT field_id, name FROM parquet_schema(%s)", table, paths), "")
	duck.Same(fmt.Sprintf("(SELECT %s || path AS file, record_count, file_size_bytes, footer_size FROM c.ducklake_data_file WHERE table_id = %s)", prefix, table),
		"(SELECT file_name AS file, num_rows AS record_count, file_size_bytes::BIGINT AS file_size_bytes, footer_size::BIGINT AS footer_size FROM parquet_file_metadata("+paths+"))")
	equal(t, "row ids", duck.Text(`SELECT max(row_id_start + record_count) = sum(record_count), sum(record_count) = (SELECT next_row_id FROM c.ducklake_table_stats WHERE table_id = %s)
		FROM c.ducklake_data_file WHERE table_id = %[1]s`, table), "true,true")
}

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
	m, duck := machine(t), rig.NewDuck(t)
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
	m, duck, bucket := machine(t), rig.NewDuck(t), rig.FakeS3(t)
	source, prefix := unpackLake(m, "deletes"), bucket.URL("theirs")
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
		duck.Same(rig.Parquet(dir+"/*"), rig.Parquet(strings.Replace(dir, mount.Path("lake"), mount.Path("copied"), 1)+"/*"))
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
	m, duck, bucket := machine(t), rig.NewDuck(t), rig.FakeS3(t)
	const snapshots = 1500
	catalog, root := m.AppendOnlyDuckLake(duck, "source", snapshots), bucket.URL("lake")
	var entries atomic.Int64
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/log/") && entries.Add(1) > 4 && hold(w, r)
	})
	first := m.Start("import", root, catalog)
	first.Await("it had committed a part", func() bool { return entries.Load() > 4 })
	first.Kill()
	bucket.Intercept(nil)
	m.Refused(1, "has not finished", "mount", root, "mnt")
	var result struct{ Snapshot, Imported int }
	rig.Check(t, json.Unmarshal([]byte(m.Run("import", root, catalog, "--json")), &result))
	if result.Snapshot != snapshots || result.Imported >= snapshots {
		t.Errorf("the second run gave %+v", result)
	}
	equal(t, "the rows", query(m, root, "SELECT count(*) FROM t", "--snapshot", "1234"), "1234")
	m.Run("verify", root, "--data")
}

func TestImportRefusesByName(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	for i, c := range [][2]string{
		{"UPDATE ducklake_metadata SET value = 'true' WHERE key = 'encrypted'", "encrypted.*copy"},
		{"UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'", "format 0.3.*MIGRATION"},
		{"UPDATE ducklake_data_file SET path = 'gone.parquet'", "gone.parquet is missing.*--data-path"},
		{"DROP TABLE ducklake_metadata", "not a DuckLake"},
	} {
		catalog := m.AppendOnlyDuckLake(duck, fmt.Sprint("source", i), 2)
		inCatalog(duck, catalog, c[0])
		m.Refused(1, c[1], "import", fmt.Sprint("lake", i), catalog)
	}
}
