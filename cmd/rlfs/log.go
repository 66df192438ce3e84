package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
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

	last := number{value: new(int64)}
	command.Flags().VarP(&last, "last", "n", "list only this many of the newest")
	reader := a.newReaderFlags(command.Flags()).withSources()
	command.Flags().Lookup("cache-dir").Usage = "a mount's cache `FOLDER`, to read through"

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		roots, err := reader.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()

		return printStream(ctx, func(out *bufio.Writer) error {
			return roots.All()[0].Log(ctx, args[1:], int(*last.value), func(commit snapshots.Commit) error {
				if a.json {
					return writeJSON(out, commit)
				}
				_, err := fmt.Fprintln(out, commitText(commit))
				return err
			})
		})
	}
	return command
}

func commitText(commit snapshots.Commit) string {
	changes := make([]string, len(commit.Changes))
	for i, change := range commit.Changes {
		changes[i] = changeText(change)
	}

	author := cmp.Or(commit.Author, "-")
	line := fmt.Sprintf("%-4d %s  %s  %s", commit.Snapshot, toTheSecond(commit.Time), author, strings.Join(changes, "; "))
	if commit.Version != "" && commit.Version != strconv.FormatInt(commit.Snapshot, 10) {
		line += "  @version/" + commit.Version
	}
	if commit.Message != "" {
		line += "  # " + commit.Message
	}
	return cell(line)
}

// toTheSecond shortens a commit's time.
func toTheSecond(full string) string { return full[:len(time.DateTime)] + "Z" }

func changeText(change snapshots.Change) string {
	text := strings.Join(change.Operations, ", ")
	if change.Name != "" {
		text += " " + names.Table{Schema: change.Schema, Name: change.Name}.String()
	}
	if change.RowsInserted > 0 {
		text += " +" + humanize.Comma(change.RowsInserted)
	}
	if change.RowsDeleted > 0 {
		text += " -" + humanize.Comma(change.RowsDeleted)
	}
	return text
}
