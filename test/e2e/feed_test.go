package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func alterT(change string) string { return `{"alter": {"table": "t", ` + change + `}}` }

// lakeWithAlters has rows from before and after each kind of alter, and returns the folder of their insertion.
func lakeWithAlters(m *rig.Machine, root string) string {
	w := newLake(m, root, "id INT, gone VARCHAR, price FLOAT, place STRUCT(city VARCHAR, zip SMALLINT), seen TIMESTAMP_MS")
	rows := "SELECT range::INT AS id, 'x' AS gone, (hash(range) % 100000)::FLOAT AS price, {city: 'c' || range % 9, zip: 1::SMALLINT} AS place FROM range(400000)"
	w.Apply(appendFile("t", rig.NewDuck(m.T).Save(m.Path("a.parquet"), rows)))
	for i, change := range []string{
		`"add_column": {"name": "currency", "type": "VARCHAR", "default": "EUR"}`,
		`"drop_column": {"name": "gone"}`,
		`"set_type": {"name": "id", "type": "BIGINT"}`,
		`"set_type": {"name": "price", "type": "DOUBLE"}`,
		`"set_type": {"name": "seen", "type": "TIMESTAMP"}`,
		`"add_column": {"name": "place.land", "type": "VARCHAR", "default": "PT"}`,
		`"rename_column": {"name": "place.city", "new_name": "town"}`,
	} {
		w.Apply(alterT(change))
		w.Apply(appendID(400000 + i))
	}
	return "@changes/1..16/main/t/inserted"
}

func TestEveryReaderTakesChangesAcrossAltersAsOneFolder(t *testing.T) {
	m := machine(t)
	folder := lakeWithAlters(m, "lake")
	mount := m.Mount("lake")
	rig.NewDuck(t).Same(mount.Parquet(folder), mount.Parquet("main/t/data"))

	const compare = `
import sys, pandas, polars
feed, table = sys.argv[1:]
assert polars.read_parquet(feed + "/*.parquet").sort("id").equals(polars.read_parquet(table + "/*.parquet").sort("id"))
assert pandas.read_parquet(feed).sort_values("id", ignore_index=True).equals(pandas.read_parquet(table))
print(len(pandas.read_parquet(feed)))`
	equal(t, "the rows", m.Exec(needPython(m.T, "polars, pandas"), "-c", compare, mount.Path(folder), mount.Path("main/t/data")), "400007")
}

func TestChangesHaveTheSameBytesOnEveryMount(t *testing.T) {
	m := machine(t)
	folder := lakeWithAlters(m, "lake")
	want := contents(t, m.Mount("lake").Path(folder))

	m.Binary = m.Write("on-one-core", fmt.Sprintf("#!/bin/sh\nexec %s -c 0 %s \"$@\"\n", rig.Tool(t, "taskset"), rlfs))
	rig.Check(t, os.Chmod(m.Binary, 0o755))
	mount := m.Mount("lake", "--memory", "128MiB")
	equal(t, "the files are the same", maps.Equal(contents(t, mount.Path(folder)), want), true)

	for name, content := range contents(t, mount.Path("@changes/1..6/main/t/inserted")) {
		if other, shared := want[name]; shared && other != content {
			t.Errorf("%s has other bytes in another range", name)
		}
	}
}

func TestListingChangesReadsNoDataAndAnOutageHidesNoFile(t *testing.T) {
	m, bucket := machine(t), rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1))
	w.Apply(alterT(`"add_column": {"name": "note", "type": "VARCHAR"}`))
	w.Apply(appendID(2))
	reader, duck := bucket.Another(), rig.NewDuck(t)
	mount := m.Mount(reader.URL("lake"), "--timeout", "1s")
	const folder = "@changes/1..4/main/t/inserted"
	files := mount.List(folder)
	equal(t, "reads of data", count(reader.Take(), "^GET lake/data/"), 0)

	mount.Read(folder, files[1]) // the file that needs no change is cached, and could pass for all the rows
	reader.Intercept(hold)
	if rows, err := duck.Try("SELECT id FROM " + mount.Parquet(folder)); err == nil {
		t.Errorf("without the store, the rows were %s", rows)
	}
	reader.Intercept(nil)
	rig.Eventually(t, "the rows could be read", func() bool {
		rows, _ := duck.Try("SELECT id FROM " + mount.Parquet(folder))
		return rows == "1\n2"
	})
}

func TestAReplicaSurvivesADroppedAndRestoredColumn(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR")
	w.Apply(rig.AppendText("t", "id,note\n1,x\n1,\n"))
	server := m.Serve("lake")
	const rows = "SELECT id, coalesce(note, 'none') FROM t ORDER BY 2"
	equal(t, "the rows", rig.Rows(server.Ask(rows)), "1,none\n1,x")

	w.Apply(alterT(`"drop_column": {"name": "note"}`))
	w.Apply(`{"restore": {"table": "t", "to": 2}}`)
	equal(t, "the rows after the restore", rig.Rows(server.Ask(rows)), "1,none\n1,x")
}

func TestTheManualsCronScriptFailsLoudly(t *testing.T) {
	m := machine(t)
	rig.Tool(t, "duckdb")
	rig.Tool(t, "jq")
	page := string(must(os.ReadFile(rig.Checkout() + "/docs/feed.md")))
	script := m.Write("follow.sh", regexp.MustCompile("(?s)<<'END'\n(.*?)\nEND").FindStringSubmatch(page)[1])
	fails := func(pattern string) {
		t.Helper()
		before := string(must(os.ReadFile(m.Path("last-run"))))
		result := rig.Start(t, m.Command("sh", script)).Wait()
		equal(t, "it failed", result.Code != 0, true)
		matches(t, "its message", result.Stderr, pattern)
		equal(t, "its place", string(must(os.ReadFile(m.Path("last-run")))), before)
	}

	w := newLake(m, "lake", "")
	w.Apply(`{"create": {"table": "orders", "columns": "id INT"}}`)
	m.Write("last-run", "1\n")
	fails("@head")

	m.MountAt(m.Path("mnt"), "lake")
	w.Apply(rig.AppendText("orders", "id\n1\n"))
	w.Apply(`{"alter": {"table": "orders", "add_column": {"name": "note", "type": "VARCHAR", "default": "none"}}}`)
	m.Exec("sh", script)
	equal(t, "the new rows", string(must(os.ReadFile(m.Path("new-3.csv")))), "id,note\n1,none\n")

	w.Apply(rig.AppendText("orders", "id\n2\n"))
	w.Apply(rig.AppendText("orders", "id\n3\n"))
	w.Apply(`{"expire": {"keep_last": 1}}`)
	fails("snapshot 3 has expired")
}
