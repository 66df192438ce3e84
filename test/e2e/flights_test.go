package e2e

import (
	"os"
	"testing"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/test/rig"
)

const flightsFile = "data/flights-3m.parquet"

// TestFlights is the main job, on real data.
func TestFlights(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"local", "MinIO"} {
		t.Run(store, func(t *testing.T) {
			flights := rig.Shared(t, flightsFile)
			duckdb := rig.Tool(t, "duckdb")
			m := machine(t)
			root := "lake"
			if store == "MinIO" {
				root = rig.MinIO(t).URL("lakes/flights")
			}

			w := newLake(m, root, "")
			equal(t, "the first snapshot", m.Run("append", root, "flights", flights, "--create", "--socket", w.Socket), "1")
			m.Run("delete", root, "flights", "--where", "origin = 'SFO'")
			mount := m.Mount(root)

			ask := func(source, where string) string {
				return m.Exec(duckdb, "-csv", "-c", "SELECT origin, count(*), sum(delay) FROM "+source+" WHERE "+where+" GROUP BY ALL ORDER BY ALL")
			}
			equal(t, "snapshot 1", ask(mount.Parquet("@snapshot/1/main/flights/data"), "true"), ask(rig.Parquet(flights), "true"))
			equal(t, "snapshot 2", ask(mount.Parquet("@snapshot/2/main/flights/data"), "true"), ask(rig.Parquet(flights), "origin <> 'SFO'"))

			rows := m.Exec(duckdb, "-init", mount.Path("@snapshot/1/@views.sql"), "-csv", "-noheader", "-c", "SELECT count(*) FROM flights")
			equal(t, "rows through the views", rows, "3000000")
			m.Exec("sh", "-c", `cmp "$0" "$1"/*`, flights, mount.Path("@snapshot/1/main/flights/data"))
		})
	}
}

func TestChangesStoreOnlyWhatChanged(t *testing.T) {
	flights := rig.Shared(t, flightsFile)
	m := machine(t)
	bucket := rig.FakeS3(t)
	duck := rig.NewDuck(t)
	root := bucket.URL("lake")
	size := must(os.Stat(flights)).Size()
	w := newLake(m, root, "")
	w.Apply(appendFile("t", flights))
	w.Stop() // the next has nothing in memory
	w = m.StartWriter(root)

	for _, change := range []string{
		`"rename_column": {"name": "origin", "new_name": "source"}`,
		`"drop_column": {"name": "distance"}`,
		`"add_column": {"name": "note", "type": "VARCHAR"}`,
		`"add_column": {"name": "year", "type": "INT", "default": "2001"}`,
	} {
		before := w.Requests()
		w.Apply(alterT(change))
		after := w.Requests()

		written, read := after.BytesWritten-before.BytesWritten, after.BytesRead-before.BytesRead
		t.Logf("%s: wrote %d bytes and read %d, of %d", change, written, read, size)
		if written > size/100 || read > 2*blockcache.BlockSize {
			t.Error("that is more than footers")
		}
	}

	before := w.Requests().BytesWritten
	last := w.Apply(deleteWhere("t", "date::DATE = '2001-03-15'"))
	written := w.Requests().BytesWritten - before
	t.Logf("a day's delete wrote %d bytes", written)
	if written > size/4 {
		t.Error("that is over a quarter of the table")
	}

	const digest = "SELECT count(*), sum(hash(date, delay, source, destination, note, year)) FROM %s"
	stored := m.Mount(root).Parquet("@snapshot", last, "main/t/data")
	want := "(SELECT *, origin AS source, NULL::VARCHAR AS note, 2001 AS year FROM " + rig.Parquet(flights) + " WHERE date::DATE <> '2001-03-15')"
	equal(t, "the rows", duck.Text(digest, stored), duck.Text(digest, want))
}
