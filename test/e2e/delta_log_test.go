package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// deltaReaders compares what Polars and delta-rs make of a table's _delta_log with its data/, by scan_delta.py.
type deltaReaders struct {
	t       rig.T
	process *rig.Process
	folders io.Writer
	asked   int
}

// startDeltaReaders takes the most filters to try on each table.
func startDeltaReaders(m *rig.Machine, filters int) *deltaReaders {
	command := m.Command(rig.Tool(m.T, "deltalake-python"), pythonScript("scan_delta.py"), fmt.Sprint(filters))
	folders, err := command.StdinPipe()
	rig.Check(m.T, err)
	return &deltaReaders{t: m.T, process: rig.Start(m.T, command), folders: folders}
}

func (r *deltaReaders) check(folder string) {
	r.t.Helper()
	_, err := fmt.Fprintln(r.folders, folder)
	rig.Check(r.t, err)
	r.asked++
	r.process.Await("it had read "+folder, func() bool { return strings.Count(r.process.Stdout(), "\n") == r.asked })

	answer := strings.Split(r.process.Stdout(), "\n")[r.asked-1]
	if answer != "ok" {
		r.t.Fatalf("%s: %s", folder, answer)
	}
}

// hardColumns have, as SQL, values whose bounds are easy to get wrong.
var hardColumns = []struct {
	name, kind string
	values     []string
}{
	{"u8", "UTINYINT", []string{"0", "255"}},
	{"u32", "UINTEGER", []string{"0", "4294967295"}},
	{"big", "BIGINT", []string{"-9007199254740993", "9007199254740993"}},
	{"f", "FLOAT", []string{"0.1", "'-0.0'"}},
	{"nan", "DOUBLE", []string{"'-inf'", "'nan'"}},
	{"dec", "DECIMAL(38,10)", []string{"'-0.0000000001'", "'9999999999999999999999999999.9999999999'"}},
	{"day", "DATE", []string{"'0001-01-01'", "'9999-12-31'"}},
	{"ts", "TIMESTAMP", []string{"'1969-12-31 23:59:59.999999'", "'9999-12-31 23:59:59.997001'"}},
	{"forever", "TIMESTAMP", []string{"'2026-01-01'", "'infinity'"}},
	{"tz", "TIMESTAMPTZ", []string{"'2026-01-01 00:00:00.000999+00'", "'2026-01-01 00:00:00.001001+00'"}},
	{"cut", "VARCHAR", []string{"repeat('é', 40) || 'a'", "repeat('é', 40) || 'z'"}},
	{"\"a b,`c`.d\"", "VARCHAR", []string{"''", "chr(10) || '\"'"}},
	{"ok", "BOOLEAN", []string{"false", "true"}},
	{"id", "UUID", []string{"'00000000-0000-0000-0000-000000000001'", "'ffffffff-0000-0000-0000-000000000000'"}},
	{"s", "STRUCT(l INT[], f DOUBLE, n INT)", []string{"{l: [1], f: 'nan', n: NULL}", "{l: NULL, f: 1, n: 2}"}},
	{"m", "MAP(VARCHAR, INT)", []string{"MAP {}", "MAP {'a': 1}"}},
}

// hardRow is SQL for a row of each hard column's first or second value. Any other choice is all NULL.
func hardRow(choice int) string {
	var list []string
	for _, c := range hardColumns {
		value := "NULL"
		if choice < len(c.values) {
			value = c.values[choice]
		}
		list = append(list, fmt.Sprintf("(%s)::%s AS %s", value, c.kind, c.name))
	}
	return "SELECT " + strings.Join(list, ", ")
}

func TestDeltaReadersPruneHardValuesRightly(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	readers := startDeltaReaders(m, 1000)
	m.Run("init", "lake")

	m.Run("append", "lake", "hard", "--create",
		duck.Save(m.Path("0.parquet"), hardRow(0)),
		duck.Save(m.Path("1.parquet"), hardRow(1)+" UNION ALL "+hardRow(2)),
		duck.Save(m.Path("2.parquet"), hardRow(2)))

	// One NaN in over a hundred files leaves its column's stats in use.
	m.Run("create", "lake", "rare", "n INT, f DOUBLE", "--partition-by", "n")
	m.Run("append", "lake", "rare", duck.Save(m.Path("rare.parquet"), "SELECT i::INT AS n, if(i = 7, 'nan', '1')::DOUBLE AS f FROM range(101) AS r(i)"))
	m.Run("create", "lake", "empty", "id INT NOT NULL, s STRUCT(at TIMESTAMP)")

	mount := m.Mount("lake")
	readers.check(mount.Path("@head/main/hard"))
	readers.check(mount.Path("@head/main/empty"))
	equal(t, "the rows beside a rare NaN", deltaPython(m, "filter", mount.Path("@head/main/rare")), "1")
}

