package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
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

The head, tagged snapshots and those where branches begin stay. With both flags, a snapshot expires only if both allow it.
With --table, only that table becomes unreadable, also under tags, and --keep-last counts the snapshots that changed it.`,
		Example: `  rlfs expire lake --older-than 30d
  rlfs expire lake --older-than 7d --keep-last 100 --dry-run
  rlfs expire lake --table customers --keep-last 1`,
		Args: cobra.ExactArgs(1),
	}

	retention := newRetentionFlags(command.Flags())
	command.MarkFlagsOneRequired("keep-last", "older-than")
	tables := command.Flags().StringArray("table", nil, "give up the history of only this `TABLE`; may be repeated")
	dryRun := command.Flags().Bool("dry-run", false, "only show what would go")
	commit := a.newCommitFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		if slices.Contains(*tables, "") { // as from a variable that was not set
			return fault.Usage.Errorf("--table is empty; to expire every table, leave it out")
		}
		if len(*tables) == 0 {
			*tables = []string{""} // which stands for the whole lake
		}

		for _, table := range *tables {
			rule := retention.rule()
			rule.Table = table
			commit.request.Mutations = append(commit.request.Mutations, &api.Mutation{Kind: &api.Mutation_Expire{Expire: rule}})
		}
		commit.request.DryRun = *dryRun
		return commit.send(command.Context(), args[0])
	}
	return command
}

type expiryJSON struct {
	Table string `json:"table,omitempty"`
	First int64  `json:"first"`
	Last  int64  `json:"last"`
}

func remarksOnExpiry(request *api.CommitRequest, response *api.CommitResponse) (remarks []string) {
	verb := "expired"
	if request.DryRun {
		verb = "would expire"
	}
	for _, expiry := range response.Expired {
		what := fmt.Sprintf("snapshots %d to %d", expiry.First, expiry.Last)
		if expiry.Table != "" {
			what = "table " + expiry.Table + " at " + what
		}
		remarks = append(remarks, verb+" "+what)
	}

	switch {
	case request.DryRun && len(remarks) == 0:
		return []string{"nothing would expire"}
	case request.DryRun:
		return append(remarks, "rlfs gc could then free "+display.Bytes(response.Freeable.GetBytes())+" more")
	case request.Mutations[0].GetExpire().Table == "":
		return []string{fmt.Sprintf("the oldest snapshot that is kept without a tag is %d; rlfs gc frees the space", response.Oldest)}
	case len(remarks) == 0:
		return []string{"the table has no history that those rules give up"}
	}
	return append(remarks, "rlfs gc frees the space")
}
