package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// valuesIn spells the sorted values of the column n of something that can follow FROM.
func valuesIn(duck *rig.Duck, source string) string {
	return strings.ReplaceAll(duck.Text("SELECT n FROM %s ORDER BY n", source), "\n", " ")
}

func TestTheWholeTreeWorksOnASource(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	table := rig.NewHandmadeDelta(rig.BucketShelf(t), duck, "events")
	table.Append(1, 2)
	table.Append(10)
	mount := m.Mount(table.URL(), "--max-staleness", "0")

	assert.Equal(t, "@prune", valuesIn(duck, mount.Parquet("main/events/@prune/n/5..")), "10")
	assert.Equal(t, "@time", valuesIn(duck, mount.Parquet("@time", table.Times[1].UTC().Format("2006-01-02T15:04:05.000Z"), "main/events/data")), "1 2")
	assert.Equal(t, "files.txt", len(strings.Fields(mount.Read("main/events/files.txt"))), 2)
	for _, path := range strings.Fields(mount.Read("main/events/@version/1/files.txt")) {
		assert.Equal(t, "a path in files.txt", valuesIn(duck, rig.Parquet(path)), "1 2")
	}
	assert.Equal(t, "history.jsonl", duck.Text("SELECT list(version ORDER BY snapshot)::VARCHAR FROM '%s'", mount.Path("main/events/history.jsonl")), "[0, 1, 2]")
	assert.Equal(t, "@lookup", mount.Read("main/events/@lookup/n/10"), `{"n":10}`+"\n")

	table.Append(11)
	table.Optimize()
	assert.Equal(t, "@lookup after commits", mount.Read("main/events/@lookup/n/11"), `{"n":11}`+"\n")
	replicas := mount.Status().Replicas
	assert.Equal(t, "rebuilds and syncs of the replica", []int{replicas.Rebuild, replicas.Syncs}, []int{1, 1})
	assert.Equal(t, "@changes", valuesIn(duck, mount.Parquet("@changes/2..4/main/events/inserted")), "11")
	assert.Equal(t, "a compaction deletes nothing", valuesIn(duck, mount.Parquet("@changes/4/main/events/deleted")), "")

	assert.Equal(t, "sql", m.Run("sql", table.URL(), "SELECT sum(n) AS s FROM events", "--snapshot", "2", "--format", "csv"), "s\n13")
	assert.Equal(t, "log", strings.Contains(m.Run("log", table.URL(), "events", "--last", "2"), "optimize main.events"), true)
}

func TestARootAndSourcesAreJoinedInOneQueryAndOneUnion(t *testing.T) {
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	rig.NewHandmadeDelta(shelf, duck, "delta/t").Append(1, 2)
	shelf.Put("plain/t/a.parquet", duck.ParquetOf("SELECT 2::BIGINT AS n"))
	m.Run("init", "lake")
	m.Run("append", "lake", "t", duck.Save(m.Path("t.parquet"), "SELECT unnest([2, 3])::BIGINT AS n"), "--create")
	all := []string{"d=" + shelf.URL("delta/t"), "p=" + shelf.URL("plain"), "lake"}

	const join = "SELECT n FROM d.main.t JOIN p.main.t USING (n) JOIN lake.main.t USING (n)"
	assert.Equal(t, "a join", m.Run(append(append([]string{"sql"}, all...), join, "--format", "csv")...), "n\n2")

	union := m.Mount(append(all, "--union")...)
	assert.Equal(t, "the union", valuesIn(duck, union.Parquet("@head/main/t/data")), "1 2 2 2 3")
	assert.Equal(t, "one of its sources", valuesIn(duck, union.Parquet("@root/d/main/t/@version/1/data")), "1 2")
	assert.Equal(t, "its log", len(strings.Split(union.Read("@log.jsonl"), `"root":"d"`)), 3)
}

