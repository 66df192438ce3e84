package iofs

import (
	"context"
	"io/fs"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// The modes are those that a mount shows.
const (
	dirMode  = fs.ModeDir | 0o555
	fileMode = fs.FileMode(0o444)
	linkMode = fs.ModeSymlink | 0o777
)

// info is an fs.FileInfo.
type info struct {
	name     string
	mode     fs.FileMode
	size     int64
	modified time.Time
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return i.modified }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) Sys() any           { return nil }
func (i info) String() string     { return fs.FormatFileInfo(i) }

// describe gives a node's info under a name. To learn a size, it renders a text and makes a derived file.
func (f *FS) describe(ctx context.Context, name string, node vfs.Node) (fs.FileInfo, error) {
	switch node := node.(type) {
	case *vfs.Dir:
		modified, err := f.tree.ModTime(ctx, node)
		if err != nil {
			return nil, err
		}
		return info{name: name, mode: dirMode, modified: modified}, nil
	case *vfs.Link:
		return info{name: name, mode: linkMode, size: int64(len(node.Target)), modified: node.ModTime}, nil
	default:
		content, err := f.contentOf(ctx, node)
		if err != nil {
			return nil, err
		}
		return content.info(name), nil
	}
}
