package iofs

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// content is what a text and a data file have in common, once their sizes are known.
type content struct {
	size     int64
	modified time.Time
	// read returns a range in pieces, which the caller must not change.
	read func(ctx context.Context, offset, length int64) ([][]byte, error)
}

func (c content) info(name string) info {
	return info{name: name, mode: fileMode, size: c.size, modified: c.modified}
}

// contentOf takes a text or a data file.
func (f *FS) contentOf(ctx context.Context, node vfs.Node) (content, error) {
	switch node := node.(type) {
	case *vfs.Text:
		text, err := f.tree.Render(ctx, node, base)
		if err != nil {
			return content{}, err
		}
		return content{size: text.Size(), modified: node.ModTime, read: text.Read}, nil
	case vfs.Derived:
		data, err := f.tree.Make(ctx, node)
		if err != nil {
			return content{}, err
		}
		return f.dataContent(data), nil
	case vfs.Data:
		return f.dataContent(node), nil
	default:
		return content{}, fmt.Errorf("a %T has no content", node)
	}
}

func (f *FS) dataContent(data vfs.Data) content {
	read := func(ctx context.Context, offset, length int64) ([][]byte, error) {
		return f.tree.Read(ctx, data.Provider, data.Number, offset, length)
	}
	return content{size: data.Size, modified: data.ModTime, read: read}
}
