package private

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	assert.NoError(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has the mode %o, want %o", path, got, want)
	}
}

func openFolder(t *testing.T) string {
	t.Helper()
	path := t.TempDir()
	assert.NoError(t, os.Chmod(path, 0o755))
	return path
}

func TestANewFolderAndItsNewParentsArePrivate(t *testing.T) {
	top := openFolder(t)
	assert.NoError(t, MakeDir(filepath.Join(top, "a", "b")))

	wantMode(t, filepath.Join(top, "a", "b"), 0o700)
	wantMode(t, filepath.Join(top, "a"), 0o700)
	wantMode(t, top, 0o755)
}

func TestAnOpenFolderIsClosed(t *testing.T) {
	path := openFolder(t)
	assert.NoError(t, MakeDir(path))
	wantMode(t, path, 0o700)
}

func TestAFileOrALinkIsRefused(t *testing.T) {
	target := openFolder(t)
	file := filepath.Join(t.TempDir(), "file")
	assert.NoError(t, os.WriteFile(file, nil, 0o600))
	link := filepath.Join(t.TempDir(), "link")
	assert.NoError(t, os.Symlink(target, link))

	for _, path := range []string{file, link} {
		if err := MakeDir(path); err == nil || !strings.Contains(err.Error(), "not a folder of this user's") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	wantMode(t, target, 0o755)
}
