package e2e

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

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
	rows := m.Exec(needPython(m.T, "polars, pandas"), "-c", compare, mount.Path(folder), mount.Path("main/t/data"))
	equal(t, "the rows", rows, "400007")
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
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1))
	w.Apply(alterT(`"add_column": {"name": "note", "type": "VARCHAR"}`))
	w.Apply(appendID(2))

	reader := bucket.Another()
	duck := rig.NewDuck(t)
	mount := m.Mount(reader.URL("lake"), "--timeout", "1s")
	const folder = "@changes/1..4/main/t/inserted"
	files := mount.List(folder)
	equal(t, "reads of data", count(reader.Take(), "^GET lake/data/"), 0)

	mount.Read(folder, files[1]) // the file that needs no change is cached, and could pass for all the rows
	reader.Intercept(hold)
	rows, err := duck.Try("SELECT id FROM " + mount.Parquet(folder))
	if err == nil {
		t.Errorf("without the store, the rows were %s", rows)
	}

	reader.Intercept(nil)
	rig.Eventually(t, "the rows could be read", func() bool {
		rows, _ := duck.Try("SELECT id FROM " + mount.Parquet(folder))
		return rows == "1\n2"
	})
}
