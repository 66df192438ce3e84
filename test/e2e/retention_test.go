package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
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

	w.Apply(deleteWhere("t", "true"))
	m.Run("expire", "lake", "--keep-last", "1")
	rig.Eventually(t, "the idle mount forgot the snapshot", func() bool { return errors.Is(errorOf(os.Stat(path)), syscall.ENOENT) })
	rig.Check(t, errorOf(open.ReadAt(make([]byte, 4), 0)))
	m.Run("gc", "lake", "--grace", "0")
	mount.List("main")
	rig.Eventually(t, "the open file was stale", func() bool { return errors.Is(errorOf(open.ReadAt(make([]byte, 4), 0)), syscall.ESTALE) })
}

func TestAWriterExpiresAndCollectsOnASchedule(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT", "--every", "100ms", "--keep-last", "2", "--grace", "0")
	for id := 1; id <= 10; id++ {
		w.Apply(deleteWhere("t", "id > 0"), appendID(id))
	}
	w.Await("only the last two snapshots' files were left", func() bool {
		return len(must(filepath.Glob(m.Path("lake/data/*")))) <= 3 && len(must(filepath.Glob(m.Path("lake/log/*/*")))) < 6
	})
	equal(t, "the rows before last", query(m, "lake", allIDs, "--snapshot", "10"), "9")
	m.Run("verify", "lake", "--data")
}

func TestGCTakesWhatACrashLeftButNotWorkInProgress(t *testing.T) {
	m, bucket := machine(t), rig.FakeS3(t)
	root := bucket.URL("lake")
	w := newLake(m, root, "id INT")
	// The first of a request's objects lands, and the writer hears of it only when told to.
	stalled := func(id int) (release func(), outcome chan error) {
		landed, gate := make(chan struct{}), make(chan struct{})
		bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodPut || !strings.Contains(r.URL.Path, "/data/") {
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

func TestVerifyNamesTheDamage(t *testing.T) {
	m := machine(t)
	w := newLake(m, "intact", "")
	w.Apply(appendFile("t", randomFile(m, "a.parquet", 1)))
	m.Run("gc", "intact", "--grace", "0") // which makes an SST
	w.Apply(`{"alter": {"table": "t", "rename_column": {"name": "id", "new_name": "key"}}}`)
	w.Apply(deleteWhere("t", "true"))
	w.Stop()
	remove := func(t *testing.T, path string) { rig.Check(t, os.Remove(path)) }
	for i, c := range []struct {
		pattern string
		at      int
		damage  func(*testing.T, string)
		flag    string
		want    string
	}{
		{"data/*.parquet", 0, flipBit, "--data", `checksum(?s:.*)main\.t.*1.*2`}, {"data/*.parquet", 0, remove, "--json", `"main\.t"`},
		{"sst/*", 0, flipBit, "--data", "checksum"}, {"sst/*", 0, remove, "--data", "missing"},
		{"manifest/*", 0, flipBit, "--data", "checksum"}, {"log/*/*", -2, flipBit, "--data", "checksum"}, {"log/*/*", -2, remove, "--data", "missing"},
	} {
		root := fmt.Sprint("copy", i)
		m.Exec("cp", "-a", "intact", root)
		paths := must(filepath.Glob(m.Path(root, c.pattern)))
		path := paths[(c.at+len(paths))%len(paths)]
		c.damage(t, path)
		result := m.Try("verify", root, c.flag)
		equal(t, "the exit code for "+path, result.Code, 1)
		matches(t, "the report", result.Stdout, regexp.QuoteMeta(filepath.Base(path))+"(?s:.*)"+c.want)
		m.Refused(1, regexp.QuoteMeta(filepath.Base(path)), "sql", root, "SELECT sum(id) FROM t", "--snapshot", "1", "--cache-size", "0")
	}
	mount := m.Mount("copy0")
	failsWith(t, "reading the damaged file", errorOf(os.ReadFile(mount.Path("@snapshot/1/main/t/data", mount.List("@snapshot/1/main/t/data")[0]))), syscall.EIO)
}

func TestGCSaysWhenARequestKeepsTheOldCatalog(t *testing.T) {
	m, bucket := machine(t), rig.FakeS3(t)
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
