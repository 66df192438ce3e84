package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// twoTableDuckLake has, at snapshot 1, a table plain, a table odd whose column v is a DOUBLE, and a view of plain.
func twoTableDuckLake(m *rig.Machine, values string) string {
	m.Run("init", "seed")
	m.Run("append", "seed", "plain", m.Write("plain.csv", "id,name\n1,a\n"), "--create")
	m.Run("create", "seed", "odd", "id INT, v DOUBLE")
	m.Run("append", "seed", "odd", m.Write("odd.csv", "id,v\n"+values))
	m.Run("view", "seed", "names", "SELECT name FROM plain")
	m.Run("export", "seed", "source.ducklake")
	return m.Path("source.ducklake")
}

const addSnapshot = "INSERT INTO ducklake_snapshot SELECT * REPLACE (%d AS snapshot_id, now() AS snapshot_time) FROM ducklake_snapshot WHERE snapshot_id = 1; "

// DuckDB writes a HUGEINT to Parquet as a DOUBLE.
func TestImportStoresHugeIntegersAsDecimals(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,42\n2,-1e30\n3,\n")
	inCatalog(duck, catalog, "UPDATE ducklake_column SET column_type = 'int128' WHERE column_name = 'v'")

	m.Run("import", "lake", catalog)
	equal(t, "the values", query(m, "lake", "SELECT typeof(v), v FROM odd WHERE id < 3 ORDER BY id"),
		`"DECIMAL(38,0)",42`+"\n"+`"DECIMAL(38,0)",`+duck.Text("SELECT (-1e30)::DOUBLE::HUGEINT::VARCHAR"))
}

func TestImportLeavesOutAHugeIntegerThatDoesNotFit(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,1.5e38\n")
	inCatalog(duck, catalog, "UPDATE ducklake_column SET column_type = 'int128' WHERE column_name = 'v'")

	m.Refused(1, `table main.odd: .*does not fit DECIMAL\(38,0\).*--skip-unsupported`, "import", "lake", catalog)
	matches(t, "the result", m.Run("import", "lake", catalog, "--skip-unsupported", "--json"), "main.odd is left out from snapshot 1 on")
	equal(t, "the names", fmt.Sprint(m.Mount("lake").List("main")), "[names.view.sql plain]")
}

func TestImportOfChosenTables(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,1\n")
	inCatalog(duck, catalog, "UPDATE ducklake_column SET column_type = 'variant' WHERE column_name = 'v'")

	m.Refused(1, "table main.odd: column v: its type, VARIANT.*--skip-unsupported.*--table", "import", "lake", catalog)
	m.Refused(1, "never had a table or view named main.plane", "import", "lake", catalog, "--table", "plane")
	m.Refused(1, "is an rlfs root", "import", "lake", "seed")
	failsWith(t, "the root of refused imports", errorOf(os.Stat(m.Path("lake"))), syscall.ENOENT)

	m.Run("import", "lake", catalog, "--table", "PLAIN", "--table", "main.names")
	inCatalog(duck, catalog, fmt.Sprintf(addSnapshot, 2))
	equal(t, "a later run, which remembers the choice", m.Run("import", "lake", catalog), "2")
	equal(t, "the view", query(m, "lake", "FROM names"), "a")
	m.Refused(2, "first import chose main.names, main.plain", "import", "lake", catalog, "--table", "odd")
}

func TestImportLeavesOutATableOnlyWhileItCannotBeShown(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,1\n")
	m.Run("import", "lake", catalog)
	inCatalog(duck, catalog, fmt.Sprintf(addSnapshot, 2)+`INSERT INTO ducklake_column SELECT * REPLACE
		(9 AS column_id, 9 AS column_order, 2 AS begin_snapshot, 'extra' AS column_name, 'variant' AS column_type) FROM ducklake_column WHERE column_name = 'v'`)

	m.Refused(1, "at snapshot 2, table main.odd: column extra.*cannot be shown\n", "import", "lake", catalog)
	m.Run("import", "lake", catalog, "--skip-unsupported")
	matches(t, "a run with nothing new", m.Run("import", "lake", catalog, "--json"), "main.odd is left out from snapshot 2 on.*VARIANT")

	inCatalog(duck, catalog, fmt.Sprintf(addSnapshot, 3)+fmt.Sprintf(addSnapshot, 4)+"UPDATE ducklake_column SET end_snapshot = 4 WHERE column_name = 'extra'")
	matches(t, "the run after the column has gone", m.Run("import", "lake", catalog, "--json"), "left out from snapshot 2, and is back at 4")

	m.Run("import", "whole", catalog, "--skip-unsupported")
	for _, root := range []string{"lake", "whole"} {
		equal(t, "the rows before", query(m, root, "SELECT id FROM odd", "--snapshot", "1"), "1")
		m.Refused(1, "no table", "sql", root, "FROM odd", "--snapshot", "3")
		equal(t, "the rows after", query(m, root, "SELECT id FROM odd"), "1")
		m.Run("verify", root, "--data")
	}
}

func TestImportTakesALegacyFileByPosition(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,1\n")

	file := must(filepath.Glob(catalog + ".files/main/plain/*.parquet"))[0]
	rig.Check(t, os.Remove(file))
	duck.Exec("COPY (SELECT 7 AS col0, 'legacy' AS col1) TO %s", rig.Quote(file))

	const ofPlain = "table_id = (SELECT table_id FROM ducklake_table WHERE table_name = 'plain')"
	resize := fmt.Sprintf("UPDATE ducklake_data_file SET file_size_bytes = %d WHERE %s; ", must(os.Stat(file)).Size(), ofPlain)
	dropID := "UPDATE ducklake_column SET end_snapshot = 2 WHERE column_name = 'id' AND " + ofPlain
	inCatalog(duck, catalog, resize+fmt.Sprintf(addSnapshot, 2)+dropID)

	m.Run("import", "lake", catalog)
	equal(t, "the rows", query(m, "lake", "SELECT id, name FROM plain", "--snapshot", "1"), "7,legacy")
	m.Run("import", "late", catalog, "--from-snapshot", "2")
	equal(t, "the rows after the first column was dropped", query(m, "late", "FROM plain"), "legacy")
}

func TestImportNeverPassesOverADeleteThatItCannotRead(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	catalog := twoTableDuckLake(m, "1,1\n")
	m.Run("import", "lake", catalog)
	inCatalog(duck, catalog, fmt.Sprintf(addSnapshot, 2)+`INSERT INTO ducklake_delete_file (delete_file_id, table_id, begin_snapshot, data_file_id, path, path_is_relative, format)
		SELECT 99, table_id, 2, data_file_id, f.path, true, 'orc' FROM ducklake_data_file f JOIN ducklake_table USING (table_id) WHERE table_name = 'odd'`)

	matches(t, "the result", m.Run("import", "lake", catalog, "--skip-unsupported", "--json"), "main.odd is left out from snapshot 2 on.*orc")
}
