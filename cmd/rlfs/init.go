package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init ROOT",
		Short: "Make an empty lake: snapshot 0, with the schema main",
		Example: `  rlfs init lake
  rlfs init s3://bucket/lakes/sales
  rlfs init 's3://bucket/lake?endpoint=http://127.0.0.1:9000&use_path_style=true'`,
		Args: cobra.ExactArgs(1),
	}
	var message, author string
	timeout := span(snapshots.DefaultTimeout)
	addAuthorFlags(command.Flags(), &message, &author)
	command.Flags().Var(&timeout, "timeout", "how long to keep trying the store")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := writer.Init(command.Context(), args[0], author, message, writer.Options{Timeout: time.Duration(timeout), Logger: a.logger}); err != nil {
			return err
		}
		return a.result(commitJSON{Committed: true, Changes: []snapshots.Change{}, Notices: []string{}}, "0")
	}
	return command
}
