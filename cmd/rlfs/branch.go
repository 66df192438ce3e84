package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (a *app) branchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "branch ROOT [NAME]",
		Short: "Make a branch, on which changes can be staged unseen; or list the branches",
		Long: `Make a branch of the whole lake, which stores no data. Commands take it as --branch NAME, and a mount shows
it as @branch/NAME. The main line sees none of it until rlfs publish. With no name, list the branches.`,
		Example: `  rlfs branch lake load
  rlfs append lake orders today.csv --branch load
  rlfs branch lake
  rlfs branch lake load --delete`,
		Args: cobra.RangeArgs(1, 2),
	}

	change := &api.Branch{}
	var from moment
	command.Flags().Var(&from, "from", "start there, and not at the head: "+momentForms)
	command.Flags().BoolVar(&change.Delete, "delete", false, "discard the branch, with all its changes")
	command.MarkFlagsMutuallyExclusive("from", "delete")

	commit := a.newMainLineFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 1 && (change.Delete || from != "") {
			return fault.Usage.Errorf("give the name of the branch to make or discard")
		}
		if len(args) == 1 {
			return a.listBranches(command.Context(), args[0], commit)
		}

		change.Name = args[1]
		if from != "" {
			change.From = commit.fill(new(int64), from)
		}
		commit.request.Mutations = []*api.Mutation{{Kind: &api.Mutation_Branch{Branch: change}}}
		return commit.send(command.Context(), args[0])
	}
	return command
}

func (a *app) listBranches(ctx context.Context, root string, flags *commitFlags) error {
	roots, err := flags.openToList(ctx, root)
	if err != nil {
		return err
	}
	defer roots.Close()

	branches, err := roots.All()[0].Lake().Branches(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(os.Stdout, branches)
	}

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, branch := range branches {
		commits := display.Counted(branch.Snapshot-branch.Base, "commit")
		fmt.Fprintf(out, "%s\t%s\t%s after snapshot %d\n", display.Line(branch.Name), toTheSecond(branch.Made), commits, branch.Base)
	}
	return out.Flush()
}

// branchName is a flag that cannot be empty. One from a variable that was not set would mean the main line.
type branchName string

func (b *branchName) Type() string   { return "string" }
func (b *branchName) String() string { return string(*b) }

func (b *branchName) Set(text string) error {
	if text == "" {
		return errors.New("give a branch's name; for the main line, leave the flag out")
	}
	*b = branchName(text)
	return nil
}

func addBranchFlag(flags *pflag.FlagSet, name *string, usage string) {
	flags.Var((*branchName)(name), "branch", usage)
}
