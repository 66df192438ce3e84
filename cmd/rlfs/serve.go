package main

import (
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
	flags, timeout := command.Flags(), span(snapshots.DefaultTimeout)
	l := newListenFlags(flags)
	flags.Var(&timeout, "query-timeout", "how long a query may take")
	maxRows := flags.Int64("max-rows", replica.DefaultMaxRows, "how many rows an answer may have")
	r, replicas := a.newReaderFlags(flags).withRoots(), newReplicaFlags(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		roots, err := r.open(command.Context(), args)
		if err != nil {
			return err
		}
		defer roots.Close()
		roots.WarnOfUnreachableData(command.Context())
		pool, err := replicas.open(roots)
		if err != nil {
			return err
		}
		defer pool.Close()
		ctx, stop := r.reloadOnHangup(command.Context(), roots)
		defer stop()
		return pool.Serve(ctx, replica.ServeOptions{
			Socket: l.socket, Listen: l.listen, TokenFile: l.tokenFile, CertFile: l.certFile, KeyFile: l.keyFile, Metrics: l.metrics,
			Timeout: time.Duration(timeout), MaxRows: *maxRows, Ready: a.announce,
		})
	}
	return command
}
