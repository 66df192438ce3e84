package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) upsertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "upsert ROOT TABLE --key COLUMN,... FILE...",
		Short: "Update the rows whose keys the files have, and add the rest",
		Long: `Update the rows whose keys the files have, and add the rest, in one commit.

A column, or a struct's field, that a file or a JSON record lacks keeps its value; an explicit null
erases it. A key that is NULL, or is in the files twice, is refused.`,
		Example: `  rlfs upsert lake customers --key id changes.csv`,
		Args:    cobra.MinimumNArgs(3),
	}

	change := &api.Upsert{}
	flags := command.Flags()
	keys := flags.StringArray("key", nil, "the `COLUMNS` that identify a row")
	flags.BoolVar(&change.AddColumns, "add-columns", false, "add the columns that the table lacks")
	require(command, "key")
	input := newInputFlags(flags)
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		files := args[2:]

		key, err := names.Split(strings.Join(*keys, ","), ',')
		if err != nil {
			return err
		}
		read, err := input.options()
		if err != nil {
			return err
		}
		if err := checkInputs(files); err != nil {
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
