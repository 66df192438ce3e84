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
	change, flags := &api.Upsert{}, command.Flags()
	keys := flags.StringArray("key", nil, "the `COLUMNS` that identify a row")
	flags.BoolVar(&change.AddColumns, "add-columns", false, "add the columns that the table lacks")
	require(command, "key")
	in, c := newInputFlags(flags), a.newCommitFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		change.Table, c.request.Mutations = args[1], []*api.Mutation{{Kind: &api.Mutation_Upsert{Upsert: change}}}
		if change.Key, err = names.Split(strings.Join(*keys, ","), ','); err != nil {
			return err
		}
		if change.Read, err = in.options(); err != nil {
			return err
		}
		if err := checkInputs(args[2:]); err != nil {
			return err
		}
		return c.commit(ctx, args[0], func(session *writer.Session, request *api.CommitRequest) (_ *api.CommitResponse, err error) {
			if change.Files, err = a.inputFiles(ctx, session, args[2:]); err != nil {
				return nil, err
			}
			return session.Commit(ctx, request)
		})
	}
	return command
}
