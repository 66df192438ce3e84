package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) tagCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tag ROOT NAME [SNAPSHOT]",
		Short: "Name a snapshot, by default the head, and keep it from expiring",
		Example: `  rlfs tag lake year-end 41
  rlfs tag lake published --move
  rlfs tag lake year-end --delete`,
		Args: cobra.RangeArgs(2, 3),
	}

	change := &api.Tag{}
	command.Flags().BoolVar(&change.Move, "move", false, "point the tag at another snapshot if it exists")
	command.Flags().BoolVar(&change.Delete, "delete", false, "delete the tag")
	command.MarkFlagsMutuallyExclusive("move", "delete")

	commit := a.newCommitFlags(command)
	return commit.mutating(command, func(args []string) (*api.Mutation, error) {
		change.Name = args[0]
		if len(args) > 1 {
			snapshot, err := parseMoment(args[1])
			if err != nil {
				return nil, err
			}
			change.Snapshot = commit.fill(new(int64), snapshot)
		}
		return &api.Mutation{Kind: &api.Mutation_Tag{Tag: change}}, nil
	})
}
