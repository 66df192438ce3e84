package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// TestFormat1Opens reads a root that the first release wrote, and goes on writing to it.
func TestFormat1Opens(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Exec("tar", "xzf", must(filepath.Abs("testdata/format1/root.tar.gz")))
	m.Run("verify", "root", "--data")

	mount := m.Mount("root")
	dirs := must(filepath.Glob(mount.Path("@snapshot/*/*/*/data")))
	for _, dir := range []string{"@tag/early/main/t/data", "@changes/4/main/t/deleted", "main/t/@sealed", "main/t/@prune/id/4"} {
		dirs = append(dirs, mount.Path(dir))
	}

	var got strings.Builder
	for _, dir := range dirs {
		rows := duck.Text("SELECT string_agg(r::VARCHAR, chr(10) || '  ' ORDER BY r) FROM %s AS r", rig.Parquet(dir+"/*"))
		fmt.Fprintf(&got, "%s\n  %s\n", strings.TrimPrefix(dir, mount.Dir), rows)
	}
	got.WriteString(mount.Read("main/t/schema.sql"))
	got.WriteString(mount.Read("main/v.view.sql"))
	got.WriteString(duck.Text("SELECT snapshot, time, message FROM %s", rig.Quote(mount.Path("@log.jsonl"))) + "\n")
	if got.String() != readText("testdata/format1/contents.txt") {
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
