package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

func open(t *testing.T, parent string) *Dir {
	t.Helper()
	d, err := New(parent)
	assert.NoError(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAFolderLastsUntilClose(t *testing.T) {
	parent := t.TempDir()
	t.Setenv("TMPDIR", parent)
	d := open(t, "")
	if !strings.HasPrefix(d.Path, parent+"/") {
		t.Errorf("%s is not under TMPDIR", d.Path)
	}

	first, second := d.Name(), d.Name()
	if first == second || filepath.Dir(first) != d.Path {
		t.Errorf("the names in %s are %s and %s", d.Path, first, second)
	}

	assert.NoError(t, os.WriteFile(first, nil, 0o600))
	assert.NoError(t, d.Close())
	if exists(d.Path) {
		t.Error("the folder outlives Close")
	}
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	live := open(t, parent)
	home := filepath.Dir(live.Path)
	folders := []struct {
		name string
		age  time.Duration
		kept bool
	}{
		{filepath.Base(live.Path), time.Hour, true},
		{"work-abandoned", time.Hour, false},
		{"work-not-yet-locked", -time.Hour, true},
		{"another-program's", time.Hour, true},
	}
	for _, folder := range folders {
		path := filepath.Join(home, folder.name)
		assert.NoError(t, os.MkdirAll(path, 0o700))
		assert.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-folder.age)))
	}

	open(t, parent)
	for _, folder := range folders {
		if got := exists(filepath.Join(home, folder.name)); got != folder.kept {
			t.Errorf("%s: kept is %t", folder.name, got)
		}
	}
}

func TestAnUnusableParentComesWithAHint(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	assert.NoError(t, os.WriteFile(file, nil, 0o600))
	if _, err := New(file); err == nil || !strings.HasSuffix(err.Error(), "choose another with TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestHide(t *testing.T) {
	t.Setenv("TMPDIR", "/big/")
	d := &Dir{Path: "/big/rlfs-1/work-2"}
	for message, want := range map[string]string{
		`open /big/rlfs-1/work-2/3`:                 "open (a temporary copy under /big)",
		`read "/big/rlfs-1/work-2/k=1/a.csv" twice`: "read (a temporary copy under /big) twice",
		`open /data/a.csv`:                          "open /data/a.csv",
	} {
		got := d.Hide(fmt.Errorf("%s: %w", message, fs.ErrClosed))
		if got.Error() != want+": file already closed" || !errors.Is(got, fs.ErrClosed) {
			t.Errorf("%s: got %v", message, got)
		}
	}
	if err := d.Hide(nil); err != nil {
		t.Errorf("no error became %v", err)
	}
}
