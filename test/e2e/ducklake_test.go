package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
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
			m := machine(t)
			duck := rig.NewDuck(t)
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
			behind := duck.Text(`SELECT snapshot_id FROM c.ducklake_snapshot WHERE snapshot_id = 1 AND (
				next_file_id <= (SELECT max(data_file_id) FROM c.ducklake_data_file) OR next_catalog_id <= (SELECT max(table_id) FROM c.ducklake_table))`)
			equal(t, "counters that are not past every id", behind, "")
		})
	}
}
