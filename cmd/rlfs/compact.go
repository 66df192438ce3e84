package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) compactCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compact ROOT [TABLE]",
		Short: "Merge small files and drop dead bytes, changing no rows",
		Example: `  rlfs compact lake
  rlfs compact lake orders --target-size 256MiB --sort-by 'placed, id'`,
		Args: cobra.RangeArgs(1, 2),
	}

	change := &api.Compact{}
	target := size(writer.DefaultTargetSize)
	command.Flags().Var(&target, "target-size", "the size of file to merge toward")
	command.Flags().StringVar(&change.SortBy, "sort-by", "", "rewrite the table in this `ORDER`, as after ORDER BY")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		if len(args) > 0 {
			if args[0] == "" {
				return nil, fault.Usage.Errorf("the table's name is empty; leave it out to compact every table")
			}
			change.Table = args[0]
		}
		change.TargetSize = int64(target)
		return &api.Mutation{Kind: &api.Mutation_Compact{Compact: change}}, nil
	})
}
