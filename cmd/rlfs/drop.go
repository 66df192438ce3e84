package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) dropCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "drop ROOT TABLE",
		Short:   "Drop a table or a view; older snapshots keep it",
		Example: `  rlfs drop lake staging.orders`,
		Args:    cobra.ExactArgs(2),
	}

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		return &api.Mutation{Kind: &api.Mutation_Drop{Drop: &api.Drop{Table: args[0]}}}, nil
	})
}
