package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log ROOT [TABLE]",
		Short: "List the snapshots, or those that changed a table, oldest first",
		Example: `  rlfs log lake
  rlfs log lake orders --last 10 --json`,
		Args: cobra.RangeArgs(1, 2),
	}
	last := command.Flags().UintP("last", "n", 0, "list only this many of the newest")
	r := a.newReaderFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		roots, err := r.open(command.Context(), args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()
		out := bufio.NewWriter(os.Stdout)
		err = roots.All()[0].Log(command.Context(), args[1:], int(*last), func(commit snapshots.Commit) error {
			if a.json {
				return writeJSON(out, commit)
			}
			_, err := fmt.Fprintln(out, commitText(commit))
			return err
		})
		return cmp.Or(err, out.Flush())
	}
	return command
}

func commitText(commit snapshots.Commit) string {
	changes := make([]string, len(commit.Changes))
	for i, c := range commit.Changes {
		if changes[i] = strings.Join(c.Operations, ", "); c.Name != "" {
			changes[i] += " " + names.Table{Schema: c.Schema, Name: c.Name}.String()
		}
		if c.RowsInserted > 0 {
			changes[i] += " +" + humanize.Comma(c.RowsInserted)
		}
		if c.RowsDeleted > 0 {
			changes[i] += " -" + humanize.Comma(c.RowsDeleted)
		}
	}
	line := fmt.Sprintf("%-4d %sZ  %s  %s", commit.Snapshot, commit.Time[:len(time.DateTime)], cmp.Or(commit.Author, "-"), strings.Join(changes, "; "))
	if commit.Message != "" {
		line += "  # " + commit.Message
	}
	return cell(line)
}
