package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [NAME=]ROOT...",
		Short: "Answer read-only SQL on a socket, from indexed replicas",
		Example: `  rlfs serve lake --socket query.sock --index orders.customer
  curl --unix-socket query.sock --json '{"sql": "FROM orders WHERE id = ?", "parameters": [42]}' \
    http://rlfs/rlfs.v1.QueryService/Query`,
	}

	flags := command.Flags()
	server := newServerFlags(flags)
	timeout := span(snapshots.DefaultTimeout)
	flags.Var(&timeout, "query-timeout", "how long a query may take")
	maxRows := flags.Int64("max-rows", replica.DefaultMaxRows, "how many rows an answer may have")
	reader := a.newReaderFlags(flags).withRoots()
	replicas := newReplicaFlags(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		return reader.keepOpen(command.Context(), args, replicas, func(ctx context.Context, open served) error {
			return open.pool.Serve(ctx, replica.ServeOptions{
				Socket:    server.socket,
				Listen:    server.listen,
				TokenFile: server.tokenFile,
				CertFile:  server.certFile,
				KeyFile:   server.keyFile,
				Metrics:   server.metrics,
				Timeout:   time.Duration(timeout),
				MaxRows:   *maxRows,
				Reword:    flagSpeller{},
				Ready:     a.announce,
			})
		})
	}
	return command
}
