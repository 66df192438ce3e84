package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) viewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "view ROOT NAME QUERY",
		Short:   "Store a query as a view, or replace one",
		Example: `  rlfs view lake large_orders 'SELECT * FROM orders WHERE amount > 1000'`,
		Args:    cobra.ExactArgs(3),
	}

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		return &api.Mutation{Kind: &api.Mutation_View{View: &api.View{Name: args[0], Query: args[1]}}}, nil
	})
}
