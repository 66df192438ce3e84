package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func inodeOf(path string) uint64 { return must(os.Lstat(path)).Sys().(*syscall.Stat_t).Ino }

func TestInodeNumbersAreDistinctAsFloats(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	for id := range 20 {
		w.Apply(appendID(id))
	}

	paths := map[float64]string{}
	rig.Check(t, filepath.WalkDir(m.Mount("lake").Path("main"), func(path string, _ fs.DirEntry, err error) error {
		number := inodeOf(path)
		equal(t, path+" is below 2^53", number < 1<<53, true)
		equal(t, "another path with the number of "+path, paths[float64(number)], "")
		paths[float64(number)] = path
		return err
	}))
	equal(t, "the files were seen", len(paths) > 20, true)
}

func TestALinkIsANewInodeWhenItsTargetChanges(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	head := m.Mount("lake").Path("@head")
	before := inodeOf(head)
	equal(t, "the target", must(os.Readlink(head)), "@snapshot/1")
	equal(t, "the inode while nothing changes", inodeOf(head), before)

	w.Apply(appendID(1))
	equal(t, "the new target", must(os.Readlink(head)), "@snapshot/2")
	equal(t, "the inode is another", inodeOf(head) != before, true)
}
