package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestBrowsingFetchesOnlyWhatItShows(t *testing.T) {
	const groups, groupRows, groupBytes = 20, 51_200, 51_200 * 8
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	rows := fmt.Sprintf("SELECT hash(range) AS n FROM range(%d)", groups*groupRows)
	duck := rig.NewDuck(t)
	file := duck.Save(m.Path("rows.parquet"), rows, fmt.Sprint("ROW_GROUP_SIZE ", groupRows), "COMPRESSION uncompressed")
	w := newLake(m, root, "")
	w.Apply(appendFile("t", file))
	w.Apply(deleteWhere("t", "n = hash(7::BIGINT)"))
	w.Apply(alterT(`"add_column": {"name": "note", "type": "VARCHAR"}`))
	mount := m.Mount(root)

	// fetches holds some work to so many row groups. The rest is for footers, and for the edges of blocks.
	fetches := func(what string, most int64, work func()) {
		t.Helper()
		bucket.Take()
		work()
		if _, bytes := rig.Count(bucket.Take(), "^GET lake/data/"); bytes > most*groupBytes*3/2 {
			t.Errorf("%s fetched %d bytes, for %d row groups of %d", what, bytes, most, groupBytes)
		}
	}

	fetches("a crawl and about.txt", 0, func() {
		m.Exec("du", "-s", "--apparent-size", mount.Path())
		m.Exec("tar", "-cf", "texts.tar", "--exclude", "data", "-C", mount.Path("@snapshot/1"), "main")
		matches(t, "about.txt", mount.Read("main/t/about.txt"), "1,023,999 rows of 2 columns")
	})
	fetches("two rows at the edge of a row group", 2, func() {
		want := duck.Text("SELECT hash(range) FROM range(%d, %d)", 10*groupRows-1, 10*groupRows+1)
		equal(t, "the rows", mount.Read("@snapshot/1/main/t/@rows", fmt.Sprint(10*groupRows, "..", 10*groupRows+1, ".csv")), "n\n"+want+"\n")
	})
	fetches("the diff of a delete and an alter", 1, func() {
		matches(t, "the diff", m.Run("diff", root, "t", "1", "head"), "1 change to columns, 1 row deleted\n")
	})
	fetches("the diff of a load", 1, func() {
		matches(t, "the diff", m.Run("diff", root, "t", "0", "1"), "1,024,000 rows inserted\n")
	})
}

func TestASourcesVersionsCanBeComparedAndQueried(t *testing.T) {
	m := machine(t)
	shelf := rig.LocalShelf(t)
	table := rig.NewHandmadeDelta(shelf, rig.NewDuck(t), "warehouse/events")
	table.Append(1, 2)
	table.Append(3)
	table.Optimize()
	table.Overwrite(2, 3, 4)

	for _, source := range []string{table.URL(), shelf.URL("warehouse")} {
		matches(t, "the diff", m.Run("diff", source, "events", "2", "head", "--json"), `"inserted":\[\{"n":4\}\],"deleted":\[\{"n":1\}\]`)
		matches(t, "an optimize", m.Run("diff", source, "events", "2", "3"), "from 2 to 3: no difference$")
		equal(t, "AT", query(m, source, "SELECT sum(n) FROM events AT (VERSION => 1)"), "3")
		m.Refused(1, "events AT 9: ", "sql", source, "FROM events AT (VERSION => 9)")
		equal(t, "the commits since long ago", strings.Count(m.Run("log", source, "--since", "1971-01-01"), "\n"), strings.Count(m.Run("log", source), "\n"))
		m.Refused(1, "version 99|snapshot 99; ", "diff", source, "events", "1", "99")
		equal(t, "the tables", query(m, source, "SHOW TABLES"), "events")
		equal(t, "the columns", query(m, source, "SELECT column_name FROM information_schema.columns"), "n")
	}
	matches(t, "the log", m.Run("log", table.URL(), "--since", "3"), `\A4 [^\n]*\z`)

	for from, oldest := range map[string]string{"head": "4", "2999-01-01": "4", "1971-01-01": "0"} {
		m.Run("import", from, table.URL(), "--from-snapshot", from)
		matches(t, "an import from "+from, m.Run("log", from), `\A`+oldest+" ")
	}
}

func TestOtherReadersTakeAQuerysParquetAndArrow(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "id BIGINT, name VARCHAR").Apply(rig.AppendText("t", "id,name\n9223372036854775807,é\n2,\n"))

	for format, reader := range map[string]string{"parquet": "read_parquet", "arrow": "read_ipc_stream", "arrow-file": "read_ipc"} {
		result := m.Try("sql", "lake", "SELECT sum(id), list(name ORDER BY id) FROM t", "--format", format)
		read := fmt.Sprintf("import polars; print(polars.%s(%q).row(0))", reader, m.Write("result", result.Stdout))
		equal(t, format, m.Exec(needPython(t, frameLibraries), "-c", read), "(Decimal('9223372036854775809'), [None, 'é'])")
	}
}

func TestTheCommandThatARefusedRangeNamesGivesItsRows(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "")
	w.Apply(appendFile(`"it's $x"`, rig.NewDuck(t).Save(m.Path("rows.parquet"), "FROM range(1, 100003) t(id)")))
	w.Apply(deleteWhere(`"it's $x"`, "id = 2"))

	_, command, _ := strings.Cut(m.Try("cat", "lake", "@snapshot/1/main/it's $x/@rows/2..999999.csv").Stderr, "or use: ")
	rows := m.Exec("sh", "-c", strings.Replace(command, "ROOT", "lake", 1))
	equal(t, "they are the range's", rows == "id\n"+series(2, 100002), true)
}
