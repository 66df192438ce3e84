package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) tagCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tag ROOT [NAME [SNAPSHOT]]",
		Short: "Name a snapshot, by default the head, and keep it from expiring; or list the tags",
		Example: `  rlfs tag lake
  rlfs tag lake year-end 41
  rlfs tag lake published --move
  rlfs tag lake year-end --delete`,
		Args: cobra.RangeArgs(1, 3),
	}

	change := &api.Tag{}
	command.Flags().BoolVar(&change.Move, "move", false, "point the tag at another snapshot if it exists")
	command.Flags().BoolVar(&change.Delete, "delete", false, "delete the tag")
	command.MarkFlagsMutuallyExclusive("move", "delete")

	commit := a.newCommitFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 1 && (change.Move || change.Delete) {
			return fault.Usage.Errorf("give the name of the tag to move or delete")
		}
		if len(args) == 1 {
			return a.listTags(command.Context(), args[0], commit)
		}

		change.Name = args[1]
		if len(args) > 2 {
			snapshot, err := parseMoment(args[2])
			if err != nil {
				return err
			}
			change.Snapshot = commit.fill(new(int64), snapshot)
		}
		commit.request.Mutations = []*api.Mutation{{Kind: &api.Mutation_Tag{Tag: change}}}
		return commit.send(command.Context(), args[0])
	}
	return command
}

func (a *app) listTags(ctx context.Context, root string, flags *commitFlags) error {
	roots, err := flags.openToList(ctx, root)
	if err != nil {
		return err
	}
	defer roots.Close()

	tags, err := roots.All()[0].Tags(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(os.Stdout, tags)
	}

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, tag := range tags {
		line := fmt.Sprintf("%s\t%d\t%s", display.Line(tag.Name), tag.Snapshot, toTheSecond(tag.Time))
		if tag.Message != "" {
			line += "  # " + display.Line(tag.Message)
		}
		fmt.Fprintln(out, line)
	}
	return out.Flush()
}
