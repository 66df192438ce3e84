package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) publishCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "publish ROOT NAME",
		Short: "Bring a branch's changes to the main line, as one commit",
		Long: `Bring a branch's changes to the main line, as one commit over all its tables, and end the branch.

It merges changes to other tables, appends on both sides, and compaction on the main line. If both have
changed a table in any other way, it exits 3 and names the table. The branch then stays as it is.`,
		Example: `  rlfs publish lake load -m 'Load 25 December'
  rlfs publish lake load --check 'FROM orders WHERE amount < 0'`,
		Args: cobra.ExactArgs(2),
	}

	dryRun := command.Flags().Bool("dry-run", false, "only see whether it would merge, and pass its checks")
	commit := a.newMainLineFlags(command)
	return commit.mutating(command, func(args []string) (*api.Mutation, error) {
		commit.request.DryRun = *dryRun
		return &api.Mutation{Kind: &api.Mutation_Publish{Publish: &api.Publish{Branch: args[0]}}}, nil
	})
}
