package tree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// about.txt is the page that a person reads first. It is made from the catalog alone, and never says how long ago
// something was, since a snapshot's must not change.

const (
	aboutWidth = 100
	indent     = "  "
)

// page is a text for people, whose lines are clipped to a width.
type page struct {
	strings.Builder
	width int
}

// section adds a title and some lines under it, after an empty line. It adds nothing if there are none.
func (p *page) section(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	if p.Len() > 0 {
		p.WriteString("\n")
	}

	p.WriteString(display.Clip(title, p.width) + "\n")
	for _, line := range lines {
		p.WriteString(display.Clip(indent+line, p.width) + "\n")
	}
}

// about is about.txt.
func (p tablePlace) about(table *snapshots.Table) vfs.PageFunc {
	const mostColumns = 50
	columns := newColumnsTable(table, mostColumns)

	return columns.thenRender(func(ctx context.Context) ([]byte, error) {
		commits, err := p.lastCommits(ctx, table)
		if err != nil {
			return nil, err
		}

		text := page{width: aboutWidth}
		text.section(display.Line(table.Name().String()), summaryLines(table))
		text.section("Columns", columns.lines(display.Clip))
		text.section("Last commits", commitLines(commits))
		text.section("Not listed, but there when you name them", p.exampleLines(table, columns))
		return []byte(text.String()), nil
	})
}

func summaryLines(table *snapshots.Table) []string {
	const mostCommentLines = 8
	definition := table.Parts[0].Definition
	lines := display.Wrap(definition.Comment, aboutWidth-len(indent), mostCommentLines)

	rows, files, bytes := table.Totals()
	lines = append(lines, fmt.Sprintf("%s of %s, which take %s in %s.",
		display.Counted(rows, "row"), display.Counted(int64(len(table.Columns())), "column"), display.Bytes(bytes), display.Counted(files, "file")))

	var keys []string
	for _, key := range partitioning.KeysOf(definition) {
		keys = append(keys, display.Line(key.String()))
	}
	if len(keys) > 0 {
		lines = append(lines, "Partitioned by "+strings.Join(keys, ", ")+".")
	}

	seen := "snapshot " + table.Point.Label()
	if label, _ := table.Label(); label != "" {
		seen = "version " + display.Line(label)
	}
	return append(lines, fmt.Sprintf("Shown as of %s.", seen))
}

// lastCommits returns the few that last changed a table, the newest first.
func (p tablePlace) lastCommits(ctx context.Context, table *snapshots.Table) (commits []snapshots.Commit, err error) {
	const most = 5
	for _, run := range historyRuns(table) {
		items, err := run.items(ctx)
		if err != nil {
			return nil, err
		}
		if len(items) == 0 {
			continue
		}
		last, err := p.readCommits(ctx, run, items[max(len(items)-most, 0):])
		if err != nil {
			return nil, err
		}
		commits = append(commits, last...)
	}

	slices.SortStableFunc(commits, func(a, b snapshots.Commit) int { return cmp.Compare(a.Time, b.Time) })
	slices.Reverse(commits)
	return commits[:min(len(commits), most)], nil
}

func commitLines(commits []snapshots.Commit) []string {
	const widestAuthor, widestChange = 16, 36
	var rows [][]string
	for _, commit := range commits {
		var changes []string
		for _, change := range commit.Changes {
			changes = append(changes, strings.Join(change.Operations, ", ")+change.RowCounts())
		}

		label := cmp.Or(commit.Version, fmt.Sprint(commit.Snapshot))
		if commit.Root != "" {
			label = fmt.Sprint(commit.Root, "-", commit.Snapshot)
		}
		rows = append(rows, []string{
			display.Line(label),
			commit.Time[:len(time.DateTime)] + "Z",
			display.Clip(display.Line(commit.Author), widestAuthor),
			display.Clip(display.Line(strings.Join(changes, "; ")), widestChange),
			display.Line(strings.Join(strings.Fields(commit.Message), " ")),
		})
	}

	grid := display.Grid{Right: []bool{true}}
	return grid.Lines(rows)
}
