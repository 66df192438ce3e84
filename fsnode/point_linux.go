package fsnode

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// IsMounted reports whether a folder has a live rlfs mount: of ROOT or NAME=ROOT or, given "", of any.
func IsMounted(point, root string) bool {
	point, err := realPoint(point)
	if err != nil {
		return false
	}
	mount := topMount(point)
	if mount.FSType != kernel.TypeName || isDead(point) {
		return false
	}
	if root == "" {
		return true
	}

	location, err := snapshots.LocationOf(root)
	if err != nil {
		return false
	}
	return mount.Source == deviceName(location)
}

// preparePoint returns a mount point's real path, once it is an empty folder that nothing is mounted on.
func preparePoint(point string, roots *snapshots.Roots) (string, error) {
	point, err := realPoint(point)
	if err != nil {
		return "", err
	}
	for what, path := range localPaths(roots) {
		if isWithin(point, path) || isWithin(path, point) {
			return "", fault.Usage.Errorf("the mount point %s overlaps %s, %s, so the mount would wait on itself; choose another", point, what, path)
		}
	}

	if err := clearDead(point); err != nil {
		return "", err
	}
	if err := ensureEmptyFolder(point); err != nil {
		return "", fmt.Errorf("the mount point %s: %w", point, err)
	}
	return point, nil
}

// isWithin reports whether a path is a folder itself, or lies under it.
func isWithin(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// localPaths are those that the mount itself reads, by what they are.
func localPaths(roots *snapshots.Roots) map[string]string {
	paths := map[string]string{}
	add := func(what, text string) {
		location, err := store.Parse(text)
		if err != nil || !location.IsLocal() {
			return
		}
		paths[what] = location.String()
	}

	add("the cache", roots.Options.CacheDir)
	for _, root := range roots.All() {
		add("the root "+root.Name, root.Location().URL())
	}
	return paths
}

func ensureEmptyFolder(path string) error {
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.MkdirAll(path, 0o777)
	case errors.Is(err, syscall.ENOTDIR):
		return errors.New("it is not a folder")
	case len(entries) > 0:
		return errors.New("it is not empty, and a mount would hide what it holds; choose an empty folder")
	default:
		return err
	}
}

// realPoint resolves the links on the way to a mount point without entering it, since it may be dead.
func realPoint(point string) (string, error) {
	absolute, err := filepath.Abs(point)
	if err != nil {
		return "", err
	}
	parent, err := store.RealPath(filepath.Dir(absolute))
	if err != nil {
		return "", err
	}

	point = filepath.Join(parent, filepath.Base(absolute))
	if mountType(point) != "" {
		return point, nil
	}
	if target, isLink := linkTarget(point); isLink && mountType(target) != "" {
		return target, nil
	}
	return store.RealPath(point)
}

// linkTarget follows one link, whose own path is absolute.
func linkTarget(link string) (target string, isLink bool) {
	target, err := os.Readlink(link)
	if err != nil {
		return "", false
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target), true
	}
	return filepath.Join(filepath.Dir(link), target), true
}

// topMount is the topmost mount on a path, or zero.
func topMount(point string) mountinfo.Info {
	mounts, _ := mountinfo.GetMounts(nil) // without /proc, the mount itself will tell
	var top mountinfo.Info
	for _, mount := range mounts {
		if mount.Mountpoint == point {
			top = *mount
		}
	}
	return top
}

func mountType(point string) string { return topMount(point).FSType }

// clearDead removes a mount whose process has died, and refuses a live one.
func clearDead(point string) error {
	for mountType(point) == kernel.TypeName {
		if !isDead(point) {
			return fmt.Errorf("%s is mounted already; unmount it first with: rlfs unmount %s", point, point)
		}
		if err := detach(point, true); err != nil {
			return err
		}
	}
	return nil
}

func isDead(point string) bool {
	err := unix.Statfs(point, &unix.Statfs_t{}) // which the kernel never answers from its cache
	return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED)
}
