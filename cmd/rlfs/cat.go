package main

import (
	"bufio"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/vfs"
)

func (a *app) catCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cat ROOT PATH...",
		Short: "Print files of the tree, without a mount",
		Example: `  rlfs cat lake main/orders/about.txt
  rlfs cat lake @tag/year-end/main/orders/@rows/20.txt`,
		Args: cobra.MinimumNArgs(2),
	}
	reader := a.newTreeFlags(command.Flags())

	command.RunE = func(command *cobra.Command, args []string) error {
		return reader.walk(command.Context(), args[0], func(ctx context.Context, tree *vfs.Tree) error {
			return printStream(ctx, func(out *bufio.Writer) error { return printFiles(ctx, out, tree, args[1:]) })
		})
	}
	return command
}

// printFiles takes them all from one state of the tree, and stops at the first that fails.
func printFiles(ctx context.Context, out io.Writer, tree *vfs.Tree, paths []string) error {
	ctx = vfs.WithPins(ctx, nil)
	for _, path := range paths {
		if err := printFile(ctx, out, tree, path); err != nil {
			return inPath(path, err)
		}
	}
	return nil
}

func printFile(ctx context.Context, out io.Writer, tree *vfs.Tree, path string) error {
	found, err := tree.Resolve(ctx, path)
	if err != nil {
		return err
	}
	content, err := tree.Content(ctx, found.Node, "")
	if err != nil {
		return err
	}

	const step = 4 << 20
	return content.Copy(ctx, out, vfs.Range{Length: content.Size}, step)
}
