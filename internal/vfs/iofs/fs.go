// Package iofs serves a vfs.Tree as an fs.FS. It knows nothing of what the nodes hold.
//
// Unlike the kernel, it remembers no nodes: each call walks its path from the top. So it has nothing
// to forget when a snapshot expires, and it needs no goroutine and no closing.
package iofs

import (
	"context"
	"io/fs"
	"path"

	"github.com/rlfs/rlfs/internal/vfs"
)

// FS is a tree as an fs.FS. It is safe for concurrent use.
type FS struct {
	tree *vfs.Tree
	// Expired, if set, marks a missing path that existed once. Glob reports those. Set it before the first use.
	Expired error
}

var (
	_ fs.GlobFS     = (*FS)(nil)
	_ fs.ReadDirFS  = (*FS)(nil)
	_ fs.ReadLinkFS = (*FS)(nil)
	_ fs.StatFS     = (*FS)(nil)
)

// New serves a tree.
func New(tree *vfs.Tree) *FS { return &FS{tree: tree} }

// base is empty, so that a path which a text gives can be passed to Open as it stands.
const base vfs.Base = ""

// call checks a path, does some work on it, and gives any error in the form that io/fs asks for.
// The work's context never ends, since io/fs passes none. The tree bounds each wait itself.
func call[T any](f *FS, op, name string, work func(ctx context.Context, name string) (T, error)) (T, error) {
	var none T
	if !fs.ValidPath(name) {
		return none, misuse(op, name, fs.ErrInvalid)
	}
	result, err := work(context.Background(), name)
	if err != nil {
		return none, f.report(op, name, err)
	}
	return result, nil
}

// Open follows links. What it opens stays as it is now, whatever its name comes to stand for.
func (f *FS) Open(name string) (fs.File, error) { return call(f, "open", name, f.open) }

func (f *FS) open(ctx context.Context, name string) (fs.File, error) {
	found, err := f.tree.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	if dir, isDir := found.Node.(*vfs.Dir); isDir {
		return f.openDir(ctx, name, dir)
	}

	content, err := f.tree.Content(ctx, found.Node, base)
	if err != nil {
		return nil, err
	}
	return newFile(f, name, content), nil
}

// Stat follows links.
func (f *FS) Stat(name string) (fs.FileInfo, error) { return call(f, "stat", name, f.stat) }

func (f *FS) stat(ctx context.Context, name string) (fs.FileInfo, error) {
	found, err := f.tree.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	return f.describe(ctx, path.Base(name), found.Node)
}

// Lstat is Stat, except that it describes a link at the path's end.
func (f *FS) Lstat(name string) (fs.FileInfo, error) { return call(f, "lstat", name, f.lstat) }

func (f *FS) lstat(ctx context.Context, name string) (fs.FileInfo, error) {
	found, err := f.tree.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	return f.describe(ctx, path.Base(name), found.Node)
}

// ReadLink returns a link's target, which is relative to the link's directory.
func (f *FS) ReadLink(name string) (string, error) {
	found, err := call(f, "readlink", name, f.tree.Find)
	if err != nil {
		return "", err
	}
	link, isLink := found.Node.(*vfs.Link)
	if !isLink {
		return "", misuse("readlink", name, fs.ErrInvalid)
	}
	return link.Target, nil
}

// ReadDir returns the entries of one state of a directory, in the order of their names.
func (f *FS) ReadDir(name string) ([]fs.DirEntry, error) { return call(f, "readdir", name, f.readDir) }

func (f *FS) readDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	found, err := f.tree.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	dir, isDir := found.Node.(*vfs.Dir)
	if !isDir {
		return nil, vfs.ErrNotDirectory
	}

	opened, err := f.openDir(ctx, name, dir)
	if err != nil {
		return nil, err
	}
	return opened.sorted(ctx)
}
