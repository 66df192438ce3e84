package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) revertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "revert ROOT SNAPSHOT",
		Short:   "Undo one commit and keep the later ones, or exit 3 if they rest on it",
		Example: `  rlfs revert lake 12 -m 'The file was loaded twice'`,
		Args:    cobra.ExactArgs(2),
	}

	commit := a.newCommitFlags(command)
	return commit.mutating(command, func(args []string) (*api.Mutation, error) {
		snapshot, err := parseMoment(args[0])
		if err != nil {
			return nil, err
		}
		change := &api.Revert{}
		commit.fill(&change.Snapshot, snapshot)
		return &api.Mutation{Kind: &api.Mutation_Revert{Revert: change}}, nil
	})
}
