package fsnode

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/snapshots"
)

//go:embed README.txt
var readme []byte

// top is the mount point: one lake, or roots side by side.
func (t *tree) top() *kernel.Dir {
	own := []child{
		{name: "@status.json", node: t.status},
		{name: "@README.txt", node: ready(&kernel.Text{ModTime: t.started, Page: constant(readme)})},
	}
	lake := t.roots.Whole()
	if lake == nil {
		return t.rootsDir(t.point, own)
	}
	if lake.IsUnion() {
		own = append(own, child{name: "@root", kind: kernel.Directory, node: ready(t.rootsDir(path.Join(t.point, "@root"), nil))})
	}
	return place{tree: t, lake: lake, base: t.point}.lakeDir(own)
}

// rootsDir holds each root's own tree under its name.
func (t *tree) rootsDir(base string, own []child) *kernel.Dir {
	return &kernel.Dir{
		Live:    true,
		ModTime: func(context.Context) (time.Time, error) { return t.started, nil },
		Open: func(context.Context) (kernel.Listing, error) {
			entries := listed(own)
			for _, root := range t.roots.All() {
				entries = append(entries, kernel.Entry{Name: root.Name, Type: kernel.Directory})
			}
			return fixedListing(entries), nil
		},
		Lookup: func(ctx context.Context, name string) (kernel.Node, error) {
			if c := find(own, name); c != nil {
				return c.node(ctx)
			}
			root := t.roots.Root(name)
			if root == nil && strings.HasPrefix(name, "@") {
				return nil, mistyped("there is no %s here; each root has its own tree, under its name", name)
			}
			if root == nil {
				return nil, errNoEntry
			}
			return t.rootDir(root, path.Join(base, name), own), nil
		},
	}
}

func (t *tree) rootDir(root *snapshots.Root, base string, own []child) *kernel.Dir {
	dir := place{tree: t, lake: root.Lake(), base: base}.lakeDir(own)
	open := dir.Open
	dir.Version, dir.Expires, dir.Open = fmt.Sprint(root.ID()), true, func(ctx context.Context) (kernel.Listing, error) {
		if t.roots.Root(root.Name) != root {
			return kernel.Listing{}, errNoEntry
		}
		return open(ctx)
	}
	return dir
}

// usage adds up the live tables, as far as they can be read at once.
func (t *tree) usage(ctx context.Context) (bytes, files int64) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for _, root := range t.roots.All() {
		if _, err := root.Lake().Recent(ctx); err != nil {
			continue
		}
		_ = root.Read(ctx, func(c *catalog.Catalog) error { // df must not fail, or hang, because a store does
			tables, err := c.Tables(ctx, c.Head.Snapshot)
			for _, table := range tables {
				bytes, files = bytes+table.Bytes, files+table.Files
			}
			return err
		})
	}
	return bytes, files
}
