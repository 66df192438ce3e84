package iofs

import (
	"context"
	"io/fs"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// The modes are those that a mount shows.
var modes = [...]fs.FileMode{vfs.File: 0o444, vfs.Directory: fs.ModeDir | 0o555, vfs.Symlink: fs.ModeSymlink | 0o777}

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
	described, err := f.tree.Describe(ctx, node, base)
	if err != nil {
		return nil, err
	}
	return info{name: name, mode: modes[described.Type], size: described.Size, modified: described.ModTime}, nil
}
