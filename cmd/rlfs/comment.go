package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

func (a *app) commentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "comment ROOT TABLE TEXT",
		Short: "Describe a table, a view or a column",
		Example: `  rlfs comment lake orders 'One row for each order'
  rlfs comment lake orders --column amount 'In euros, with tax'`,
		Args: cobra.ExactArgs(3),
	}

	change := &api.Comment{}
	command.Flags().StringVar(&change.Column, "column", "", "the `NAME` of the column to describe")

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		change.Table = args[0]
		change.Text = args[1]
		return &api.Mutation{Kind: &api.Mutation_Comment{Comment: change}}, nil
	})
}
