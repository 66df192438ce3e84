package main

import (
	"bufio"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) lsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ls ROOT [PATH]",
		Short: "List a folder of the tree, without a mount",
		Example: `  rlfs ls lake
  rlfs ls lake @snapshot/7/main/orders/data -l`,
		Args: cobra.RangeArgs(1, 2),
	}

	long := command.Flags().BoolP("long", "l", false, "also show each size and time")
	recursive := command.Flags().BoolP("recursive", "R", false, "list every file under it, apart from those in folders that start with @")
	reader := a.newTreeFlags(command.Flags())

	command.RunE = func(command *cobra.Command, args []string) error {
		name := path.Join(append([]string{"."}, args[1:]...)...)
		return reader.walk(command.Context(), args[0], func(ctx context.Context, tree *vfs.Tree) error {
			return printStream(ctx, func(out *bufio.Writer) error {
				l := lister{tree: tree, out: out, isLong: *long, isJSON: a.json, isRecursive: *recursive}
				return inPath(name, l.list(vfs.WithPins(ctx, nil), name))
			})
		})
	}
	return command
}

// inPath says which path of the tree an error, which may be nil, is about.
func inPath(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

type lister struct {
	tree                        *vfs.Tree
	out                         *bufio.Writer
	isLong, isJSON, isRecursive bool
}

func (l lister) list(ctx context.Context, name string) error {
	found, err := l.tree.Resolve(ctx, name)
	if err != nil {
		return err
	}
	dir, isDir := found.Node.(*vfs.Dir)
	if !isDir {
		return l.print(ctx, name, found.Node)
	}
	if !l.isRecursive {
		return l.listDir(ctx, dir)
	}

	return l.tree.CrawlUnder(ctx, found, func(item vfs.Item) error { return l.print(ctx, item.Key, item.Node) })
}

func (l lister) listDir(ctx context.Context, dir *vfs.Dir) error {
	entries, err := l.tree.List(ctx, dir)
	if err != nil {
		return err
	}

	for entry := range entries.From("") {
		var node vfs.Node
		if l.isLong || l.isJSON {
			node, err = l.tree.NodeOf(ctx, dir, entry)
			if err != nil {
				return inPath(entry.Name, err)
			}
		}
		if err := l.print(ctx, entry.Name, node); err != nil {
			return err
		}
	}
	return nil
}

type entryJSON struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Size     int64  `json:"size"`
	Modified string `json:"modified"`
	Target   string `json:"target,omitempty"`
}

var typeNames = [...]string{vfs.File: "file", vfs.Directory: "folder", vfs.Symlink: "link"}

// print needs no node for a name alone.
func (l lister) print(ctx context.Context, name string, node vfs.Node) error {
	if !l.isLong && !l.isJSON {
		_, err := fmt.Fprintln(l.out, display.Line(name))
		return err
	}
	info, err := l.tree.Describe(ctx, node, "")
	if err != nil {
		return inPath(name, err)
	}

	entry := entryJSON{Name: name, Type: typeNames[info.Type], Size: info.Size, Modified: snapshots.FormatTime(info.ModTime), Target: info.Target}
	if l.isJSON {
		return writeJSON(l.out, entry)
	}
	_, err = fmt.Fprintln(l.out, entry.line())
	return err
}

func (e entryJSON) line() string {
	size := e.Type
	if e.Type == typeNames[vfs.File] {
		size = fmt.Sprint(e.Size)
	}
	name := strings.TrimSuffix(e.Name+" -> "+e.Target, " -> ")
	return fmt.Sprintf("%12s  %s  %s", size, toTheSecond(e.Modified), display.Line(name))
}
