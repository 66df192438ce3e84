package vfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxLinks is how many links one walk may follow, as on Linux.
const maxLinks = 40

// ErrNotDirectory means that a path treats a file as a directory. Such a path is Missing.
var ErrNotDirectory = errors.New("not a directory")

var (
	errTooManyLinks = errors.New("too many levels of symbolic links")
	errLeavesTree   = errors.New("the path leads out of the tree")
)

// Found is a node, with the path that leads to it through no link. That is empty for the top.
type Found struct {
	Node Node
	Path string
}

// Resolve finds a path, which is relative to the top, following every link. It is for the fronts that
// are given whole paths; the kernel walks a name at a time.
func (t *Tree) Resolve(ctx context.Context, path string) (Found, error) {
	return t.walk(ctx, path, true)
}

// Find is Resolve, except that a link at the path's end is returned as it is.
func (t *Tree) Find(ctx context.Context, path string) (Found, error) {
	return t.walk(ctx, path, false)
}

func (t *Tree) walk(ctx context.Context, path string, followLast bool) (Found, error) {
	w := walker{tree: t, followLast: followLast, ahead: strings.Split(path, "/"), nodes: []Node{t.Top}}
	for len(w.ahead) > 0 {
		if err := w.step(ctx); err != nil {
			return Found{}, err
		}
	}
	return Found{Node: w.here(), Path: strings.Join(w.behind, "/")}, nil
}

// walker is part of the way along a path.
type walker struct {
	tree       *Tree
	followLast bool
	links      int
	// behind are the names that have been entered, and ahead those that are still to be.
	behind, ahead []string
	// nodes has the top, and then a node for each name behind. A ".." goes back along them.
	nodes []Node
}

func (w *walker) here() Node { return w.nodes[len(w.nodes)-1] }

func (w *walker) step(ctx context.Context) error {
	name := w.ahead[0]
	w.ahead = w.ahead[1:]

	dir, isDir := w.here().(*Dir)
	if !isDir {
		return fmt.Errorf("%s: %w", w.behind[len(w.behind)-1], ErrNotDirectory)
	}
	switch name {
	case "", ".":
		return nil
	case "..":
		return w.back()
	}

	node, err := w.lookup(ctx, dir, name)
	if err != nil {
		return err
	}
	link, isLink := node.(*Link)
	followsLink := w.followLast || len(w.ahead) > 0
	if isLink && followsLink {
		return w.follow(link)
	}

	w.behind = append(w.behind, name)
	w.nodes = append(w.nodes, node)
	return nil
}

// lookup keeps a link where the context's pins have it.
func (w *walker) lookup(ctx context.Context, dir *Dir, name string) (Node, error) {
	pins := PinsIn(ctx)
	if pins == nil {
		return w.tree.Lookup(ctx, dir, name)
	}

	path := strings.Join(append(slices.Clip(w.behind), name), "/")
	if target, isPinned := pins.Get(path); isPinned {
		return &Link{Target: target}, nil
	}
	node, err := w.tree.Lookup(ctx, dir, name)
	if link, isLink := node.(*Link); isLink {
		pins.Set(path, link.Target)
	}
	return node, err
}

func (w *walker) back() error {
	if len(w.behind) == 0 {
		return errLeavesTree
	}
	w.behind = w.behind[:len(w.behind)-1]
	w.nodes = w.nodes[:len(w.nodes)-1]
	return nil
}

func (w *walker) follow(link *Link) error {
	if strings.HasPrefix(link.Target, "/") {
		return errLeavesTree
	}
	w.links++
	if w.links > maxLinks {
		return errTooManyLinks
	}
	w.ahead = append(strings.Split(link.Target, "/"), w.ahead...)
	return nil
}
