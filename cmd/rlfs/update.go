package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) updateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "update ROOT TABLE --set 'COLUMN = SQL'... --where SQL",
		Short:   "Change values in the rows that match",
		Example: `  rlfs update lake orders --set 'amount = amount * 2' --set "note = 'doubled'" --where 'id = 42'`,
		Args:    cobra.ExactArgs(2),
	}

	change := &api.Update{}
	command.Flags().StringArrayVar(&change.Set, "set", nil, "an assignment, `'COLUMN = SQL'`, which sees the row as it was")
	command.Flags().StringVar(&change.Where, "where", "", "which rows, in DuckDB's `SQL`; true for all")
	require(command, "set", "where")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		change.Table = args[0]
		return &api.Mutation{Kind: &api.Mutation_Update{Update: change}}, nil
	})
}
