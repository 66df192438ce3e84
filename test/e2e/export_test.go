package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// exportLake exports the root "lake", attaches the catalog as c, checks it, and returns the notices.
func exportLake(t *testing.T, m *rig.Machine, duck *rig.Duck) string {
	t.Helper()
	result := m.Try("export", "lake", "out.ducklake")
	if result.Code != 0 {
		t.Fatalf("the export failed: %s", result.Stderr)
	}

	duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(m.Path("out.ducklake")))
	checkExport(t, duck)
	return result.Stderr
}

const tableStats = `SELECT column_id, column_name, contains_null, contains_nan, min_value, max_value
	FROM c.ducklake_table_column_stats JOIN c.ducklake_column USING (table_id, column_id) ORDER BY column_id`

func fileStats(column string) string {
	return `SELECT value_count, null_count, min_value, max_value, contains_nan FROM c.ducklake_file_column_stats JOIN c.ducklake_column USING (table_id, column_id)
		WHERE column_name = '` + column + `' ORDER BY data_file_id`
}

func TestExportMeasuresBounds(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	for i, rows := range []string{
		`(9, 0.0, 1.0, true, DATE '0003-10-24 (BC)', INTERVAL 9 DAY, 'a' || chr(0) || 'b', repeat('x', 99), '\xFF'::BLOB, NULL::INT, 'POINT (1 2)'::GEOMETRY),
			(NULL, 2.0, 'nan'::DOUBLE, true, NULL, NULL, 'c' || chr(0), NULL, NULL, NULL, NULL)`,
		`(10, 0.5, -3.0, false, DATE '20000-01-01', INTERVAL 10 DAY, 'b', repeat('é', 99), '\x00\x01'::BLOB, NULL::INT, 'POINT (3 4)'::GEOMETRY)`,
	} {
		query := "SELECT * REPLACE (zero::DOUBLE AS zero, nan::DOUBLE AS nan) FROM (VALUES " + rows + ") v(id, zero, nan, flag, day, span, nul, long, bytes, nothing, place)"
		m.Run("append", "lake", "t", duck.Save(m.Path(fmt.Sprint(i, ".parquet")), query), "--create")
	}
	exportLake(t, m, duck)

	equal(t, "the table's stats", duck.Text(tableStats), strings.Join([]string{
		"1,id,true,NULL,9,10",
		"2,zero,false,false,0.0,2.0",
		"3,nan,false,true,-3.0,1.0",
		"4,flag,false,NULL,0,1",
		"5,day,true,NULL,0003-10-24 (BC),20000-01-01",
		"6,span,true,NULL,9 days,10 days",
		"7,nul,false,NULL,a,c\x01",
		"8,long,true,NULL," + strings.Repeat("x", 64) + "," + strings.Repeat("é", 31) + "ê",
		"9,bytes,true,NULL,0001,FF",
		"10,nothing,true,NULL,NULL,NULL",
	}, "\n"))
	equal(t, "a file with a NaN has no bounds", duck.Text("%s", fileStats("nan")), "2,0,NULL,NULL,true\n1,0,-3.0,-3.0,false")
	equal(t, "nor have intervals", duck.Text("%s", fileStats("span")), "1,1,NULL,NULL,NULL\n1,0,NULL,NULL,NULL")
	equal(t, "geometries are counted", duck.Text("%s", fileStats("place")), "1,1,NULL,NULL,NULL\n1,0,NULL,NULL,NULL")
}

