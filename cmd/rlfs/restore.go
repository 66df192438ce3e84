package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "restore ROOT TABLE --to N",
		Short:   "Give a table the rows and columns that it had at a snapshot, also after a drop",
		Example: `  rlfs restore lake orders --to 7`,
		Args:    cobra.ExactArgs(2),
	}

	var to number
	command.Flags().Var(&to, "to", "the snapshot to go back to")
	require(command, "to")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		return &api.Mutation{Kind: &api.Mutation_Restore{Restore: &api.Restore{Table: args[0], To: *to.value}}}, nil
	})
}
