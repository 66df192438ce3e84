package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

const catalogName = "@catalog.ducklake"

// awkwardValues has, for each type, two values for one file and two for another.
var awkwardValues = [][5]string{
	{"BOOLEAN", "false", "false", "true", "NULL"},
	{"TINYINT", "-128", "9", "10", "127"},
	{"UBIGINT", "0", "9", "10", "18446744073709551615"},
	{"FLOAT", "1e-07", "0.1", "3.4e38", "inf"},
	{"DOUBLE", "0.12345678901234568", "0.9876543210987655", "5", "nan"},
	{"DECIMAL(38,10)", "-0.0000000001", "9", "10", "9999999999999999999999999999.9999999999"},
	{"DATE", "0044-03-15 (BC)", "2026-01-01", "2026-01-02", "infinity"},
	{"TIME", "00:00:00", "09:00:00.5", "10:00:00", "24:00:00"},
	{"TIMETZ", "01:00:00+00", "09:00:00.5+00", "10:00:00+00", "NULL"},
	{"TIMESTAMP", "-infinity", "1969-12-31 23:59:59.999999", "2026-01-01", "12026-01-01"},
	{"TIMESTAMP_S", "1969-12-31 23:59:59", "1970-01-01", "2026-01-01", "NULL"},
	{"TIMESTAMP_MS", "1969-12-31 23:59:59.999", "1970-01-01", "NULL", "NULL"},
	{"TIMESTAMP_NS", "1700-01-01", "1970-01-01 00:00:00.000000001", "2026-01-01", "2262-01-01"},
	{"TIMESTAMPTZ", "1500-01-01 00:00:00+00", "2026-01-01 00:00:00+05", "2026-01-01 00:00:00-05", "NULL"},
	{"INTERVAL", "9 days", "10 days", "1 month", "NULL"},
	{"VARCHAR", "", strings.Repeat("é", 40), "it's", strings.Repeat("z", 100)},
	{"BLOB", `\x00`, `\x7F`, `\x80`, `\xFF`},
	{"UUID", "00000000-0000-0000-0000-000000000001", "7fffffff-0000-0000-0000-000000000000", "80000000-0000-0000-0000-000000000000", "NULL"},
}

func addAwkwardTypes(m *rig.Machine, w *rig.Writer, duck *rig.Duck) {
	var declared []string
	var rows [4][]string
	for _, column := range awkwardValues {
		name := names.Identifier("a " + column[0])
		declared = append(declared, name+" "+column[0])
		for i, value := range column[1:] {
			rows[i] = append(rows[i], fmt.Sprintf("nullif(%s, 'NULL')::%s AS %s", rig.Quote(value), column[0], name))
		}
	}

	w.Apply(fmt.Sprintf(`{"create": {"table": "types", "columns": %q}}`, strings.Join(declared, ", ")))
	for _, first := range []int{0, 2} {
		query := "SELECT " + strings.Join(rows[first], ", ") + " UNION ALL SELECT " + strings.Join(rows[first+1], ", ")
		w.Apply(appendFile("types", duck.Save(m.Path(fmt.Sprint("types", first, ".parquet")), query)))
	}
}

// oddTable needs escaping in a path, and quoting in SQL.
var oddTable = names.Table{Schema: "it's a/b", Name: `@x=1 "é"*`}

