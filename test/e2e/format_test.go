package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// TestFormat1Opens reads a root that the first release wrote, and goes on writing to it.
func TestFormat1Opens(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	m.Exec("tar", "xzf", must(filepath.Abs("testdata/format1/root.tar.gz")))
	m.Run("verify", "root", "--data")
	mount := m.Mount("root")
	var got strings.Builder
	for _, dir := range append(must(filepath.Glob(mount.Path("@snapshot/*/*/*/data"))), mount.Path("@tag/early/main/t/data"),
		mount.Path("@changes/4/main/t/deleted"), mount.Path("main/t/@sealed"), mount.Path("main/t/@prune/id/4")) {
		fmt.Fprintf(&got, "%s\n  %s\n", strings.TrimPrefix(dir, mount.Dir), duck.Text("SELECT string_agg(r::VARCHAR, chr(10) || '  ' ORDER BY r) FROM %s AS r", rig.Parquet(dir+"/*")))
	}
	fmt.Fprint(&got, mount.Read("main/t/schema.sql"), mount.Read("main/v.view.sql"), duck.Text("SELECT snapshot, time, message FROM %s", rig.Quote(mount.Path("@log.jsonl"))), "\n")
	if want := string(must(os.ReadFile("testdata/format1/contents.txt"))); got.String() != want {
		t.Errorf("the root holds:\n%s", &got)
	}

	feed := `printf '{"id": %d, "day": "2026-12-25"}\n' 2 3 4 5 | rlfs capture root t --producer feed`
	m.Exec("sh", "-c", feed)
	m.Run("restore", "root", "other.w", "--to", "10")
	m.Run("compact", "root")
	m.Run("expire", "root", "--keep-last", "1")
	m.Run("gc", "root", "--grace", "0")
	equal(t, "the rows after more changes", query(m, "root", "SELECT list(id ORDER BY id), (SELECT kind FROM other.w) FROM v"), `"[1, 2, 4, 5]",x`)
	m.Run("verify", "root", "--data")
}
