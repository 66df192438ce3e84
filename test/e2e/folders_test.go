package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// onEachShelf runs a test with another program's files in a local folder, and in S3, to which nothing may be written.
func onEachShelf(t *testing.T, test func(t *testing.T, m *rig.Machine, shelf *rig.Shelf, duck *rig.Duck)) {
	t.Parallel()
	for name, newShelf := range rig.Shelves {
		t.Run(name, func(t *testing.T) {
			m := machine(t)
			shelf := newShelf(t)
			test(t, m, shelf, rig.NewDuck(t))

			if shelf.Bucket != nil {
				writes, _ := rig.Count(shelf.Bucket.Take(), "^(PUT|POST|DELETE) ")
				equal(t, "writes to the source", writes, 0)
			}
		})
	}
}

// awaitRows waits until a table of a mount has some rows, which are spelled with spaces between them.
func awaitRows(t *testing.T, duck *rig.Duck, mount *rig.Mount, table, want string) {
	t.Helper()
	rig.Eventually(t, table+" had the rows "+want, func() bool {
		got, err := duck.Try("FROM " + mount.Parquet(table, "data") + " ORDER BY ALL")
		return err == nil && strings.ReplaceAll(got, "\n", " ") == want
	})
}

// awaitFailure waits until a table cannot be listed.
func awaitFailure(t *testing.T, mount *rig.Mount, table string) {
	t.Helper()
	rig.Eventually(t, table+" failed", func() bool { return errorOf(os.ReadDir(mount.Path(table, "data"))) != nil })
}

func TestAFolderIsFollowedAsFilesComeChangeAndGo(t *testing.T) {
	onEachShelf(t, func(t *testing.T, m *rig.Machine, shelf *rig.Shelf, duck *rig.Duck) {
		shelf.Put("events/n=1/a.parquet", duck.ParquetOf("SELECT 1 AS id"))
		mount := m.Mount(shelf.URL("events"), "--max-staleness", "50ms")
		awaitRows(t, duck, mount, "main/events", "1,1")

		shelf.Put("events/n=2/b.parquet", duck.ParquetOf("SELECT 5000000000 AS id, 'new' AS note"))
		awaitRows(t, duck, mount, "main/events", "1,NULL,1 5000000000,new,2")
		equal(t, "partitions", strings.Join(mount.List("main/events/@partitions"), " "), "n_key=1 n_key=2")

		shelf.Put("events/n=1/a.parquet", duck.ParquetOf("SELECT 3 AS id, 'changed' AS note"))
		shelf.Put("events/n=01x/c.parquet", duck.ParquetOf("SELECT 4 AS id"))
		awaitRows(t, duck, mount, "main/events", "3,changed,1 4,NULL,01x 5000000000,new,2")

		shelf.Delete("events/n=1/a.parquet")
		shelf.Delete("events/n=2/b.parquet")
		awaitRows(t, duck, mount, "main/events", "4,01x")

		shelf.Delete("events/n=01x/c.parquet")
		awaitFailure(t, mount, "main/events")
		shelf.Put("events/d.parquet", duck.ParquetOf("SELECT 'again' AS word"))
		awaitRows(t, duck, mount, "main/events", "again")
	})
}

func TestAFolderIsTheTableThatAppendingItMakes(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	python(m, "meanings.py")

	tables := map[string][]string{
		"took":    {"took-s", "n=01/took-ms", "n=02/took-us"},
		"indexes": {"index-range", "index-named", "index-unnamed"},
		"kinds":   {"day2=2026-01-02/kinds", "day2=__HIVE_DEFAULT_PARTITION__/int128"},
		"dates":   {"spark-legacy", "spark-3"},
		"nulls":   {"a=x%2Fy/null", "b/null-pandas", "c/filled"},
		"seen":    {"bare-ms", "bare-us"},
	}
	m.Run("init", "lake")
	for table, files := range tables {
		for _, file := range files {
			m.Write(filepath.Join("w", table, file+".parquet"), readText(m.Path(filepath.Base(file)+".parquet")))
		}
		m.Write(filepath.Join("w", table, "_temporary/0/part.parquet"), "unfinished")
		m.Run("append", "lake", table, "w/"+table, "--in-place", "--create")
	}

	appended := m.Mount("lake", "--allow-data", m.Path("w"))
	mounted := m.Mount("w")
	for table := range tables {
		duck.Same(mounted.Parquet("main", table, "data"), appended.Parquet("main", table, "data"))
	}

	// A finer unit changes the counts of the files that were there before.
	m.Write("w/took/n=03/a.parquet", readText(m.Path("took-ns.parquet")))
	awaitRows(t, duck, mounted, "main/took", "1,03 2000000000,NULL 3000000000,01 4000000000,02")
}