func TestASourceThatCannotBeReadFailsTheCommandOnlyIfItIsAlone(t *testing.T) {
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	rig.NewHandmadeDelta(shelf, duck, "good").Append(1)
	rig.NewHandmadeDelta(shelf, duck, "bad").RequireFeature("teleport")

	m.Refused(1, "table main.bad cannot be read: .*teleport", "mount", shelf.URL("bad"), "mnt", "--daemon")
	m.Refused(1, "teleport", "sql", shelf.URL("bad"), "FROM bad")

	mount := m.Mount(shelf.URL("good"), shelf.URL("bad"))
	assert.Equal(t, "the other", valuesIn(duck, mount.Parquet("good/main/good/data")), "1")
	failsWith(t, "the bad one", errorOf(os.ReadDir(mount.Path("bad/main/bad/data"))), syscall.EIO)
	assert.Equal(t, "@status.json names it", strings.Contains(mount.Read("@status.json"), `"main.bad": "table main.bad cannot be read`), true)
}

// bytesUnder adds up the sizes of the files in a folder.
func bytesUnder(t *testing.T, dir string) (total int64) {
	assert.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += assert.Must(entry.Info()).Size()
		}
		return err
	}))
	return total
}

func TestAMirrorIsSmallAndItsCacheCanBeDeletedUnderTwoMounts(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	write := func(day int) {
		duck.Save(m.Path(fmt.Sprintf("events/day=%d/a.parquet", day)), "SELECT hash(range) AS n FROM range(40000)")
	}
	for day := range 20 {
		write(day)
	}
	mounts := []*rig.Mount{m.Mount("events", "--cache-dir", "cache"), m.Mount("events", "--cache-dir", "cache")}

	if mirror, table := bytesUnder(t, m.Path("cache")), bytesUnder(t, m.Path("events")); mirror*50 > table {
		t.Errorf("the cache has %d bytes for a table of %d", mirror, table)
	}

	for day := 20; day < 23; day++ {
		assert.NoError(t, os.RemoveAll(m.Path("cache")))
		write(day)
		for _, mount := range mounts {
			duck.Same(mount.Parquet("main/events/data"), fmt.Sprintf("(SELECT n, day FROM %s)", rig.Parquet(m.Path("events/*/*"))))
		}
	}
	assert.Equal(t, "both name the files alike", mounts[0].List("main/events/data"), mounts[1].List("main/events/data"))
}

func TestFilesAreFoundAgainAfterTheirMirrorIsLost(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	table := rig.NewHandmadeDelta(rig.LocalShelf(t), duck, "t")
	table.Append(1)
	m.Mount(table.URL()).Stop() // so that the next has the mirror, and none of the file's bytes
	mount := m.Mount(table.URL())
	file := mount.Path("@snapshot/1/main/t/data", mount.List("@snapshot/1/main/t/data")[0])
	modified := assert.Must(os.Stat(file)).ModTime()

	// A file that has another version than the pinned one makes the mount give up its mirror.
	source := assert.Must(filepath.Glob(table.URL() + "/*.parquet"))[0]
	assert.NoError(t, os.Chtimes(source, modified, modified))
	failsWith(t, "the first read", errorOf(os.ReadFile(file)), syscall.EIO)

	rig.Eventually(t, "the same path can be read", func() bool { return errorOf(os.ReadFile(file)) == nil })
	assert.Equal(t, "its rows", valuesIn(duck, rig.Parquet(file)), "1")
}

func TestChangesAcrossASnapshotThatTheSourceHasExpiredAreFoundAgain(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	catalog := m.AppendOnlyDuckLake(duck, "old", 3)
	inCatalog(duck, catalog, "DELETE FROM ducklake_snapshot WHERE snapshot_id = 2; DELETE FROM ducklake_snapshot_changes WHERE snapshot_id = 2")

	cache := m.Path("shared-cache")
	for range 2 {
		mount := m.Mount(catalog, "--cache-dir", cache)
		assert.Equal(t, "the rows inserted", duck.Text("SELECT count(*) FROM %s", mount.Parquet("@changes/1..3/main/t/inserted")), "2")
	}
}

func TestADuckLakesDataCanBeNamedForReading(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", m.Write("t.csv", "n\n7\n"), "--create")
	m.Run("export", "lake", "shop.ducklake")
	assert.NoError(t, os.Rename(m.Path("shop.ducklake.files"), m.Path("elsewhere")))

	m.Refused(1, "is missing", "sql", "shop.ducklake", "FROM t")
	assert.Equal(t, "the rows", m.Run("sql", "shop.ducklake", "FROM t", "--data-path", "elsewhere", "--format", "csv"), "n\n7")
}
