// Package fsnode mounts lakes as a read-only directory tree.
//
// There is a file here for each part of the tree, and each decides in plain Go what its paths hold:
// top.go the mount point, lake.go a lake's top and its snapshots, schema.go and table.go those
// folders, and data.go, partitions.go, prune.go, changes.go and lookup.go the views of a table's rows.
// They return a few general kinds of node, which package kernel carries over FUSE.
//
// The live tree and a snapshot's are built by the same code, from a place: something that gives a
// point in history when it is asked. A snapshot's always gives the same; the live one gives the head.
package fsnode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

// Options configure a Mount.
type Options struct {
	// AllowOther lets other users of the machine read the mount.
	AllowOther bool
	// HideHistory leaves @snapshot out of listings, for mounts that get crawled.
	HideHistory bool
	// Replicas, if set, answers @lookup.
	Replicas *replica.Pool
	// Reword, if set, is applied to the error that @status.json shows.
	Reword func(string) string
}

// Mount is a mounted tree.
type Mount struct {
	point    string
	tree     *tree
	kernel   *kernel.Mount
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// Start mounts roots at a folder, which it makes if need be. The caller closes the roots after the mount has ended.
func Start(roots *snapshots.Roots, point string, options Options) (*Mount, error) {
	point, err := prepare(point, roots)
	if err != nil {
		return nil, err
	}
	retired := roots.NextRetirement()
	t := newTree(roots, point, options)
	source := "rlfs"
	if all := roots.All(); len(all) == 1 {
		source = deviceName(all[0].Location())
	}
	mounted, err := kernel.Start(point, t.top(), kernel.Options{
		Source: source, AllowOther: options.AllowOther, Timeout: roots.Options.Timeout, Memory: roots.Options.Memory / 8,
		Errno: t.errno, Usage: t.usage, Logger: roots.Options.Logger,
	})
	if err != nil {
		return nil, explainMount(point, options, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	m := &Mount{point: point, tree: t, kernel: mounted, stop: stop}
	m.watching.Go(func() { m.retire(ctx, roots, retired) })
	return m, nil
}

// deviceName is what mount(8) shows for a root. A comma and a backslash mean something in a mount's options.
func deviceName(root store.Location) string {
	return strings.NewReplacer(",", "_", `\`, "_").Replace(root.String())
}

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
	return err == nil && mount.Source == deviceName(location)
}

// retire clears the kernel's caches of what has expired.
func (m *Mount) retire(ctx context.Context, roots *snapshots.Roots, retired <-chan struct{}) {
	for {
		select {
		case <-retired:
		case <-ctx.Done():
			return
		}

		retired = roots.NextRetirement()
		began := time.Now()
		m.kernel.Recheck(ctx, func(err error) bool { return fault.NotFound.Is(err) || errors.Is(err, catalog.ErrGone) })
		select { // a long gc retires something with each of its commits
		case <-time.After(min(4*time.Since(began), 10*time.Second)):
		case <-ctx.Done():
		}
	}
}

// Wait returns once the tree has been unmounted. If ctx ends first it unmounts the tree itself, even
// if that is busy: files that are still open then fail once the process has gone.
func (m *Mount) Wait(ctx context.Context) error {
	defer m.release()
	select {
	case <-m.kernel.Done:
		return nil
	case <-ctx.Done():
	}

	m.kernel.Abort()
	err := detach(m.point, false)
	if err != nil {
		err = detach(m.point, true)
	}
	select {
	case <-m.kernel.Done:
	case <-time.After(time.Second):
	}
	return err
}

// release ends the mount's own work, so that its caller can close the roots.
func (m *Mount) release() {
	m.stop()
	m.watching.Wait()
	m.tree.reshaper.Close()
}

// prepare returns a mount point's real path, once it is a folder that nothing is mounted on.
func prepare(point string, roots *snapshots.Roots) (string, error) {
	point, err := realPoint(point)
	if err != nil {
		return "", err
	}
	for what, path := range localPaths(roots) {
		for _, pair := range [][2]string{{point, path}, {path, point}} {
			if strings.HasPrefix(pair[0]+"/", strings.TrimSuffix(pair[1], "/")+"/") {
				return "", fault.Usage.Errorf("the mount point %s overlaps %s, %s, so the mount would wait on itself; choose another", point, what, path)
			}
		}
	}
	if err := clearDead(point); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(point)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(point, 0o777)
	case errors.Is(err, syscall.ENOTDIR):
		err = errors.New("it is not a folder")
	case len(entries) > 0:
		err = errors.New("it is not empty, and a mount would hide what it holds; choose an empty folder")
	}
	if err != nil {
		return "", fmt.Errorf("the mount point %s: %w", point, err)
	}
	return point, nil
}

// localPaths are those that the mount itself reads, by what they are.
func localPaths(roots *snapshots.Roots) map[string]string {
	paths := map[string]string{}
	add := func(what, text string) {
		if location, err := store.Parse(text); err == nil && location.IsLocal() {
			paths[what] = location.String()
		}
	}
	add("the cache", roots.Options.CacheDir)
	for _, root := range roots.All() {
		add("the root "+root.Name, root.Location().URL())
	}
	return paths
}
