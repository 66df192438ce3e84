package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) renameCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rename ROOT TABLE NEW",
		Short: "Rename a table or a view, or move it to another schema",
		Example: `  rlfs rename lake orders purchases
  rlfs rename lake purchases archive.purchases`,
		Args: cobra.ExactArgs(3),
	}

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		return &api.Mutation{Kind: &api.Mutation_Rename{Rename: &api.Rename{Table: args[0], NewName: args[1]}}}, nil
	})
}
