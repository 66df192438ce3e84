package tree

import (
	"context"
	_ "embed"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

//go:embed README.txt
var readme []byte

const rootsName = "@root"

// OriginName is the file that shows Options.Origin.
const OriginName = "@origin.json"

// top is the top of the tree: one lake, or roots side by side.
func (t *Tree) top() *vfs.Dir {
	own := []child{
		{name: "@status.json", unlisted: t.options.IsOneOfMany, node: t.status},
		{name: "@README.txt", node: ready(t.readme())},
	}
	if t.options.Origin != nil {
		own = append(own, child{name: OriginName, unlisted: true, node: t.origin})
	}
	lake := t.roots.Whole()
	if lake == nil {
		return t.rootsDir("", own)
	}

	if lake.IsUnion() {
		own = append(own, child{name: rootsName, kind: vfs.Directory, unlisted: t.hidesViews(), node: ready(t.rootsDir(rootsName, nil))})
	}
	return place{Tree: t, lake: lake}.lakeDir(own)
}

func (t *Tree) hidesViews() bool { return t.options.HideHistory && t.options.IsOneOfMany }

func (t *Tree) readme() *vfs.Text {
	version := vfs.Version{Content: strconv.FormatUint(xxhash.Sum64(readme), 16)}
	text := &vfs.Text{Version: version, ModTime: t.started, Page: vfs.Constant(readme)}
	if t.options.IsOneOfMany {
		text.ModTime = time.Unix(0, 0)
	}
	return text
}

func (t *Tree) origin(context.Context) (vfs.Node, error) {
	data, err := jsonFile(t.options.Origin)
	if err != nil {
		return nil, err
	}
	return &vfs.Text{Live: true, Version: vfs.Version{Content: string(data)}, ModTime: t.started, Page: vfs.Constant(data)}, nil
}

// rootsDir, which lies at dirPath, holds each root's lake under the root's name. It and they all hold the own children too.
func (t *Tree) rootsDir(dirPath string, own []child) *vfs.Dir {
	dir := &vfs.Dir{Live: true}
	dir.ModTime = func(context.Context) (time.Time, error) { return t.started, nil }
	dir.Open = func(context.Context) (vfs.Listing, error) {
		entries := listedChildren(own)
		for _, root := range t.roots.All() {
			entries = append(entries, vfs.Entry{Name: root.Name, Type: vfs.Directory})
		}
		return fixedListing(entries), nil
	}
	dir.Lookup = func(ctx context.Context, name string) (vfs.Node, error) {
		if c := findChild(own, name); c != nil {
			return c.node(ctx)
		}
		if root := t.roots.Root(name); root != nil {
			return t.rootDir(root, path.Join(dirPath, name), own), nil
		}
		if strings.HasPrefix(name, "@") {
			return nil, mistyped("there is no %s here; each root has its own tree, under its name", name)
		}
		return nil, errNoEntry
	}
	return dir
}

// rootDir is one root's lake, which ceases to exist when the root leaves the set.
func (t *Tree) rootDir(root *snapshots.Root, lakePath string, own []child) *vfs.Dir {
	dir := place{Tree: t, lake: root.Lake(), lakePath: lakePath}.lakeDir(own)
	dir.Version = vfs.Version{Instance: root.ID()}
	dir.Expires = true

	openLake := dir.Open
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		if t.roots.Root(root.Name) != root {
			return vfs.Listing{}, errNoEntry
		}
		return openLake(ctx)
	}
	return dir
}

// Usage adds up the live tables of the roots that answer at once. df must not fail, or hang, because a store does.
func (t *Tree) Usage(ctx context.Context) (bytes, files int64) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()

	for _, root := range t.roots.All() {
		if _, err := root.Lake().Recent(ctx); err != nil {
			continue
		}
		rootBytes, rootFiles, err := root.Usage(ctx)
		if err != nil {
			continue
		}
		bytes += rootBytes
		files += rootFiles
	}
	return bytes, files
}
