package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) cloneCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "clone ROOT TABLE NEW",
		Short: "Make a copy of a table that stores no data",
		Long: `Make a new table with the rows, the columns and the partition keys of another. It stores no data,
and from then on each can be changed, dropped or expired without the other.`,
		Example: `  rlfs clone lake orders scratch.orders
  rlfs clone lake orders orders_2025 --snapshot year-end`,
		Args: cobra.ExactArgs(3),
	}

	var at moment
	command.Flags().Var(&at, "snapshot", "copy the table as it was then: "+momentForms)

	commit := a.newCommitFlags(command)
	return commit.mutating(command, func(args []string) (*api.Mutation, error) {
		change := &api.Clone{Table: args[0], NewName: args[1]}
		if at != "" {
			change.Snapshot = commit.fill(new(int64), at)
		}
		return &api.Mutation{Kind: &api.Mutation_Clone{Clone: change}}, nil
	})
}
