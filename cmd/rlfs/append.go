package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) appendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "append ROOT TABLE FILE... | --query SQL",
		Short: "Add the rows of Parquet, Arrow, CSV or JSON files to a table",
		Long: `Add the rows of Parquet, Arrow, CSV, TSV, JSON or JSON lines files to a table, in one commit.

FILE may be a folder (also Hive-partitioned), a bucket's URL, or - for standard input.
Arrow is an IPC stream or file (Feather), as Polars, pandas and rlfs sql write them.
Columns are matched by name. A value that does not fit is refused with its line and column.`,
		Example: `  rlfs append lake flights flights.parquet --create
  gunzip -c orders.csv.gz | rlfs append lake orders -
  python make_frame.py | rlfs append lake scores - --create --format arrow
  rlfs append lake orders today.csv --replace-where "placed >= '2026-12-25'"
  rlfs append lake events s3://bucket/events --in-place --create
  rlfs append lake daily --query 'SELECT city, sum(amount) AS total FROM orders GROUP BY city' --create --replace`,
		Args: cobra.MinimumNArgs(2),
	}

	change := &api.Append{}
	flags := command.Flags()
	flags.StringVar(&change.Query, "query", "", queryUsage)
	flags.BoolVar(&change.Create, "create", false, "make the table, with the files' columns, if there is none")
	flags.StringVar(&change.PartitionBy, "partition-by", "", "with --create, "+partitionByUsage)
	flags.BoolVar(&change.Replace, "replace", false, "delete every row first, in the same commit")
	flags.StringVar(&change.ReplaceWhere, "replace-where", "", "delete the rows that match this `SQL` first, in the same commit")
	flags.BoolVar(&change.RefuseOutside, "refuse-outside", false, "fail if a new row does not match --replace-where")
	flags.BoolVar(&change.AddColumns, "add-columns", false, "add the columns that the table lacks")
	inPlace := flags.Bool("in-place", false, "use Parquet files where they are, and never change or delete them")
	flags.BoolVar(&change.Sync, "sync", false, "with --in-place, also drop the files that have left the folder, or changed")
	command.MarkFlagsMutuallyExclusive("replace", "replace-where", "sync")
	command.MarkFlagsMutuallyExclusive("query", "in-place")
	input := newInputFlags(flags)
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		files := args[2:]

		read, err := input.options()
		if err != nil {
			return err
		}
		if flags.Changed("replace-where") && strings.TrimSpace(change.ReplaceWhere) == "" { // as from a variable that was not set
			return fault.Usage.Errorf("--replace-where is empty; to replace every row, pass --replace")
		}
		if change.Sync && !*inPlace {
			return fault.Usage.Errorf("--sync follows files that are used where they are, so it needs --in-place; to copy a folder afresh, pass --replace instead")
		}
		if *inPlace && slices.Contains(files, standardInput) {
			return fault.Usage.Errorf("--in-place cannot take standard input")
		}
		if err := checkRowSource(command, change.Query, files); err != nil {
			return err
		}

		change.Table = args[1]
		change.Read = read
		commit.request.Mutations = []*api.Mutation{{Kind: &api.Mutation_Append{Append: change}}}
		return commit.sendWith(ctx, args[0], func(session *writer.Session) (*api.CommitResponse, error) {
			if *inPlace {
				return session.Adopt(ctx, commit.request, files)
			}

			change.Files, err = a.inputFiles(ctx, session, files)
			if err != nil {
				return nil, err
			}
			return session.Commit(ctx, commit.request)
		})
	}
	return command
}
