package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) upsertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "upsert ROOT TABLE --key COLUMN,... FILE... | --query SQL",
		Short: "Update the rows whose keys the files have, and add the rest",
		Long: `Update the rows whose keys the files have, and add the rest, in one commit.

A column, or a struct's field, that a file or a JSON record lacks keeps its value; an explicit null
erases it. A key that is NULL is refused, and so is one that comes twice, unless --latest-by says which row to keep.
Rows that would not change are left as they are.`,
		Example: `  rlfs upsert lake customers --key id changes.csv
  rlfs upsert lake customers --key id --latest-by updated_at --create events.jsonl
  rlfs upsert lake totals --key city --query 'SELECT city, sum(amount) AS total FROM orders GROUP BY city'`,
		Args: cobra.MinimumNArgs(2),
	}

	change := &api.Upsert{}
	flags := command.Flags()
	keys := newKeyFlag(flags)
	flags.StringVar(&change.LatestBy, "latest-by", "", "of a key's rows, the table's own among them, keep that with the greatest value in this `COLUMN`")
	flags.StringVar(&change.Query, "query", "", queryUsage)
	flags.BoolVar(&change.Create, "create", false, "make the table, with the files' columns, if there is none")
	flags.StringVar(&change.PartitionBy, "partition-by", "", "with --create, "+partitionByUsage)
	flags.BoolVar(&change.AddColumns, "add-columns", false, "add the columns that the table lacks")
	require(command, "key")
	input := newInputFlags(flags)
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		files := args[2:]

		key, err := keys.columns()
		if err != nil {
			return err
		}
		read, err := input.options()
		if err != nil {
			return err
		}
		if err := checkRowSource(command, change.Query, files); err != nil {
			return err
		}

		change.Table = args[1]
		change.Key = key
		change.Read = read
		commit.request.Mutations = []*api.Mutation{{Kind: &api.Mutation_Upsert{Upsert: change}}}
		return commit.sendWith(ctx, args[0], func(session *writer.Session) (*api.CommitResponse, error) {
			change.Files, err = a.inputFiles(ctx, session, files)
			if err != nil {
				return nil, err
			}
			return session.Commit(ctx, commit.request)
		})
	}
	return command
}
