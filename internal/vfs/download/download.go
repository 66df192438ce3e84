// Package download copies a part of a tree to a local folder, and skips the files that are there already.
package download

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/vfs"
)

// Options configure a copy.
type Options struct {
	// IsData tells, by its name, a file that a reader of the copy would take rows from.
	IsData func(name string) bool
	// Delete allows the removal of such files, where the tree no longer has them.
	Delete bool
	// Progress is given bytes, from several goroutines at once.
	Progress func(done, total int64)
}

// Result counts files, and the bytes of those that were copied.
type Result struct {
	Copied  int64 `json:"copied"`
	Skipped int64 `json:"skipped"`
	Deleted int64 `json:"deleted"`
	Bytes   int64 `json:"bytes"`
}

// Run copies a file, or what a directory holds, into a folder. All of it comes from one state of the tree.
func Run(ctx context.Context, tree *vfs.Tree, from, folder string, options Options) (Result, error) {
	ctx = vfs.WithPins(ctx, nil)
	source, err := tree.Resolve(ctx, from)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", from, err)
	}
	j := &job{Options: options, tree: tree, source: source, name: path.Base(from), folder: folder}

	// The tree is gone through twice, so that nothing is changed before a refusal, and no list of its files is kept.
	found, err := j.survey(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := j.copyAll(ctx, found.Bytes); err != nil {
		return Result{}, err
	}
	return found.Result, removeAll(found.strays)
}

type job struct {
	Options
	tree   *vfs.Tree
	source vfs.Found
	// name is what the source is called, if it is a file.
	name   string
	folder string
}

// file is one of the tree's.
type file struct {
	vfs.Content
	// name is its path under the copy's folder, and local its whole path there.
	name, local string
}

func (j *job) isOneFile() bool {
	_, isDir := j.source.Node.(*vfs.Dir)
	return !isDir
}

func (j *job) eachFile(ctx context.Context, visit func(file) error) error {
	visitNode := func(node vfs.Node, name string) error {
		content, err := j.tree.Content(ctx, node, "")
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return visit(file{Content: content, name: name, local: filepath.Join(j.folder, name)})
	}
	if j.isOneFile() {
		return visitNode(j.source.Node, j.name)
	}
	return j.tree.CrawlUnder(ctx, j.source, func(item vfs.Item) error { return visitNode(item.Node, item.Key) })
}

func (j *job) copyAll(ctx context.Context, total int64) error {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)

	var done atomic.Int64
	advance := func(bytes int) { j.Progress(done.Add(int64(bytes)), total) }
	crawlErr := j.eachFile(ctx, func(f file) error {
		if !f.isThere() {
			group.Go(func() error { return f.save(ctx, advance) })
		}
		return context.Cause(ctx)
	})

	if err := group.Wait(); err != nil {
		return err
	}
	return crawlErr
}
