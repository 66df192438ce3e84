package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
)

func TestADraftThatCannotBePublishedLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	d, err := newDraft(filepath.Join(folder, "new", "out.ducklake"))
	if err != nil {
		t.Fatal(err)
	}

	err = d.publish() // the data gets its name, but there is no catalog to follow it
	if err == nil || strings.Contains(d.explain(err).Error(), "partial") {
		t.Errorf("got %v, want an error without the temporary path", err)
	}

	explained := d.explain(fault.Invalid.Errorf("write %s/t", d.workData()))
	if !fault.Invalid.Is(explained) || explained.Error() != "write "+d.data+"/t" {
		t.Errorf("got %v, want the same kind of error, about the data's own folder", explained)
	}

	d.discard()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestADraftReplacesNothing(t *testing.T) {
	for _, c := range []struct{ name, existing, path, want string }{
		{name: "a catalog", existing: "out", path: "out", want: "out exists already; remove it"},
		{name: "its log", existing: "out.wal", path: "out", want: "out.wal exists already"},
		{name: "its data", existing: "out.files", path: "out", want: "out.files exists already"},
		{name: "a folder", existing: "out/file", path: "out", want: "as a folder"},
		{name: "a file as a parent", existing: "file", path: "file/out", want: "not a directory"},
		{name: "a path that DuckDB misreads", existing: "file", path: "what?/out", want: "a path without one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := t.TempDir()
			existing := filepath.Join(folder, c.existing)
			rig.Check(t, os.MkdirAll(filepath.Dir(existing), 0o777))
			rig.Check(t, os.WriteFile(existing, nil, 0o666))

			_, err := newDraft(filepath.Join(folder, c.path))
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if left, _ := os.ReadDir(folder); len(left) != 1 {
				t.Errorf("the folder holds %v", left)
			}
		})
	}
}