// awkwardLake has tables whose files a DuckLake could misread. Its adopted files are in the folder theirs.
func awkwardLake(m *rig.Machine, duck *rig.Duck) *rig.Writer {
	rig.Check(m.T, os.Mkdir(m.Path("theirs"), 0o777))
	w := newLake(m, "lake", "", "--allow-data", m.Path("theirs"))
	addAwkwardTypes(m, w, duck)

	const nested = `SELECT range::INT AS id, 'n' || id AS old, 0 AS dropped, {'a': id, 'element': [[id], NULL]} AS s,
		[{'list': id}] AS l, MAP {old: [{'key': id}]} AS m FROM range(3)`
	w.Apply(appendFile("t", duck.Save(m.Path("nested.parquet"), nested)))
	w.Apply(alterT(`"rename_column": {"name": "old", "new_name": "new"}`), alterT(`"drop_column": {"name": "dropped"}`))
	w.Apply(alterT(`"rename_column": {"name": "s.a", "new_name": "b"}`), alterT(`"add_column": {"name": "old", "type": "INT", "default": "7"}`))
	w.Apply(deleteWhere("t", "id = 1"), rig.AppendText("t", "id,new\n8,eight\n"))

	duck.Save(m.Path("theirs/1.parquet"), "SELECT 1 AS a, 10 AS b, 0.5::DOUBLE AS f", "FIELD_IDS {a: 2, b: 1, f: 3}")
	duck.Save(m.Path("theirs/2.parquet"), "SELECT 2 AS a, 20 AS b, 'nan'::DOUBLE AS f")
	m.Run("append", "lake", "adopted", m.Path("theirs"), "--in-place", "--create")

	w.Apply(
		`{"create": {"table": "empty", "columns": "id INT NOT NULL, tags VARCHAR[]"}}`,
		fmt.Sprintf(`{"create": {"table": %q, "columns": "\"a, b\" INT", "partition_by": "bucket(2, \"a, b\")"}}`, oddTable.SQL()),
		rig.AppendText(oddTable.SQL(), "\"a, b\"\n1\n2\n3\n4\n"))
	w.Apply(`{"view": {"name": "reports.big", "query": "SELECT id, new FROM t WHERE id > 0"}}`)
	w.Apply(
		`{"comment": {"table": "t", "text": "it's nested"}}`,
		`{"comment": {"table": "t", "column": "new", "text": "renamed"}}`,
		`{"comment": {"table": "reports.big", "text": "a view"}}`)
	return w
}

func TestTheCatalogIsTheLakeToBothReaders(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	awkwardLake(m, duck)
	mount := m.Mount("lake", "--allow-data", m.Path("theirs"))
	lake := attach(t, duck, "lake", mount.Path("@head", catalogName))
	m.Run("import", "copy", "ducklake:"+mount.Path("@head", catalogName))
	readers := []*rig.Mount{m.Mount("ducklake:" + mount.Path(catalogName)), m.Mount("copy")}

	tables := []names.Table{oddTable}
	for _, name := range []string{"t", "types", "adopted", "empty"} {
		tables = append(tables, names.Table{Schema: "main", Name: name})
	}
	equal(t, "the count of tables", len(lake.tables), len(tables))
	for _, table := range tables {
		folder := names.Escape(table.Schema) + "/" + names.Escape(table.Name)
		equal(t, "the rows of "+folder, duck.Difference("lake."+table.SQL(), mount.Parquet(folder, "data")), "")
		for _, reader := range readers {
			duck.Same(reader.Parquet(folder, "data"), mount.Parquet(folder, "data"))
			equal(t, "the definition of "+folder, reader.Read(folder, "schema.sql"), mount.Read(folder, "schema.sql"))
		}
		if table.Name != "empty" {
			lake.checkPruning(table.SQL())
		}
	}

	const foreignIDs = "SELECT string_agg(field_id::VARCHAR, ' ') FROM parquet_schema(%s)"
	equal(t, "the ids in the adopted files", duck.Text(foreignIDs, rig.Quote(mount.Path("main/adopted/data/*"))), "2 1 3")
	equal(t, "the files for one number", lake.countKept(`"main"."adopted"`, "a", "=", "2"), "1")
	equal(t, "the files for small floats", lake.countKept(`"main"."types"`, "a FLOAT", "<", "1.0"), "1")
	equal(t, "the files for late times", lake.countKept(`"main"."types"`, "a TIMESTAMPTZ", ">", "2027-01-01 00:00:00+00"), "0")
	equal(t, "the buckets", lake.text("SELECT partition_value FROM {}file_partition_value ORDER BY 1"), "0\n1")

	equal(t, "the view", duck.Text("FROM lake.reports.big ORDER BY id"), "2,n2\n8,eight")
	equal(t, "the comments", lake.text("SELECT value FROM {}tag UNION ALL SELECT value FROM {}column_tag ORDER BY 1"), "a view\nit's nested\nrenamed")
	for _, reader := range readers {
		matches(t, "the view", reader.Read("reports/big.view.sql"), `(?s)FROM main.t WHERE id > 0;.*IS 'a view'`)
		matches(t, "the table's comment", reader.Read("main/t/table.json"), `it's nested`)
	}
	equal(t, "the last error", mount.Status().LastError.Message, "")
}