func TestExportBoundsNestedFieldsAndNumbersColumnsInOrder(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", "--create", duck.Save(m.Path("a.parquet"), `FROM (VALUES
		(0, {'x': 1}, [{'k': 5, 'fs': [1.5::DOUBLE, 'nan']}, NULL], MAP {'b': [MAP {7: 'p'}], 'a': NULL}, 'eu'),
		(0, NULL, [{'k': -2, 'fs': []}], MAP {'c': [MAP {3: 'q', 4: NULL}]}, 'eu')) v(gone, s, items, m, region)`))
	m.Run("alter", "lake", "t", "drop-column", "gone")
	m.Run("alter", "lake", "t", "add-column", "s.late", "INTEGER", "--default", "42")
	m.Run("alter", "lake", "t", "partition-by", "region")
	exportLake(t, m, duck)

	equal(t, "the table's stats", duck.Text(tableStats), strings.Join([]string{
		"2,x,true,NULL,1,1",
		"3,late,true,NULL,42,42",
		"6,k,true,NULL,-2,5",
		"8,element,true,true,1.5,1.5",
		"10,key,false,NULL,a,c",
		"13,key,true,NULL,3,7",
		"14,value,true,NULL,p,q",
		"15,region,false,NULL,eu,eu",
	}, "\n"))
	equal(t, "the partition's column", duck.Text("SELECT column_id FROM c.ducklake_partition_column"), "15")
	checkExportedFiles(t, duck, "1", "main/t/", m.Mount("lake").Parquet("main/t/data"))
}

func TestExportDeclaresOnlyBucketsThatEveryFileHas(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	rows := duck.Save(m.Path("a.parquet"), "SELECT range AS id, range::DECIMAL(9,2) AS price, DATE '2026-01-31' AS day, 1.0::DOUBLE AS f FROM range(20)")
	m.Run("append", "lake", "placed", rows, "--create", "--partition-by", "month(day), f, bucket(2, id), bucket(2, price)")
	m.Run("append", "lake", "mixed", rows, "--create")
	m.Run("alter", "lake", "mixed", "partition-by", "day, bucket(2, id)")
	notices := exportLake(t, m, duck)

	matches(t, "the notices", notices, `(?s)main.mixed: the partition key bucket\(2, id\) is left out.*rlfs compact.*main.placed: the partition key bucket\(2, price\) is left out`)

	const keys = "SELECT table_name, string_agg(transform, ' ' ORDER BY partition_key_index) FROM c.ducklake_partition_column JOIN c.ducklake_table USING (table_id) GROUP BY 1 ORDER BY 1"
	equal(t, "the keys", duck.Text(keys), "mixed,identity\nplaced,year month identity bucket(2)")
	const values = "SELECT DISTINCT string_agg(partition_value, ' ' ORDER BY partition_key_index) FROM c.ducklake_file_partition_value GROUP BY data_file_id ORDER BY 1"
	equal(t, "the values", duck.Text(values), "2026 1 1.0 0\n2026 1 1.0 1\n2026-01-31")

	m.Run("compact", "lake")
	equal(t, "the advice works", strings.Contains(m.Try("export", "lake", "again.ducklake").Stderr, "mixed"), false)
}

func TestExportKeepsDefaultsAndSaysWhatDuckLakeLacks(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	m.Run("create", "lake", "t", "row_id BIGINT DEFAULT 7, word VARCHAR DEFAULT 'NULL', fine TIME_NS, gone INT")
	m.Run("view", "lake", "v", "SELECT gone FROM t")
	m.Run("alter", "lake", "t", "drop-column", "gone")
	matches(t, "the notices", exportLake(t, m, duck), "(?s)column fine is TIME_NS.*view main.v is exported, but may fail")

	equal(t, "the defaults", duck.Text("SELECT default_value, default_value_type FROM c.ducklake_column ORDER BY column_id"), "7,literal\n'NULL',expression\nNULL,literal")

	m.Run("import", "back", "out.ducklake")
	matches(t, "the defaults after an import", m.Mount("back").Read("main/t/schema.sql"), `DEFAULT '7',\s+"word" VARCHAR DEFAULT 'NULL'`)

	equal(t, "the table's options", duck.Text("SELECT key, value FROM c.ducklake_metadata WHERE scope = 'table'"), "data_inlining_row_limit,0")
	equal(t, "stats of a table without rows", duck.Text("SELECT count(*) FROM c.ducklake_table_stats"), "0")
}

func TestExportGivesNoStatsForValuesThatCannotBeRead(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	path := duck.Save(m.Path("theirs/a.parquet"), "SELECT 1 AS id, 'spoilt' AS text", "COMPRESSION uncompressed")
	m.Write("theirs/a.parquet", strings.ReplaceAll(readText(path), "spoilt", "sp\xffilt"))
	m.Run("init", "lake")
	m.Run("append", "lake", "t", path, "--create", "--in-place")

	result := m.Try("export", "lake", "out.ducklake", "--allow-data", m.Path("theirs"))
	matches(t, "the notice", result.Stderr, "column text has no stats")
	equal(t, "a temporary path in the notice", strings.Contains(result.Stderr, "partial"), false)

	duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(m.Path("out.ducklake")))
	equal(t, "the table's stats", duck.Text(tableStats), "1,id,false,NULL,1,1")
	equal(t, "the file's", duck.Text("%s", fileStats("text")), "NULL,NULL,NULL,NULL,NULL")
}

func TestAFailedExportLeavesNothing(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", duck.Save(m.Path("theirs/a.parquet"), "SELECT 1 AS id"), "--create", "--in-place")
	before := fmt.Sprint(must(filepath.Glob(m.Path("*"))))

	m.Refused(1, "--allow-data", "export", "lake", "new/folder/out.ducklake")
	m.Refused(2, "local file", "export", "lake", "file://out.ducklake")
	m.Refused(1, "a path without one", "export", "lake", "what?/out.ducklake")
	m.Refused(1, "as a folder; name the catalog file", "export", "lake", "theirs")
	m.Refused(1, `cannot write \S*/a.parquet/out.ducklake: not a directory`, "export", "lake", "theirs/a.parquet/out.ducklake")
	equal(t, "what the folder holds", fmt.Sprint(must(filepath.Glob(m.Path("*")))), before)
}

func TestExportToAnOddPath(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", m.Write("a.csv", "id\n1\n2\n"), "--create")
	const catalog = "it's  [1]*/id=7/out.ducklake"
	equal(t, "the notices", m.Try("export", "lake", catalog).Stderr, "")

	duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(m.Path(catalog)))
	equal(t, "the table's stats", duck.Text(tableStats), "1,id,false,NULL,1,2")
}
