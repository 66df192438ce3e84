package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

// TestParquetFromManyWriters takes the files of apache/parquet-testing through an append, a rename and a delete.
func TestParquetFromManyWriters(t *testing.T) {
	dir := rig.Shared(t, "parquet")
	m, duck := machine(t), rig.NewDuck(t)
	duck.Exec("SET GLOBAL memory_limit = '1GB'; SET GLOBAL enable_geoparquet_conversion = false")
	w, mount := newLake(m, "lake", ""), m.Mount("lake")
	var read, refused int
	rig.Check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".parquet" {
			return err
		}
		if errorOf(duck.DB.Exec("CREATE OR REPLACE TABLE want AS FROM "+rig.Parquet(path))) != nil {
			return nil
		}
		read++
		table := fmt.Sprint("t", read)
		if _, err := w.Commit(t.Context(), rig.Request(t, appendFile(table, path))); err != nil {
			refused++
			t.Logf("refused: %v", err)
			return nil
		}
		check := func(step string) {
			source := mount.Parquet("main", table, "data")
			columns := strings.ReplaceAll(duck.Columns("want"), `"NULL"`, "INTEGER") // no table has a type for nothing but NULL
			if difference := duck.Difference(source, "want"); difference != "" || duck.Columns(source) != columns {
				t.Errorf("%s, after the %s, has\n%.300s\nfor\n%.300s\nand %.500s", filepath.Base(path), step, duck.Columns(source), columns, difference)
			}
			checkMidpoints(t, duck, mount.Path("main", table, "data"))
		}
		check("append")
		first := names.Identifier(duck.Text("SELECT column_name FROM (DESCRIBE want) LIMIT 1"))
		w.Apply(fmt.Sprintf(`{"alter": {"table": %q, "rename_column": {"name": %q, "new_name": "renamed"}}}`, table, first))
		duck.Exec("ALTER TABLE want RENAME %s TO renamed", first)
		check("rename")
		where := "renamed::VARCHAR IS NOT DISTINCT FROM " + duck.Text("SELECT coalesce(min('''' || replace(renamed::VARCHAR, '''', '''''') || '''') FILTER (renamed::VARCHAR ~ '[ -~]{0,500}'), 'NULL') FROM want")
		w.Apply(deleteWhere(table, where))
		duck.Exec("DELETE FROM want WHERE %s", where)
		check("delete")
		return nil
	}))
	if t.Logf("DuckDB reads %d files, and %d of them are refused", read, refused); refused > 5 || read < 50 {
		t.Error("that is too many refused, or too few read")
	}
}
