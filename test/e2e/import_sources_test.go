package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestImportOfADeltaTablePassesOverVacuumedVersions(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	table := rig.NewHandmadeDelta(rig.LocalShelf(t), duck, "t")
	table.Append(1)
	table.Overwrite(2)
	table.Append(3)
	table.Vacuum()

	result := m.Try("import", "lake", table.URL())
	assert.Equal(t, "the notice", strings.Contains(result.Stderr, "1 old version"), true)
	table.Destroy()

	mount := m.Mount("lake")
	assert.Equal(t, "the snapshots", mount.List("@snapshot"), []string{"0", "2", "3"})
	assert.Equal(t, "a copy needs no source", valuesIn(duck, mount.Parquet("@snapshot/3/main/t/data")), "2 3")

	other := rig.NewHandmadeDelta(rig.LocalShelf(t), duck, "t")
	for n := range 5 {
		other.Append(n)
	}
	m.Refused(3, "diverged", "import", "lake", other.URL())
}

func TestAFollowedWarehouseIsASharedMirrorWithChanges(t *testing.T) {
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	orders, doomed := rig.NewHandmadeDelta(shelf, duck, "wh/orders"), rig.NewHandmadeDelta(shelf, duck, "wh/old/doomed")
	orders.Append(1)
	doomed.Append(5)
	shelf.Put("wh/plain/a.parquet", duck.ParquetOf("SELECT 7::BIGINT AS n"))

	follow := m.Start("import", "lake", shelf.URL("wh"), "--in-place", "--follow", "--interval", "50ms")
	follow.Await("it has imported", func() bool { return follow.Stdout() == "4\n" })
	mount := m.Mount("lake", "--allow-data", shelf.URL("wh"))
	awaitRows := func(table, want string) {
		rig.Eventually(t, table+" has "+want, func() bool { return valuesIn(duck, mount.Parquet(table, "data")) == want })
	}
	assert.Equal(t, "a lookup", mount.Read("main/orders/@lookup/n/1"), `{"n":1}`+"\n")

	orders.Overwrite(2)
	awaitRows("main/orders", "2")
	shelf.Put("wh/plain/b.parquet", duck.ParquetOf("SELECT 8::BIGINT AS n"))
	awaitRows("main/plain", "7 8")
	assert.Equal(t, "deleted", valuesIn(duck, mount.Parquet("@changes/4..6/main/orders/deleted")), "1")
	assert.Equal(t, "inserted", valuesIn(duck, mount.Parquet("@changes/4..6/main/plain/inserted")), "8")
	assert.Equal(t, "a table that did not change", valuesIn(duck, mount.Parquet("old/doomed/data")), "5")
	assert.Equal(t, "a later lookup", mount.Read("main/orders/@lookup/n/1"), "")
	assert.Equal(t, "rebuilds", mount.Status().Replicas.Rebuild, 1)

	m.Run("tag", "lake", "kept") // the follower takes other commands' work
	assert.NoError(t, os.Rename(shelf.URL("wh/old"), shelf.URL("gone")))
	rig.Eventually(t, "the table goes", func() bool { return errorOf(os.ReadDir(mount.Path("old/doomed"))) != nil })
	assert.Equal(t, "the exit code when it is stopped", follow.Stop().Code, 0)
}

