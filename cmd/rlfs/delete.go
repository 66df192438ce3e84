package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) deleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "delete ROOT TABLE --where SQL",
		Short:   "Delete the rows that match",
		Example: `  rlfs delete lake orders --where "placed < '2020-01-01' AND amount = 0"`,
		Args:    cobra.ExactArgs(2),
	}

	change := &api.Delete{}
	command.Flags().StringVar(&change.Where, "where", "", "which rows, in DuckDB's `SQL`; true for all")
	require(command, "where")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		change.Table = args[0]
		return &api.Mutation{Kind: &api.Mutation_Delete{Delete: change}}, nil
	})
}
