package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore ROOT TABLE --to SNAPSHOT",
		Short: "Give a table the rows and columns that it had at a snapshot, also after a drop",
		Example: `  rlfs restore lake orders --to 7
  rlfs restore lake orders --to 2026-12-24T18:00:00Z`,
		Args: cobra.ExactArgs(2),
	}

	var to moment
	command.Flags().Var(&to, "to", "the snapshot to go back to: "+momentForms)
	require(command, "to")

	commit := a.newCommitFlags(command)
	return commit.mutating(command, func(args []string) (*api.Mutation, error) {
		change := &api.Restore{Table: args[0]}
		commit.fill(&change.To, to)
		return &api.Mutation{Kind: &api.Mutation_Restore{Restore: change}}, nil
	})
}
