package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/tree"
	"github.com/rlfs/rlfs/internal/vfs"
)

// treeFlags are those of a command that walks the tree itself, with no mount.
type treeFlags struct{ *readerFlags }

func (a *app) newTreeFlags(flags *pflag.FlagSet) treeFlags {
	return treeFlags{a.newReaderFlags(flags).withRoots()}
}

// walk runs work on the tree of a root. The paths in its texts are relative to its top, as the commands take them.
func (t treeFlags) walk(ctx context.Context, root string, work func(context.Context, *vfs.Tree) error) error {
	ctx, stop := untilHangup(ctx)
	defer stop()

	roots, err := t.open(ctx, []string{root})
	if err != nil {
		return err
	}
	defer roots.Close()
	stopShowing := t.showIntake(roots)
	defer stopShowing()

	pool, err := newReplicaFlags(&pflag.FlagSet{}).open(roots)
	if err != nil {
		return err
	}
	defer pool.Close()

	shown := tree.New(roots, tree.Options{Replicas: pool, Reword: flagSpeller{}, Quiet: true})
	defer shown.Close()
	return work(ctx, shown.Nodes)
}
