package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
)

const partitionByUsage = "partition by `KEYS`: columns, year(c), month(c), day(c), hour(c), bucket(n, c)"

func (a *app) createCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "create ROOT TABLE COLUMNS",
		Short: "Make an empty table",
		Example: `  rlfs create lake orders 'id BIGINT NOT NULL, amount DECIMAL(12,2), placed TIMESTAMP'
  rlfs create lake market.trades 'ts TIMESTAMP, symbol VARCHAR, price DOUBLE' --partition-by 'day(ts), symbol'`,
		Args: cobra.ExactArgs(3),
	}

	create := &api.Create{}
	command.Flags().StringVar(&create.PartitionBy, "partition-by", "", partitionByUsage)

	return a.mutating(command, func(args []string) (*api.Mutation, error) {
		create.Table = args[0]
		create.Columns = args[1]
		return &api.Mutation{Kind: &api.Mutation_Create{Create: create}}, nil
	})
}
