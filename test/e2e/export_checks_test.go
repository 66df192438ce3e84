package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

// checkExport holds the catalog c to what the DuckLake extension assumes of every lake.
func checkExport(t *testing.T, duck *rig.Duck) {
	t.Helper()
	for what, query := range map[string]string{
		"columns whose order is not their id":  "SELECT column_name FROM c.ducklake_column WHERE column_order <> column_id",
		"fields that load before their parent": "SELECT column_name FROM c.ducklake_column WHERE parent_column >= column_id",
		"snapshots that share a time":          "SELECT snapshot_time FROM c.ducklake_snapshot GROUP BY 1 HAVING count(*) > 1",
		"bounds that hold a NUL":               "SELECT column_id FROM c.ducklake_table_column_stats WHERE contains(min_value || max_value, chr(0))",
		"columns with values and no bounds": `SELECT column_id FROM c.ducklake_table_column_stats t JOIN c.ducklake_file_column_stats f USING (table_id, column_id)
			WHERE value_count > 0 AND (t.min_value IS NULL OR t.max_value IS NULL) AND f.contains_nan IS NOT true`,
		"files that bucket pruning would skip": `SELECT path FROM c.ducklake_data_file f JOIN c.ducklake_partition_column USING (table_id)
			ANTI JOIN c.ducklake_file_partition_value USING (data_file_id, partition_key_index) WHERE transform LIKE 'bucket%'`,
		"files with a partitioning or with values, but not both": `SELECT path FROM c.ducklake_data_file
			WHERE (partition_id IS NULL) = (data_file_id IN (SELECT data_file_id FROM c.ducklake_file_partition_value))`,
		"partitioned tables whose new files would lie apart": `SELECT table_id FROM c.ducklake_partition_info
			EXCEPT SELECT scope_id FROM c.ducklake_metadata WHERE (key, value, scope) = ('hive_file_pattern', 'false', 'table')`,
	} {
		equal(t, what, duck.Text("%s", query), "")
	}

	checkExportedBounds(t, duck)
}

// checkExportedBounds checks the bounds from which DuckLake answers min() and max() of numbers and times.
func checkExportedBounds(t *testing.T, duck *rig.Duck) {
	t.Helper()
	columns := duck.Text(`SELECT table_id || ' ' || column_id FROM c.ducklake_table_column_stats JOIN c.ducklake_column USING (table_id, column_id)
			WHERE parent_column IS NULL AND regexp_matches(column_type, '^(u?int\d|float|decimal|date|time)') AND contains_nan IS NOT true`)

	for line := range strings.Lines(columns) {
		table, column, _ := strings.Cut(strings.TrimSpace(line), " ")
		where := fmt.Sprintf("WHERE table_id = %s AND column_id = %s", table, column)
		name := names.Identifier(duck.Text("SELECT column_name FROM c.ducklake_column %s", where))
		folder := duck.Text("SELECT value || s.path || t.path FROM c.ducklake_table t JOIN c.ducklake_schema s USING (schema_id), c.ducklake_metadata WHERE key = 'data_path' AND table_id = %s", table)

		recorded := duck.Text("SELECT min_value, max_value, contains_null FROM c.ducklake_table_column_stats %s", where)
		measured := duck.Text("SELECT first(%[1]s ORDER BY %[1]s NULLS LAST), first(%[1]s ORDER BY %[1]s DESC NULLS LAST), bool_or(%[1]s IS NULL) FROM %s", name, rig.Parquet(folder+"*"))
		equal(t, "the bounds of "+name, recorded, measured)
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

	lacking := duck.Text("SELECT column_id, column_name FROM c.ducklake_column WHERE table_id = %s EXCEPT SELECT field_id, name FROM parquet_schema(%s)", table, paths)
	equal(t, "columns whose field ids the files lack", lacking, "")

	recorded := fmt.Sprintf("(SELECT %s || path AS file, record_count, file_size_bytes, footer_size FROM c.ducklake_data_file WHERE table_id = %s)", prefix, table)
	measured := "(SELECT file_name AS file, num_rows AS record_count, file_size_bytes::BIGINT AS file_size_bytes, footer_size::BIGINT AS footer_size FROM parquet_file_metadata(" + paths + "))"
	duck.Same(recorded, measured)

	addUp := duck.Text(`SELECT max(row_id_start + record_count) = sum(record_count), sum(record_count) = (SELECT next_row_id FROM c.ducklake_table_stats WHERE table_id = %s)
		FROM c.ducklake_data_file WHERE table_id = %[1]s`, table)
	equal(t, "row ids", addUp, "true,true")
}
