package fsnode_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// mount mounts roots until the test ends, and returns the mount point.
func mount(t *testing.T, roots *snapshots.Roots) string {
	rig.NeedFUSE(t)
	point := rig.TempDir(t)
	mounted, err := fsnode.Start(roots, point, fsnode.Options{})
	rig.Check(t, err)
	t.Cleanup(func() {
		ended, end := context.WithCancel(context.Background())
		end()
		rig.Check(t, mounted.Wait(ended))
	})
	return point
}

// describeAll returns the mode, the time and the content of each path under some others.
func describeAll(t *testing.T, fsys fs.FS, tops ...string) map[string]string {
	described := map[string]string{}
	for _, top := range tops {
		err := fs.WalkDir(fsys, top, func(name string, entry fs.DirEntry, err error) error {
			rig.Check(t, err)
			described[name] = describe(t, fsys, name, entry)
			return nil
		})
		rig.Check(t, err)
	}
	return described
}

func describe(t *testing.T, fsys fs.FS, name string, entry fs.DirEntry) string {
	info, err := entry.Info()
	rig.Check(t, err)

	var content string
	switch entry.Type() {
	case fs.ModeDir:
	case fs.ModeSymlink:
		content, err = fs.ReadLink(fsys, name)
		rig.Check(t, err)
	default:
		data, err := fs.ReadFile(fsys, name)
		rig.Check(t, err)
		content = string(data)
	}
	return fmt.Sprint(info.Mode(), " ", info.ModTime().UnixMicro(), " ", content)
}

func TestAMountAndAnFSShowTheSameTree(t *testing.T) {
	root := newLake(t).Root
	point := mount(t, openRoots(t, root))
	tops := []string{".", "@log.jsonl", "@changes/1..6", "main/orders/@partitions", "main/orders/@snapshot", "main/orders/@prune/id/3"}

	mounted := describeAll(t, os.DirFS(point), tops...)
	direct := describeAll(t, fsnode.FS(openRoots(t, root), fsnode.Options{}), tops...)

	if len(mounted) != len(direct) {
		t.Errorf("the mount has %d paths, and the FS %d", len(mounted), len(direct))
	}
	for name, want := range direct {
		isOfTheProcess := name == "@status.json" || name == "@README.txt" // their times are not a commit's
		got := strings.ReplaceAll(mounted[name], point+"/", "")
		if got != want && !isOfTheProcess {
			t.Errorf("%s:\nthe mount has %.300q\n   the FS has %.300q", name, got, want)
		}
	}
}

func TestAMountIsKnownByItsRootUntilItIsUnmounted(t *testing.T) {
	rig.NeedFUSE(t)
	root := newLake(t).Root
	roots := openRoots(t, root)
	point := filepath.Join(rig.TempDir(t), "new", "folder")
	mounted, err := fsnode.Start(roots, point, fsnode.Options{})
	rig.Check(t, err)
	t.Cleanup(func() { rig.UnmountUnder(point) })

	for asked, want := range map[string]bool{"": true, root: true, "name=" + root: true, root + "2": false} {
		if fsnode.IsMounted(point, asked) != want {
			t.Errorf("IsMounted of %q is not %v", asked, want)
		}
	}
	_, err = fsnode.Start(roots, point, fsnode.Options{})
	assert.Fails(t, err, "is mounted already")

	rig.Check(t, fsnode.Unmount(point, false))
	rig.Check(t, mounted.Wait(t.Context()))
	if fsnode.IsMounted(point, "") {
		t.Error("it is still mounted")
	}
	assert.Fails(t, fsnode.Unmount(point, false), "is not an rlfs mount")
}

func TestWhichMountPointsAreRefused(t *testing.T) {
	root := newLake(t).Root
	roots := openRoots(t, root)
	full := rig.TempDir(t)
	rig.Check(t, os.WriteFile(filepath.Join(full, "file"), nil, 0o600))

	refusals := map[string]string{
		root:                        "overlaps the root",
		filepath.Join(root, "mnt"):  "overlaps the root",
		filepath.Dir(root):          "overlaps the root",
		full:                        "it is not empty",
		filepath.Join(full, "file"): "it is not a folder",
	}
	for point, words := range refusals {
		t.Cleanup(func() { rig.UnmountUnder(point) })
		_, err := fsnode.Start(roots, point, fsnode.Options{})
		assert.Fails(t, err, words)
	}
}

func TestWarmReadsEachFileOfTheLiveTreeOnce(t *testing.T) {
	point := mount(t, openRoots(t, newLake(t).Root))
	cases := []struct {
		paths []string
		files int64
	}{
		{[]string{point}, 3},
		{[]string{point + "/main", point + "/main/orders/data"}, 2},
		{[]string{point + "/@tag/v1"}, 2},
	}
	for _, c := range cases {
		var reachedTheEnd atomic.Bool
		files, _, err := fsnode.Warm(t.Context(), c.paths, func(done, total int64) {
			if done == total {
				reachedTheEnd.Store(true)
			}
		})
		rig.Check(t, err)
		if files != c.files || !reachedTheEnd.Load() {
			t.Errorf("%s: %d files, want %d; the progress reached the end: %v", c.paths, files, c.files, reachedTheEnd.Load())
		}
	}

	_, _, err := fsnode.Warm(t.Context(), []string{t.TempDir()}, nil)
	assert.Fails(t, err, "is not in an rlfs mount")
}
