package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestWhatHasExpiredLeavesTheKernelsCaches(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "")
	w.Apply(appendFile("t", randomFile(m, "a.parquet", 1)))
	mount := m.Mount("lake")
	path := mount.Path("@snapshot/1/main/t/data", mount.List("main/t/data")[0])
	contents(t, mount.Path("@snapshot/1"))
	open := must(os.Open(path))
	defer open.Close()
	readOpen := func() error { return errorOf(open.ReadAt(make([]byte, 4), 0)) }

	w.Apply(deleteWhere("t", "true"))
	m.Run("expire", "lake", "--keep-last", "1")
	rig.Eventually(t, "the idle mount forgot the snapshot", func() bool { return errors.Is(errorOf(os.Stat(path)), syscall.ENOENT) })
	rig.Check(t, readOpen())

	m.Run("gc", "lake", "--grace", "0")
	mount.List("main")
	rig.Eventually(t, "the open file was stale", func() bool { return errors.Is(readOpen(), syscall.ESTALE) })
}

func TestAWriterExpiresAndCollectsOnASchedule(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT", "--every", "100ms", "--keep-last", "2", "--grace", "0")
	for id := 1; id <= 10; id++ {
		w.Apply(deleteWhere("t", "id > 0"), appendID(id))
	}

	w.Await("only the last two snapshots' files were left", func() bool {
		objects := must(filepath.Glob(m.Path("lake/data/*")))
		entries := must(filepath.Glob(m.Path("lake/log/*/*")))
		return len(objects) <= 3 && len(entries) < 6
	})
	equal(t, "the rows before last", query(m, "lake", allIDs, "--snapshot", "10"), "9")
	m.Run("verify", "lake", "--data")
}

func TestGCTakesWhatACrashLeftButNotWorkInProgress(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	w := newLake(m, root, "id INT")

	// The first of a request's objects lands, and the writer hears of it only when told to.
	stalled := func(id int) (release func(), outcome chan error) {
		landed := make(chan struct{})
		gate := make(chan struct{})
		bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !isPutUnder(r, "/data/") {
				return false
			}
			bucket.Intercept(nil)
			bucket.Forward(httptest.NewRecorder(), r)
			close(landed)
			<-gate
			return true
		})

		outcome = make(chan error, 1)
		go func() { outcome <- errorOf(w.Commit(t.Context(), rig.Request(t, appendID(id)))) }()
		<-landed
		return func() { close(gate) }, outcome
	}

	release, outcome := stalled(1)
	matches(t, "gc beside an upload", m.Run("gc", root, "--grace", "0", "--json"), `"abandoned":\{"objects":0`)
	release()
	rig.Check(t, <-outcome)

	release, _ = stalled(2)
	w.Kill()
	release()
	matches(t, "gc within the grace period", m.Run("gc", root, "--json"), `"abandoned":\{"objects":0`)
	matches(t, "gc after it", m.Run("gc", root, "--grace", "0", "--json"), `"abandoned":\{"objects":1`)
	equal(t, "the rows", query(m, root, allIDs), "1")
}

func TestGCSaysWhenARequestKeepsTheOldCatalog(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	w := newLake(m, root, "id INT", "--timeout", "1s")
	w.Apply(appendID(1))
	w.Apply(deleteWhere("t", "true"))
	m.Run("expire", root, "--keep-last", "1")

	held, release := holdFirstUpload(bucket)
	slow := m.Start("append", root, "other", randomFile(m, "a.parquet", 1), "--create")
	<-held
	matches(t, "what gc said", m.Try("gc", root, "--grace", "0").Stderr, "run gc again")
	close(release)
	slow.Wait()
	equal(t, "what the next gc said", m.Try("gc", root, "--grace", "0").Stderr, "")
}
