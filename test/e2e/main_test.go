// Package e2e tests the real binary, on real mounts, as its users would.
package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/test/rig"
)

// rlfs is the path of the binary under test.
var rlfs string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rlfs-e2e")
	if err == nil {
		err = os.Chmod(dir, 0o755) // some tests run it as another user
	}
	if err == nil {
		rlfs, err = rig.Build(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

// machine starts a test that runs beside others.
func machine(t *testing.T) *rig.Machine {
	t.Parallel()
	return rig.NewMachine(t, rlfs)
}

// onEachStore runs a test on a new lake in a local folder, and on one in S3.
func onEachStore(t *testing.T, test func(t *testing.T, m *rig.Machine, root string)) {
	t.Parallel()
	for _, store := range []string{"local", "s3"} {
		t.Run(store, func(t *testing.T) {
			m, root := machine(t), "lake"
			if store == "s3" {
				root = rig.FakeS3(t).URL("lakes/a")
			}
			m.Run("init", root)
			test(t, m, root)
		})
	}
}

// newLake makes a lake with a running writer, and the table t if it is given columns.
func newLake(m *rig.Machine, root, columns string, flags ...string) *rig.Writer {
	m.T.Helper()
	m.Run("init", root)
	w := m.StartWriter(root, flags...)
	if columns != "" {
		w.Apply(fmt.Sprintf(`{"create": {"table": "t", "columns": %q}}`, columns))
	}
	return w
}

func appendFile(table, path string) string {
	return fmt.Sprintf(`{"append": {"table": %q, "create": true, "files": [{"path": %q}]}}`, table, path)
}

func appendID(id int) string { return rig.AppendText("t", fmt.Sprintf("id\n%d\n", id)) }

func deleteWhere(table, where string) string {
	return fmt.Sprintf(`{"delete": {"table": %q, "where": %q}}`, table, where)
}

// query answers with rlfs sql, without the header.
func query(m *rig.Machine, root, statement string, flags ...string) string {
	m.T.Helper()
	_, rows, _ := strings.Cut(m.Run(append([]string{"sql", root, statement, "--format", "csv"}, flags...)...), "\n")
	return rows
}

func equal[V comparable](t testing.TB, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.2000v, want %.2000v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func matches(t testing.TB, what, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%s: got %.2000q, want a match for %q", what, got, pattern)
	}
}

func failsWith(t testing.TB, what string, err error, want syscall.Errno) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func errorOf[V any](_ V, err error) error { return err }

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// scale is a count that a variable can raise, for runs that are longer than CI's.
func scale(variable string, usual int) int {
	if count, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return count
	}
	return usual
}

// contents reads every file under a folder.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	rig.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			files[strings.TrimPrefix(path, dir+"/")] = string(content)
		}
		return err
	}))
	return files
}

// count is how many requests match a pattern, as in rig.Count.
func count(requests []rig.StoreRequest, pattern string) int {
	matching, _ := rig.Count(requests, pattern)
	return matching
}

// hold is a store that never answers.
func hold(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not see the client go
	<-r.Context().Done()
	return true
}

// series is what a query gives for the numbers from one up to another.
func series(from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprint(n))
	}
	return strings.Join(lines, "\n")
}

// needRoot skips a test that must mount other file systems or be another user.
func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		rig.Unavailable(t, "it needs root")
	}
}
