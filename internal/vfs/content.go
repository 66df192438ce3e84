package vfs

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/rlfs/rlfs/internal/platform/loan"
)

// ErrIsDirectory means that a directory was asked for its bytes.
var ErrIsDirectory = errors.New("is a directory")

// ErrShort means that a file gave no bytes before its end.
var ErrShort = errors.New("the file holds fewer bytes than its size says")

// Content is what a text and a data file have in common, once their sizes are known.
type Content struct {
	Size    int64
	ModTime time.Time
	// Digest is the XXH64 of the bytes. It is zero for a data file whose name never means other bytes.
	Digest uint64
	// Read returns a range in pieces, which the caller must not change.
	Read func(ctx context.Context, offset, length int64) ([][]byte, error)
}

// Content renders a text, and makes a derived file. It takes no link.
func (t *Tree) Content(ctx context.Context, node Node, base Base) (Content, error) {
	switch node := node.(type) {
	case *Text:
		text, err := t.Render(ctx, node, base)
		if err != nil {
			return Content{}, err
		}
		return Content{Size: text.Size(), ModTime: node.ModTime, Digest: text.digest, Read: text.Read}, nil
	case Derived:
		data, err := t.Make(ctx, node)
		if err != nil {
			return Content{}, err
		}
		return t.dataContent(data), nil
	case Data:
		return t.dataContent(node), nil
	default:
		return Content{}, ErrIsDirectory
	}
}

func (t *Tree) dataContent(data Data) Content {
	read := func(ctx context.Context, offset, length int64) ([][]byte, error) {
		return t.Read(ctx, data.Provider, data.Number, offset, length)
	}
	return Content{Size: data.Size, ModTime: data.ModTime, Digest: data.Digest, Read: read}
}

// Copy writes a range that lies within the content. It holds only one step of it in memory at a time.
func (c Content) Copy(ctx context.Context, out io.Writer, wanted Range, step int64) error {
	end := wanted.Offset + wanted.Length
	for offset := wanted.Offset; offset < end; offset += step {
		if err := c.copyStep(ctx, out, offset, min(step, end-offset)); err != nil {
			return err
		}
	}
	return nil
}

func (c Content) copyStep(ctx context.Context, out io.Writer, offset, length int64) error {
	lent := &loan.Loan{}
	defer lent.End()
	pieces, err := c.Read(lent.Offer(ctx), offset, length)
	if err != nil {
		return err
	}

	for _, piece := range pieces {
		if _, err := out.Write(piece); err != nil {
			return err
		}
		length -= int64(len(piece))
	}
	if length > 0 {
		return ErrShort
	}
	return nil
}

// Info is what ls -l says of a node.
type Info struct {
	Type    Type
	Size    int64
	ModTime time.Time
	// Target is a link's.
	Target string
}

// Describe renders a text, and makes a derived file, to learn its size.
func (t *Tree) Describe(ctx context.Context, node Node, base Base) (Info, error) {
	switch node := node.(type) {
	case *Dir:
		modified, err := t.ModTime(ctx, node)
		return Info{Type: Directory, ModTime: modified}, err
	case *Link:
		return Info{Type: Symlink, Size: int64(len(node.Target)), ModTime: node.ModTime, Target: node.Target}, nil
	default:
		content, err := t.Content(ctx, node, base)
		return Info{Type: File, Size: content.Size, ModTime: content.ModTime}, err
	}
}

// NodeOf costs nothing for a stored data file. Any other entry of a directory is looked up now.
func (t *Tree) NodeOf(ctx context.Context, dir *Dir, entry Entry) (Node, error) {
	if entry.Data != nil {
		return *entry.Data, nil
	}
	return t.Lookup(ctx, dir, entry.Name)
}
