package main

import (
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) deleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "delete ROOT TABLE --where SQL | --key COLUMN,... FILE...",
		Short: "Delete the rows that match a condition, or whose keys some files have",
		Example: `  rlfs delete lake orders --where "placed < '2020-01-01' AND amount = 0"
  rlfs delete lake orders --where 'id IN (SELECT id FROM refunds)'
  rlfs delete lake orders --key id cancelled.csv`,
		Args: cobra.MinimumNArgs(2),
	}

	change := &api.Delete{}
	flags := command.Flags()
	flags.StringVar(&change.Where, "where", "", "which rows, in DuckDB's `SQL`; true for all")
	keys := newKeyFlag(flags)
	input := newInputFlags(flags)
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		files := args[2:]
		change.Table = args[1]
		commit.request.Mutations = []*api.Mutation{{Kind: &api.Mutation_Delete{Delete: change}}}

		// The files decide, since RLFS_KEY may be set for upserts.
		if len(files) == 0 && flags.Changed("where") {
			return commit.send(ctx, args[0])
		}
		if len(files) == 0 || len(*keys) == 0 || flags.Changed("where") {
			return fault.Usage.Errorf("give either --where, or --key and files\nusage: %s", command.UseLine())
		}

		change.Key, err = keys.columns()
		if err != nil {
			return err
		}
		change.Read, err = input.options()
		if err != nil {
			return err
		}
		if err := checkInputs(files); err != nil {
			return err
		}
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
