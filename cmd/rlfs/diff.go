package main

import (
	"bufio"
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/job/diff"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff ROOT TABLE A B | --branch NAME",
		Short: "Show how a table differs between two snapshots: its columns, and then its rows",
		Long: `Show how a table at snapshot B differs from the same at A: first its columns, and then the net change of its rows,
in B's columns. A and B are each ` + momentForms + `, a branch, or a source's own version.
With --branch and no snapshots, it compares the main line's head with that branch.
It reads only the files that differ. The counts are always whole, and --limit says how many rows are shown.`,
		Example: `  rlfs diff lake orders 4 head
  rlfs diff lake orders --branch load
  rlfs diff mnt orders 2026-12-24 2026-12-25 --key id
  rlfs diff lake orders year-end head --key id --all --json`,
		Args: cobra.RangeArgs(2, 4),
	}

	flags := command.Flags()
	key := flags.String("key", "", "the `COLUMNS` that tell one row from another, with commas between; shows which values changed")
	limit := number{value: new(int64(20))}
	flags.Var(&limit, "limit", "how many inserted, deleted and updated rows to show, of each")
	all := flags.Bool("all", false, "show every row")
	command.MarkFlagsMutuallyExclusive("limit", "all")
	reader := a.newReaderFlags(flags).withSources()

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := untilHangup(command.Context())
		defer stop()

		branch := ""
		if len(args) == 2 && reader.options.Branch != "" {
			branch = reader.options.Branch
			reader.options.Branch = ""
			args = append(args, "head", diff.BranchPrefix+branch)
		}
		if len(args) != 4 {
			return fault.Usage.Errorf("give two snapshots to compare, or --branch to compare a branch with the head\nusage: %s", command.UseLine())
		}
		request, err := diffRequest(args[1:], *key)
		if err != nil {
			return err
		}
		request.Limit = *limit.value
		if *all {
			request.Limit = math.MaxInt64 / 4 // the most that DuckDB takes
		}
		request.Memory = reader.memory.bytes()
		request.Progress = a.progress.show

		roots, err := reader.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()
		if branch != "" {
			if err := a.remarkOnMainLine(ctx, roots.All()[0].Lake(), branch); err != nil {
				return err
			}
		}

		return printStream(ctx, func(out *bufio.Writer) error {
			return diff.Run(ctx, roots.All()[0].Lake(), request, func(d *diff.Diff) error {
				a.progress.finish()
				if a.json {
					return writeDiffJSON(out, d)
				}
				return diffText{Diff: d, out: out}.write()
			})
		})
	}
	return command
}

// remarkOnMainLine warns that a comparison with the head also shows, in reverse, what the main line has done meanwhile.
func (a *app) remarkOnMainLine(ctx context.Context, lake *snapshots.Lake, name string) error {
	head, err := lake.Resolve(ctx, "head")
	if err != nil {
		return err
	}
	branches, err := lake.Branches(ctx)
	if err != nil {
		return err
	}

	for _, branch := range branches {
		if names.Fold(branch.Name) == names.Fold(name) && head.Label() != fmt.Sprint(branch.Base) {
			a.notify(fmt.Sprintf("the main line has gone on since the branch began, and its changes show here in reverse; for the branch's own, compare %d with %s",
				branch.Base, diff.BranchPrefix+branch.Name))
		}
	}
	return nil
}

// diffRequest reads TABLE A B.
func diffRequest(args []string, key string) (request diff.Request, err error) {
	request.Table, err = names.ParseTable(args[0])
	if err != nil {
		return diff.Request{}, err
	}
	from, err := parseMoment(args[1])
	if err != nil {
		return diff.Request{}, err
	}
	to, err := parseMoment(args[2])
	if err != nil {
		return diff.Request{}, err
	}

	request.From = string(from)
	request.To = string(to)
	if key != "" {
		request.Key, err = names.Split(key, ',')
	}
	return request, err
}
