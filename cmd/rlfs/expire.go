package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
)

// retentionFlags say which snapshots expire.
type retentionFlags struct {
	keepLast  number
	olderThan span
	flags     *pflag.FlagSet
}

func newRetentionFlags(flags *pflag.FlagSet) *retentionFlags {
	r := &retentionFlags{flags: flags}
	flags.Var(&r.keepLast, "keep-last", "keep this many of the newest snapshots")
	flags.Var(&r.olderThan, "older-than", "expire only snapshots older than this, such as 30d")
	return r
}

// rule is nil if neither flag is set.
func (r *retentionFlags) rule() *api.Expire {
	hasAge := r.flags.Changed("older-than")
	if !hasAge && r.keepLast.value == nil {
		return nil
	}

	rule := &api.Expire{KeepLast: r.keepLast.value}
	if hasAge {
		rule.OlderThan = durationpb.New(time.Duration(r.olderThan))
	}
	return rule
}

func (a *app) expireCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "expire ROOT --keep-last K | --older-than T",
		Short: "Make old snapshots unreadable, so that gc can free their space",
		Long: `Make old snapshots unreadable, so that gc can free their space. This cannot be undone.

The head and tagged snapshots stay. With both flags, a snapshot expires only if both allow it.`,
		Example: `  rlfs expire lake --older-than 30d
  rlfs expire lake --older-than 7d --keep-last 100`,
		Args: cobra.ExactArgs(1),
	}

	retention := newRetentionFlags(command.Flags())
	command.MarkFlagsOneRequired("keep-last", "older-than")

	return a.mutating(command, func([]string) (*api.Mutation, error) {
		return &api.Mutation{Kind: &api.Mutation_Expire{Expire: retention.rule()}}, nil
	})
}
