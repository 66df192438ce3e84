package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/job/diff"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/display"
)

// diffText writes a diff for people. Its writer keeps the first failure, which each line then returns.
type diffText struct {
	*diff.Diff
	out *bufio.Writer
}

func (t diffText) line(format string, args ...any) error {
	_, err := fmt.Fprintf(t.out, format+"\n", args...)
	return err
}

// note is a line whose failure the next one will report.
func (t diffText) note(format string, args ...any) { _ = t.line(format, args...) }

func (t diffText) write() error {
	t.note("%s from %s to %s: %s", display.Line(t.Table), display.Line(t.From), display.Line(t.To), t.headline())
	if len(t.Columns) > 0 {
		t.note("\nColumns")
	}
	for _, change := range t.Columns {
		t.note("%s", display.Line(columnChangeText(change)))
	}
	if t.hidesValues() {
		t.note("The values of a dropped column are not compared. To see them, swap the two snapshots.")
	}

	if err := t.writeRows("Deleted", "-", t.Deleted-t.Misfits, t.EachDeleted); err != nil {
		return err
	}
	if err := t.writeRows("Inserted", "+", t.Inserted, t.EachInserted); err != nil {
		return err
	}
	if err := t.writeUpdates(); err != nil {
		return err
	}
	if t.Misfits > 0 {
		t.note("\nOf the deleted rows, %s cannot be shown in the types at %s. To see them, swap the two snapshots.", humanize.Comma(t.Misfits), display.Line(t.To))
	}
	if t.RepeatedKeys > 0 {
		t.note("\nThe rows of %s are shown as deleted and inserted, since several rows that changed share each.", display.Counted(t.RepeatedKeys, "key"))
	}
	return nil
}

func (t diffText) headline() string {
	var parts []string
	if len(t.Columns) > 0 {
		parts = append(parts, display.Counted(int64(len(t.Columns)), "change")+" to columns")
	}
	for _, kind := range []struct {
		verb  string
		count int64
	}{{"deleted", t.Deleted}, {"inserted", t.Inserted}, {"updated", t.Updated}} {
		if kind.count > 0 {
			parts = append(parts, display.Counted(kind.count, "row")+" "+kind.verb)
		}
	}

	if len(parts) == 0 {
		return "no difference"
	}
	return strings.Join(parts, ", ")
}

// hidesValues is false for a table that was dropped, whose rows are shown in the columns that it had.
func (t diffText) hidesValues() bool {
	isDrop := func(change diff.ColumnChange) bool { return change.Change == diff.Dropped }
	return !t.IsGone && slices.ContainsFunc(t.Columns, isDrop)
}

func columnChangeText(c diff.ColumnChange) string {
	switch c.Change {
	case diff.Added:
		return fmt.Sprintf("+ %s %s", c.Column, c.To)
	case diff.Dropped:
		return fmt.Sprintf("- %s %s", c.Column, c.From)
	case diff.Reordered:
		return "~ the order is now " + c.To
	default:
		return fmt.Sprintf("~ %s: %s %s → %s", c.Column, c.Change, display.Value(&c.From), display.Value(&c.To))
	}
}

// writeRows aligns the rows a block at a time, since they may not fit in memory.
func (t diffText) writeRows(title, mark string, count int64, each func(bool, func([]*string) error) error) error {
	const blockRows = 1000
	if min(count, t.Limit) == 0 {
		return nil
	}
	t.note("\n%s", title)

	grid := &display.Grid{Right: []bool{false}}
	header := []string{" "}
	for _, c := range t.Shown {
		grid.Right = append(grid.Right, schema.IsNumber(c))
		header = append(header, display.Value(&c.Name))
	}
	block := [][]string{header}
	flush := func() error {
		defer func() { block = nil }()
		return t.line("%s", strings.Join(grid.Lines(block), "\n"))
	}

	err := each(false, func(row []*string) error {
		if len(block) == blockRows {
			if err := flush(); err != nil {
				return err
			}
		}
		block = append(block, append([]string{mark}, printer.Cells(row)...))
		return nil
	})
	if err != nil {
		return err
	}
	if err := flush(); err != nil {
		return err
	}
	t.noteRest(count)
	return nil
}

func (t diffText) noteRest(count int64) {
	if count > t.Limit && t.Limit > 0 {
		t.note("… and %s more; --all shows every row", humanize.Comma(count-t.Limit))
	}
}

func (t diffText) writeUpdates() error {
	if t.Updated == 0 {
		return nil
	}
	var counts []string
	for _, changed := range t.ChangedValues {
		counts = append(counts, display.Value(&changed.Column)+" in "+display.Counted(changed.Rows, "row"))
	}
	t.note("\nUpdated: %s", strings.Join(counts, ", "))

	if err := t.EachUpdated(false, func(u diff.Update) error { return t.line("%s", t.updateText(u)) }); err != nil {
		return err
	}
	t.noteRest(t.Updated)
	return nil
}

func (t diffText) updateText(u diff.Update) string {
	var key, changes []string
	for _, at := range t.KeyAt {
		key = append(key, display.Value(&t.Shown[at].Name)+" "+display.Value(u.Now[at]))
	}
	for _, at := range u.Changed {
		changes = append(changes, fmt.Sprintf("%s %s → %s", display.Value(&t.Shown[at].Name), display.Value(u.Was[at]), display.Value(u.Now[at])))
	}
	return "~  " + strings.Join(key, ", ") + ":  " + strings.Join(changes, ";  ")
}
