package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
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
		oldest := root.Head().Oldest
		if since != "" && !root.IsSource() && oldest > start.snapshot+1 {
			a.notify(fmt.Sprintf("the snapshots before %d have expired, and are listed only if they are tagged", oldest))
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

// findLogStart takes an instant that came before the first snapshot, and the number of one of a root's that has expired.
func findLogStart(ctx context.Context, root *snapshots.Root, since moment) (logStart, error) {
	const beforeAll = -1
	if since == "" {
		return logStart{snapshot: beforeAll}, nil
	}

	since, err := instantIfDuration(ctx, root.Lake(), since)
	if err != nil {
		return logStart{}, err
	}

	point, err := root.Lake().Resolve(ctx, string(since))
	number, isNumber := since.number()
	instant, isInstant := snapshots.ParseInstant(string(since))
	switch {
	case err == nil:
		return logStart{snapshot: point.Parts[0].Number}, nil
	case isNumber && errors.Is(err, snapshots.ErrExpired) && !root.IsSource():
		return logStart{snapshot: number}, nil
	case isInstant && fault.NotFound.Is(err):
		return logStart{snapshot: beforeAll, time: snapshots.FormatTime(instant)}, nil
	case fault.NotFound.Is(err):
		return logStart{}, fmt.Errorf("%w; --since also takes a duration, such as 12h or 7d", err)
	default:
		return logStart{}, err
	}
}

// instantIfDuration turns a duration into the instant so long ago. A number, such as 0, or a tag, such as 1d, stays as it is.
func instantIfDuration(ctx context.Context, lake *snapshots.Lake, since moment) (moment, error) {
	ago, isDuration := parseSpan(string(since))
	if !isDuration || lake.IsLabel(string(since)) {
		return since, nil
	}

	_, err := lake.AtTag(ctx, string(since))
	if fault.NotFound.Is(err) {
		return moment(snapshots.FormatTime(time.Now().Add(-ago))), nil
	}
	return since, err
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
	if commit.Published != "" {
		line += "  from the branch " + commit.Published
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
	text += change.RowCounts()
	if change.Read != nil {
		text += fmt.Sprintf(" (read %s at %d)", cmp.Or(strings.Join(change.Read.Tables, ", "), "no table"), change.Read.Snapshot)
	}
	return text
}