func TestAMountIsNoPartOfAFolder(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	duck.Save(m.Path("events/a.parquet"), "SELECT 1 AS id")
	duck.Save(m.Path("users/a.parquet"), "SELECT 2 AS id")
	users := m.MountAt(m.Path("events/mnt"), "users")

	equal(t, "the rows of events", query(m, "events", "FROM events"), "1")
	m.Refused(1, "lies in a mount of rlfs; give what is mounted there instead, which is .*users", "sql", users.Path("main/users"), "SELECT 1")
}

func TestABadTableOfAWarehouseFailsAloneAndByName(t *testing.T) {
	onEachShelf(t, func(t *testing.T, m *rig.Machine, shelf *rig.Shelf, duck *rig.Duck) {
		shelf.Put("w/users/a.parquet", duck.ParquetOf("SELECT 1 AS id, 'Ann' AS name"))
		shelf.Put("w/sales.db/orders/day=1/a.parquet", duck.ParquetOf("SELECT 1 AS buyer"))
		shelf.Put("w/sales.db/broken/a.parquet", []byte("id,name\n1,one\n2,two\n"))
		shelf.Touch("w/old/.hoodie/hoodie.properties", "w/old/a.parquet")

		mount := m.Mount(shelf.URL("w"), "--max-staleness", "50ms")
		equal(t, "main", strings.Join(mount.List("main"), " "), "old users")
		equal(t, "sales", strings.Join(mount.List("sales"), " "), "broken orders")
		awaitFailure(t, mount, "main/old")
		awaitFailure(t, mount, "sales/broken")
		awaitRows(t, duck, mount, "sales/orders", "1,1")

		var status struct {
			Roots map[string]struct {
				Source struct{ Failed map[string]string }
			}
		}
		rig.Check(t, json.Unmarshal([]byte(mount.Read("@status.json")), &status))
		failed := status.Roots["w"].Source.Failed
		matches(t, "why old fails", failed["main.old"], "a Hudi table")
		matches(t, "why broken fails", failed["sales.broken"], "broken/a.parquet: it is not a Parquet file")

		shelf.Put("w/sales.db/broken/a.parquet", duck.ParquetOf("SELECT 7 AS id"))
		awaitRows(t, duck, mount, "sales/broken", "7")
		shelf.Put("w/late/a.parquet", duck.ParquetOf("SELECT 8 AS id"))
		awaitRows(t, duck, mount, "main/late", "8")

		equal(t, "a join", query(m, shelf.URL("w"), "SELECT name, day FROM users JOIN sales.orders ON id = buyer"), "Ann,1")
	})
}

func TestOneTableOfALargeWarehouseCostsLittleMore(t *testing.T) {
	for _, schema := range []string{"main", "sales"} {
		t.Run(schema, func(t *testing.T) {
			m := machine(t)
			duck := rig.NewDuck(t)
			content := duck.ParquetOf("SELECT 1 AS id")

			requestsAmong := func(tables int) int {
				shelf := rig.BucketShelf(t)
				for i := range tables {
					shelf.Put(strings.Replace(fmt.Sprintf("w/%s/a%d/a.parquet", schema, i), "main/", "", 1), content)
				}
				mount := m.Mount(shelf.URL("w"), "--max-staleness", "1h")
				awaitRows(t, duck, mount, schema+"/a7", "1")
				return len(shelf.Bucket.Take())
			}
			few := requestsAmong(10)
			many := requestsAmong(1000)
			t.Logf("%d requests among 10 tables, and %d among 1,000", few, many)
			if many > few+2 {
				t.Error("the large warehouse may cost only the two listings that its first page leaves open")
			}
		})
	}
}

func TestARemountOfAFolderOnlyListsIt(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	shelf := rig.BucketShelf(t)
	for i := range 3 {
		shelf.Put(fmt.Sprintf("events/%d.parquet", i), duck.ParquetOf(fmt.Sprint("SELECT ", i, " AS id")))
	}

	var names []string
	for _, wantReads := range []int{3, 0} {
		mount := m.Mount(shelf.URL("events"))
		awaitRows(t, duck, mount, "main/events", "0 1 2")
		reads, _ := rig.Count(shelf.Bucket.Take(), "^GET ")
		equal(t, "reads", reads, wantReads)

		names = append(names, strings.Join(mount.List("main/events/data"), " "))
		mount.Stop()
	}
	equal(t, "the files' names after a remount", names[1], names[0])
}
