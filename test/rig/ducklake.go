package rig

import (
	"fmt"
	"os"
	"path/filepath"
)

// AppendOnlyDuckLake makes a DuckLake whose every snapshot from 1 adds a file of one row to the
// table t, and returns its catalog's path.
func (m *Machine) AppendOnlyDuckLake(duck *Duck, name string, snapshots int) string {
	m.T.Helper()
	seed := m.Path(name + ".seed")
	catalog := m.Path(name + ".ducklake")
	m.Run("init", seed)
	m.Run("append", seed, "t", m.Write(name+".csv", "id\n1\n"), "--create")
	m.Run("export", seed, catalog)

	// The later snapshots are copies of the first, in the folder and in the catalog.
	files, err := filepath.Glob(catalog + ".files/main/t/*.parquet")
	Check(m.T, err)
	data, err := os.ReadFile(files[0])
	Check(m.T, err)
	for n := 2; n <= snapshots; n++ {
		Check(m.T, os.WriteFile(fmt.Sprintf("%s/%d.parquet", filepath.Dir(files[0]), n), data, 0o666))
	}

	duck.Exec(`ATTACH %s AS c; USE c; CREATE TEMP TABLE later AS FROM range(2, %d) AS r(n);
		INSERT INTO ducklake_snapshot SELECT n, snapshot_time + to_microseconds(n), schema_version, next_catalog_id, n + 1 FROM ducklake_snapshot, later WHERE snapshot_id = 1;
		INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT n, 'inserted_into_table:' || table_id FROM ducklake_table, later;
		INSERT INTO ducklake_data_file SELECT f.* REPLACE (n AS data_file_id, n AS begin_snapshot, n || '.parquet' AS path, n - 1 AS row_id_start) FROM ducklake_data_file f, later;
		INSERT INTO ducklake_file_column_stats SELECT s.* REPLACE (n AS data_file_id) FROM ducklake_file_column_stats s, later;
		DROP TABLE later; USE memory; DETACH c`, Quote(catalog), snapshots+1)
	return catalog
}
