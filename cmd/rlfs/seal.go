package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) sealCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "seal ROOT TABLE --before VALUE",
		Short:   "Close a table's earlier partitions, so that their rows are final",
		Example: `  rlfs seal lake trades --before 2026-12-25`,
		Args:    cobra.ExactArgs(2),
	}

	change := &api.Seal{}
	command.Flags().StringVar(&change.Before, "before", "", "the first `VALUE` of the first partition key that stays open")
	require(command, "before")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		change.Table = args[0]
		return &api.Mutation{Kind: &api.Mutation_Seal{Seal: change}}, nil
	})
}
