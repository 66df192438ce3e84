package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// TestImportOfEachWayToKeepRows writes a DuckLake as the specification says, so it needs no sample lake.
// Snapshot 1 has a file of one row; 2 and 3 add rows that have since been merged; 4 inlines two rows; 5 deletes
// by a delete file; 6 deletes an inlined row, and a row of a file in the catalog; and 7 adds a file from outside.
func TestImportOfEachWayToKeepRows(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := m.AppendOnlyDuckLake(duck, "source", 1)
	folder := catalog + ".files/main/t/"

	addFile := func(id, begin, rows int, path, more string) string {
		return fmt.Sprintf(`INSERT INTO ducklake_data_file SELECT * REPLACE (%d AS data_file_id, %d AS begin_snapshot, %d AS record_count,
			%d AS file_size_bytes, '%s' AS path, %s) FROM ducklake_data_file ORDER BY data_file_id LIMIT 1;`,
			id, begin, rows, must(os.Stat(folder+path)).Size(), path, more)
	}

	duck.Save(folder+"merged.parquet", "SELECT range AS id, 2 + range // 22 AS _ducklake_internal_snapshot_id FROM range(20, 24)",
		"FIELD_IDS {id: 1, _ducklake_internal_snapshot_id: 2147483539}")
	duck.Save(folder+"deletes.parquet", "SELECT 'merged.parquet' AS file_path, 1::BIGINT AS pos")
	duck.Save(folder+"outside.parquet", "SELECT 70::BIGINT AS other_name")

	duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(catalog))
	table := duck.Text("SELECT table_id FROM c.ducklake_table")
	duck.Exec("DETACH c")

	for snapshot := 2; snapshot <= 7; snapshot++ {
		inCatalog(duck, catalog, fmt.Sprintf(addSnapshot, snapshot)+"SELECT 1")
	}
	inCatalog(duck, catalog, addFile(10, 2, 4, "merged.parquet", "3 AS partial_max")+addFile(11, 7, 1, "outside.parquet", "1 AS mapping_id")+fmt.Sprintf(`
		INSERT INTO ducklake_name_mapping VALUES (1, 0, 'other_name', 1, NULL, false);
		INSERT INTO ducklake_delete_file (delete_file_id, table_id, begin_snapshot, data_file_id, path) VALUES (12, %[1]s, 5, 10, 'deletes.parquet');
		CREATE TABLE ducklake_inlined_data_%[1]s_1 AS FROM (VALUES (5, 4, 6, 40), (6, 4, NULL, 41)) AS v(row_id, begin_snapshot, end_snapshot, id);
		INSERT INTO ducklake_inlined_data_tables VALUES (%[1]s, 'ducklake_inlined_data_%[1]s_1', 1);
		CREATE TABLE ducklake_inlined_delete_%[1]s AS SELECT 10 AS file_id, 3 AS row_id, 6 AS begin_snapshot`, table))

	m.Run("import", "lake", catalog)
	for snapshot, want := range map[string]string{
		"1": "1",
		"2": "1 20 21",
		"3": "1 20 21 22 23",
		"4": "1 20 21 22 23 40 41",
		"5": "1 20 22 23 40 41",
		"6": "1 20 22 41",
		"7": "1 20 22 41 70",
	} {
		equal(t, "snapshot "+snapshot, query(m, "lake", "SELECT string_agg(id, ' ' ORDER BY id) FROM t", "--snapshot", snapshot), want)
	}
}