func TestCatalogsOfTwoMountsJoinWhileCommitsGoOn(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1), appendID(2))
	reading := bucket.Another()
	first := m.Mount(reading.URL("lake"))
	second := m.MountAt(m.Path("it's mounted"), "shop="+bucket.URL("lake"))

	before := first.Read(catalogName)
	stored, _ := rig.Count(reading.Take(), "^GET lake/data/")
	equal(t, "the requests for data", stored, 0)

	a := attach(t, duck, "a", first.Path(catalogName))
	b := attach(t, duck, "b", second.Path("shop/@head", catalogName))
	const uuids = "SELECT table_uuid FROM {}table UNION ALL SELECT schema_uuid FROM {}schema"
	equal(t, "the UUIDs that both have", duck.Text("(%s) INTERSECT (%s)", a.sql(uuids), b.sql(uuids)), "")

	w.Apply(deleteWhere("t", "id = 1"))
	w.Apply(rename("t", "u"))
	attach(t, duck, "later", first.Path("@head", catalogName))
	const join = "SELECT id, id IN (FROM later.u) FROM a.t JOIN b.t USING (id) ORDER BY id"
	equal(t, "the join", duck.Text(join), "1,false\n2,true")
	equal(t, "the first catalog is as it was", first.Read("@snapshot", a.snapshot, catalogName) == before, true)

	// The command line is of the release that the extension is for, and older than the DuckDB that wrote the file.
	script := fmt.Sprintf("ATTACH %s AS c (READ_ONLY, STORAGE_VERSION 'latest'); SELECT table_name FROM c.ducklake_table", rig.Quote(first.Path(catalogName)))
	equal(t, "what DuckDB 1.5 finds", m.Exec(rig.Tool(t, "duckdb"), "-csv", "-noheader", "-c", script), "u")
}

func TestTheCatalogOfAWarehouse(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	shelf := rig.BucketShelf(t)
	events := rig.NewHandmadeDelta(shelf, duck, "house/events")
	events.Append(1, 2)
	events.Append(3)
	rig.NewHandmadeDelta(shelf, duck, "house/future").RequireFeature("timeTravelToTomorrow")
	shelf.Put("house/plain/day=1/a.parquet", duck.ParquetOf("SELECT 5 AS id"))
	mount := m.Mount(shelf.URL("house"))

	shelf.Bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/plain/") && rig.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
	head := must(os.Readlink(mount.Path("@head")))
	failsWith(t, "the catalog while a table is out of reach", errorOf(os.ReadFile(mount.Path(head, catalogName))), syscall.EIO)
	matches(t, "its cause", mount.Status().LastError.Message, "cannot be made: table main.plain")

	shelf.Bucket.Intercept(nil)
	rig.Eventually(t, "the catalog can be read", func() bool { return errorOf(os.ReadFile(mount.Path(head, catalogName))) == nil })
	lake := attach(t, duck, "lake", mount.Path(head, catalogName))
	equal(t, "the Delta table", duck.Text("FROM lake.events ORDER BY n"), "1\n2\n3")
	equal(t, "its files for one value", lake.countKept(`"main"."events"`, "n", "=", "3"), "1")
	equal(t, "the folder", duck.Text("FROM lake.plain"), "5,1")

	_, err := duck.Try("SELECT count(*) FROM (" + lake.text("SELECT sql FROM {}view WHERE view_name = 'future'") + ")")
	matches(t, "the table that cannot be shown", fmt.Sprint(err), "rlfs cannot show the table main.future: .*timeTravelToTomorrow")
}