func TestImportOfAWarehouseChoosesTablesAndLeavesOutBadOnes(t *testing.T) {
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	rig.NewHandmadeDelta(shelf, duck, "wh/Good").Append(1)
	rig.NewHandmadeDelta(shelf, duck, "wh/bad").RequireFeature("teleport")

	m.Refused(1, "main.bad.*teleport.*--skip-unsupported", "import", "lake", shelf.URL("wh"))
	m.Refused(2, "would lie in the source's folder", "import", shelf.URL("wh/lake"), shelf.URL("wh"))
	shelf.Touch("ice/metadata/v1.metadata.json")
	m.Refused(2, "is a Delta table, and a root needs a folder of its own", "init", shelf.URL("wh/Good"))
	m.Refused(2, "is an Iceberg table", "import", shelf.URL("ice"), shelf.URL("wh/Good"))
	m.Refused(1, "can only be mounted, queried or imported", "drop", shelf.URL("wh/Good"), "Good")
	m.Refused(1, "never had a table or view named main.nope", "import", "lake", shelf.URL("wh"), "--table", "nope")
	failsWith(t, "the root of refused imports", errorOf(os.Stat(m.Path("lake"))), syscall.ENOENT)

	m.Run("import", "chosen", shelf.URL("wh"), "--table", "good")
	m.Run("import", "rest", shelf.URL("wh"), "--skip-unsupported")
	for _, root := range []string{"chosen", "rest"} {
		assert.Equal(t, root, m.Mount(root).List("main"), []string{"Good"})
		m.Run("verify", root)
	}

	rig.NewHandmadeDelta(shelf, duck, "wh/other").Append(2)
	m.Refused(1, "no numbers in common; give --from-snapshot an instant", "import", "late", shelf.URL("wh"), "--skip-unsupported", "--from-snapshot", "0")
}

func TestImportOfAWarehouseGoesOnAfterAKill(t *testing.T) {
	const versions = 150 // of each of two tables, which is more than one commit takes
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	a, b := rig.NewHandmadeDelta(shelf, duck, "wh/a"), rig.NewHandmadeDelta(shelf, duck, "wh/b")
	for n := range versions {
		a.Append(n)
		b.Append(-n)
	}

	// The first commit stores a pack for each table. The import is killed as it stores the next.
	bucket := rig.FakeS3(t)
	var packs atomic.Int64
	stalled := make(chan struct{})
	bucket.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		isThird := r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".pack") && packs.Add(1) == 3
		if isThird {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the client has gone
			close(stalled)
			<-r.Context().Done()
		}
		return isThird
	})
	first := m.Start("import", bucket.URL("lake"), shelf.URL("wh"))
	<-stalled
	first.Kill()

	result := m.Try("import", bucket.URL("lake"), shelf.URL("wh"))
	assert.Equal(t, "the second run", []any{result.Stdout, strings.Contains(result.Stderr, "imported 46 snapshots")}, []any{"301\n", true})
	const totals = "SELECT (SELECT sum(n) FROM a) AS a, (SELECT sum(n) FROM b) AS b"
	assert.Equal(t, "the head", m.Run("sql", bucket.URL("lake"), totals, "--format", "csv"), "a,b\n11175,-11175")
	assert.Equal(t, "where it went on", m.Run("sql", bucket.URL("lake"), totals, "--format", "csv", "--snapshot", "256"), "a,b\n8128,-8001")
}

func TestAFollowerNamesWhatItLeavesOutAndNeverTakesATablesRemains(t *testing.T) {
	m, duck, shelf := machine(t), rig.NewDuck(t), rig.LocalShelf(t)
	rig.NewHandmadeDelta(shelf, duck, "wh/stays").Append(1)
	doomed := rig.NewHandmadeDelta(shelf, duck, "wh/doomed")
	doomed.Append(1)
	doomed.Overwrite(2)
	follow := m.Start("import", "lake", shelf.URL("wh"), "--skip-unsupported", "--follow", "--interval", "50ms")
	follow.Await("it has imported", func() bool { return follow.Stdout() == "4\n" })

	shelf.Put("wh/bad/_delta_log/00000000000000000000.json", []byte("{damaged\n"))
	follow.Await("it names the table", func() bool { return strings.Contains(follow.Stderr(), "main.bad is left out") })

	assert.NoError(t, os.Rename(shelf.URL("wh/doomed/_delta_log"), shelf.URL("elsewhere")))
	follow.Await("it has imported again", func() bool { return strings.HasSuffix(follow.Stdout(), "5\n") })
	assert.Equal(t, "the tables", m.Mount("lake").List("main"), []string{"stays"})
	assert.Equal(t, "times that it was named", strings.Count(follow.Stop().Stderr, "main.bad is left out"), 1)
}
