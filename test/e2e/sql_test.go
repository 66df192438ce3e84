package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// adoptedFiles makes the table t of so many files, each an object of its own under lake/in with the ids 0 to 9.
func adoptedFiles(t *testing.T, m *rig.Machine, files int) (*rig.Bucket, string) {
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	m.Run("init", root)

	content := readText(rig.NewDuck(t).Save(m.Path("ten.parquet"), "SELECT range AS id FROM range(10)"))
	for i := range files {
		address := fmt.Sprintf("%s/%s/lake/in/%04d.parquet", bucket.Endpoint, rig.BucketName, i)
		request := must(http.NewRequest(http.MethodPut, address, strings.NewReader(content)))
		response, err := http.DefaultClient.Do(request)
		rig.Check(t, err)
		response.Body.Close()
	}
	m.Run("append", root, "t", bucket.URL("lake/in/"), "--in-place", "--create")
	return bucket, root
}

func TestAPeekAndACountDoNotGrowWithTheFiles(t *testing.T) {
	m := machine(t)
	requests := map[string][]int{}
	for _, files := range []int{5, 200} {
		bucket, root := adoptedFiles(t, m, files)

		for _, c := range []struct {
			statement, want string
			forData         int
		}{
			{statement: "FROM t LIMIT 3", want: series(0, 2), forData: 1},
			{statement: "FROM t WHERE id > 6 LIMIT 3", want: series(7, 9), forData: 1},
			{statement: "SELECT count(*) FROM t", want: fmt.Sprint(10 * files)},
		} {
			bucket.Take()
			equal(t, c.statement, query(m, root, c.statement, "--cache-dir", rig.TempDir(t)), c.want)

			made := bucket.Take()
			equal(t, "the requests for data of "+c.statement, count(made, "^GET lake/(in|data)/"), c.forData)
			requests[c.statement] = append(requests[c.statement], len(made))
		}
	}

	for statement, counts := range requests {
		equal(t, "the requests of "+statement+" with more files", counts[1], counts[0])
	}
}

func TestNoQueryNeedsRoomForTheTable(t *testing.T) {
	m := machine(t)
	disk := smallDisk(t, m, "tmp", "4m")
	const rows = 1 << 20 // of 12 MB, in one file
	source := fmt.Sprintf("SELECT range AS id, hash(range) AS noise FROM range(%d)", rows)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", rig.NewDuck(t).Save(m.Path("a.parquet"), source, "ROW_GROUP_SIZE 20480"), "--create")
	m.Run("view", "lake", "sound", "FROM t WHERE noise = hash(id)")
	m.Env = append(m.Env, "TMPDIR="+disk)

	for statement, want := range map[string]string{
		"SELECT id FROM sound":                                          series(0, rows-1),
		"SELECT count(*) FROM sound":                                    fmt.Sprint(rows),
		"SELECT id FROM sound WHERE id % 1000000 = 0 LIMIT 5":           "0\n1000000",
		"SELECT count(*) FROM t a JOIN t b ON a.noise = hash(b.id + 1)": fmt.Sprint(rows - 1),
	} {
		if got := query(m, "lake", statement); got != want {
			t.Errorf("%s gave %.100q", statement, got)
		}
	}
	equal(t, "what is left", len(must(os.ReadDir(fmt.Sprint(disk, "/rlfs-", os.Geteuid())))), 0)
}

func TestAStreamEndsWithItsStoreOrItsUser(t *testing.T) {
	m := machine(t)
	bucket, root := adoptedFiles(t, m, 5)
	isFourth := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/0003.parquet") }
	const streamed = "FROM t LIMIT 1000"

	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return isFourth(r) && rig.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
	want := m.Try("sql", root, "FROM t")
	got := m.Try("sql", root, streamed)
	matches(t, "the message of a whole copy", want.Stderr, "table main.t: .*0003.parquet")
	equal(t, "the message", got.Stderr, want.Stderr)
	equal(t, "the exit code", got.Code, want.Code)

	var isStalled atomic.Bool
	bucket.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !isFourth(r) {
			return false
		}
		isStalled.Store(true)
		<-r.Context().Done()
		return true
	})
	process := m.Start("sql", root, streamed, "--timeout", "1h")
	process.Await("it asked for the fourth file", isStalled.Load)
	process.Signal(syscall.SIGINT)
	result := process.Wait()
	equal(t, "the exit code after Ctrl-C", result.Code, 1)
	matches(t, "the message after Ctrl-C", result.Stderr, "interrupt")
}
