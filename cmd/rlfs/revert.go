package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) revertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "revert ROOT N",
		Short:   "Undo one commit and keep the later ones, or exit 3 if they rest on it",
		Example: `  rlfs revert lake 12 -m 'The file was loaded twice'`,
		Args:    cobra.ExactArgs(2),
	}

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		snapshot, err := parseSnapshot(args[0])
		if err != nil {
			return nil, err
		}
		return &api.Mutation{Kind: &api.Mutation_Revert{Revert: &api.Revert{Snapshot: snapshot}}}, nil
	})
}
