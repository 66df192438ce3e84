package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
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
	var timeout span
	addAuthorFlags(command.Flags(), &message, &author)
	addTimeoutFlag(command.Flags(), &timeout)

	command.RunE = func(command *cobra.Command, args []string) error {
		options := writer.Options{Timeout: time.Duration(timeout), Logger: a.logger}
		if err := writer.Init(command.Context(), args[0], author, message, options); err != nil {
			return err
		}
		return a.result(newCommitJSON(&api.CommitResponse{Committed: true}), "0")
	}
	return command
}
