package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// listRows gives each of some folders' paths in a mount, and under it the rows of its files.
func listRows(duck *rig.Duck, mount *rig.Mount, dirs []string) *strings.Builder {
	var text strings.Builder
	for _, dir := range dirs {
		rows := duck.Text("SELECT string_agg(r::VARCHAR, chr(10) || '  ' ORDER BY r) FROM %s AS r", rig.Parquet(dir+"/*"))
		fmt.Fprintf(&text, "%s\n  %s\n", strings.TrimPrefix(dir, mount.Dir), rows)
	}
	return &text
}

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

	got := listRows(duck, mount, dirs)
	got.WriteString(mount.Read("main/t/schema.sql"))
	got.WriteString(mount.Read("main/v.view.sql"))
	got.WriteString(duck.Text("SELECT snapshot, time, message FROM %s", rig.Quote(mount.Path("@log.jsonl"))) + "\n")
	if got.String() != readText("testdata/format1/contents.txt") {
		t.Errorf("the root holds:\n%s", got)
	}

	feed := `printf '{"id": %d, "day": "2026-12-25"}\n' 2 3 4 5 | rlfs capture root t --producer feed`
	m.Exec("sh", "-c", feed)
	m.Run("restore", "root", "other.w", "--to", "10")
	m.Run("compact", "root")
	m.Run("expire", "root", "--keep-last", "1")
	m.Run("gc", "root", "--grace", "0")

	equal(t, "the rows after more changes", query(m, "root", "SELECT list(id ORDER BY id), (SELECT kind FROM other.w) FROM v"), `"[1, 2, 4, 5]",x`)
	m.Run("verify", "root", "--data")
	matches(t, "its status", m.Run("status", "root"), `\(format 1\)`)
}

// TestFormat2Opens does the same for a root with a clone, an expired table, a published branch and an open one.
func TestFormat2Opens(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Exec("tar", "xzf", must(filepath.Abs("testdata/format2/root.tar.gz")))
	m.Run("verify", "root", "--data")

	mount := m.Mount("root")
	var dirs []string
	for _, pattern := range []string{"@snapshot/*/*/*/data", "@changes/5/main/t/*", "@branch/*/main/*/data", "@branch/open/@tag/own/main/t/data"} {
		dirs = append(dirs, must(filepath.Glob(mount.Path(pattern)))...)
	}
	got := listRows(duck, mount, dirs)
	got.WriteString(duck.Text("SELECT snapshot, time, message, published FROM %s", rig.Quote(mount.Path("@log.jsonl"))) + "\n")
	if got.String() != readText("testdata/format2/contents.txt") {
		t.Errorf("the root holds:\n%s", got)
	}
	_, err := os.ReadDir(mount.Path("@tag/early/main/people"))
	equal(t, "the expired table is refused", errors.Is(err, syscall.EINVAL), true)

	m.Exec("sh", "-c", `printf '{"id": %d}\n' 4 5 6 | rlfs capture root t --producer feed --branch open`)
	m.Run("expire", "root", "--keep-last", "1")
	m.Run("gc", "root", "--grace", "0")
	m.Run("publish", "root", "open")

	rows := query(m, "root", "SELECT list(id ORDER BY id), (SELECT count(*) FROM renamed) FROM t")
	equal(t, "the rows after more changes", rows, `"[1, 3, 4, 5, 6]",3`)
	m.Run("verify", "root", "--data")
}
