package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log ROOT [TABLE]",
		Short: "List the snapshots, or those that changed a table, oldest first",
		Example: `  rlfs log lake
  rlfs log mnt --since 1d
  rlfs log lake orders --last 10 --json`,
		Args: cobra.RangeArgs(1, 2),
	}

	last := number{value: new(int64)}
	command.Flags().VarP(&last, "last", "n", "list only this many of the newest")
	var since moment
	command.Flags().Var(&since, "since", "list only what came after this: "+momentForms+", or a duration such as 1d")
	reader := a.newReaderFlags(command.Flags()).withSources()
	command.Flags().Lookup("cache-dir").Usage = "a mount's cache `FOLDER`, to read through"

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		roots, err := reader.open(ctx, args[:1])
		if err != nil {
			return err
		}
		defer roots.Close()

		root := roots.All()[0]
		start, err := findLogStart(ctx, root, since)
		if err != nil {
			return err
		}

		return printStream(ctx, func(out *bufio.Writer) error {
			return root.LogAfter(ctx, start.snapshot, args[1:], int(*last.value), func(commit snapshots.Commit) error {
				if commit.Time <= start.time {
					return nil
				}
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

// logStart is what a commit must come after, to be listed. Its time is spelled as a commit's, which sorts as text.
type logStart struct {
	snapshot int64
	time     string
}

// findLogStart takes a number or an instant even if its snapshot has expired, or came before the first.
func findLogStart(ctx context.Context, root *snapshots.Root, since moment) (logStart, error) {
	const beforeAll = -1
	if since == "" {
		return logStart{snapshot: beforeAll}, nil
	}
	if number, isNumber := since.number(); isNumber {
		return logStart{snapshot: number}, nil
	}

	point, err := root.Lake().Resolve(ctx, string(since))
	if ago, isDuration := parseSpan(string(since)); isDuration && fault.NotFound.Is(err) {
		since = moment(snapshots.FormatTime(time.Now().Add(-ago)))
		point, err = root.Lake().Resolve(ctx, string(since))
	}
	instant, isInstant := snapshots.ParseInstant(string(since))
	if fault.NotFound.Is(err) && isInstant {
		return logStart{snapshot: beforeAll, time: snapshots.FormatTime(instant)}, nil
	}
	if err != nil {
		return logStart{}, err
	}
	return logStart{snapshot: point.Parts[0].Number}, nil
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
	return display.Line(line)
}

// toTheSecond shortens a commit's time.
func toTheSecond(full string) string { return full[:len(time.DateTime)] + "Z" }

func changeText(change snapshots.Change) string {
	text := strings.Join(change.Operations, ", ")
	if change.Name != "" {
		text += " " + names.Table{Schema: change.Schema, Name: change.Name}.String()
	}
	return text + change.RowCounts()
}