// deltaPython runs one of the commands of delta_reader.py.
func deltaPython(m *rig.Machine, args ...string) string {
	m.T.Helper()
	return m.Exec(rig.Tool(m.T, "deltalake-python"), append([]string{pythonScript("delta_reader.py")}, args...)...)
}

// Polars and delta-rs resolve a table's path once. Spark does not, nor can a reader of a bucket. So here the table's folder is a
// real one, and what is in it leads through @head.
func TestADeltaReaderThatKeepsAPathThroughHeadIsNeverStale(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "id INT").Apply(appendID(1))
	mount := m.Mount("lake")

	rig.Check(t, os.Mkdir(m.Path("moving"), 0o777))
	for _, name := range []string{"_delta_log", "data"} {
		rig.Check(t, os.Symlink(mount.Path("@head/main/t", name), m.Path("moving", name)))
	}

	m.Write("2.csv", "id\n2\n")
	seen := deltaPython(m, "follow", "moving",
		"rlfs append lake t 2.csv",
		"rlfs create lake other 'x INT'",
		"rlfs delete lake t --where 'id = 1'",
		"rlfs alter lake t rename-column id key",
		"rlfs drop lake t && rlfs rename lake other t")
	equal(t, "what it read", seen, `2 {'id': [1]}
3 {'id': [1, 2]}
3 {'id': [1, 2]}
5 {'id': [2]}
6 {'key': [2]}
8 {'x': []}`)
}

func TestASourcesDeltaLogIsTheSameFromAnyCache(t *testing.T) {
	m := machine(t)
	d := &deltaTable{m: m, url: m.Path("events")}
	d.start(d.url)
	readers := startDeltaReaders(m, 20)

	d.step("create")
	early := m.Mount(d.url)
	d.step("append")
	version := d.step("delete")
	late := m.Mount(d.url, "--cache-dir", "other")

	table := fmt.Sprint("main/events/@version/", version)
	names := early.List(table, "_delta_log")
	equal(t, "the commit", names[len(names)-1], fmt.Sprintf("%020d.json", version))
	for _, name := range names {
		equal(t, name+" is the same", late.Read("@head/main/events/_delta_log", name) == early.Read(table, "_delta_log", name), true)
	}
	readers.check(early.Path(table))
}

func TestRlfsReadsItsOwnDeltaLogAndTheDataBesideIt(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	w.Apply(appendID(1))
	w.Apply(appendID(2))
	mount := m.Mount("lake")
	table := mount.Path("@head/main/t")

	for _, name := range []string{"_delta_log", "data"} {
		rig.Check(t, os.CopyFS(m.Path("copy", name), os.DirFS(filepath.Join(table, name))))
	}
	equal(t, "the sum in a copy", query(m, "copy", "SELECT sum(id) FROM copy"), "3")

	appended := m.Try("append", "lake", "again", table+"/data", mount.Path("main/t/data"), filepath.Join(table, "data", mount.List("main/t/data")[0]), "--create")
	equal(t, "what append said of Delta", strings.Contains(appended.Stderr, "Delta"), false)
	equal(t, "the sum of what was appended", query(m, "lake", "SELECT sum(id) FROM again"), "7")
	equal(t, "the mount's last error", mount.Status().LastError.Message, "")
}

func TestADeltaReaderIsToldWhyThereIsNoLog(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "starts TIME")

	for table, why := range map[string]string{
		"@head/main/t": "column starts has the type TIME, which Delta lacks; read its data/",
		"main/t":       "only a pinned table has a _delta_log; give a Delta reader @head/main/t",
	} {
		mount := m.Mount("lake")
		equal(t, table, deltaPython(m, "open", mount.Path(table)), "failed")
		mount.Await("it had logged the cause", func() bool { return strings.Contains(mount.Stderr(), why) })
	}
}

func TestOneDayOfAThousandFilesThroughScanDeltaTakesFewRequests(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")

	// A year of 6 million rows in ten columns, in 1,000 files of about 300 KB.
	deltaPython(m, "write-year", "in")
	m.Run("init", root)
	m.Run("append", root, "t", "in", "--create")

	mount := m.Mount(root, "--cache-dir", "cold")
	bucket.Take()
	got := deltaPython(m, "day", mount.Path("@head/main/t"), "2026-07-01")
	want := duck.Text("SELECT count(id), sum(amount) FROM %s WHERE day = '2026-07-01'", rig.Parquet(m.Path("in/49*.parquet")))
	equal(t, "the day's rows and sum", got, want)

	requests, bytes := rig.Count(bucket.Take(), "^GET lake/data/")
	t.Logf("%d requests for data, of %d bytes in all", requests, bytes)
	if requests == 0 || requests >= 20 {
		t.Errorf("one day took %d requests for data, want under 20", requests)
	}
}
