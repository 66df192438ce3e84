package tree

import (
	"context"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

const allColumnsName = "@columns.txt"

// allColumns is @columns.txt, which has all that about.txt has no room for.
func allColumns(table *snapshots.Table) vfs.PageFunc {
	columns := newColumnsTable(table, math.MaxInt)
	return columns.thenRender(func(context.Context) ([]byte, error) {
		text := page{width: math.MaxInt}
		text.section(display.Line(table.Name().String()), columns.lines(func(cell string, _ int) string { return cell }))
		return []byte(text.String()), nil
	})
}

// columnsTable shows a table's first columns and fields, with their ranges and their nulls.
type columnsTable struct {
	rows []columnRow
	// omitted counts the rows that there was no room for.
	omitted int
	ranges  *describe.Ranges
}

// columnRow is a column or a field. A list shares the row of its element.
type columnRow struct {
	*schema.Column
	depth    int
	typeText string
	// leaf is its position among the table's leaves, or noLeaf if its fields follow it.
	leaf int
}

const noLeaf = -1

func newColumnsTable(table *snapshots.Table, most int) *columnsTable {
	var all rowMaker
	all.add(table.Columns(), 0)

	shown := all.rows[:min(len(all.rows), most)]
	leaves := 0
	for _, row := range shown {
		leaves = max(leaves, row.leaf+1)
	}
	return &columnsTable{rows: shown, omitted: len(all.rows) - len(shown), ranges: describe.NewRanges(table, leaves)}
}

type rowMaker struct {
	rows   []columnRow
	leaves int
}

func (m *rowMaker) add(columns []*schema.Column, depth int) {
	for _, c := range columns {
		element := c
		brackets := ""
		for element.Kind == schema.List {
			element = element.Children[0]
			brackets += "[]"
		}

		typeName, _, _ := strings.Cut(schema.TypeSQL(&schema.Column{Kind: element.Kind}), "(")
		row := columnRow{Column: c, depth: depth, typeText: typeName + brackets, leaf: noLeaf}
		if !schema.IsNested(element) {
			row.typeText = strings.Replace(schema.TypeSQL(c), " WITH TIME ZONE", "TZ", 1)
			row.leaf = m.leaves
			m.leaves++
		}
		m.rows = append(m.rows, row)
		m.add(element.Children, depth+1)
	}
}

// thenRender is the PageFunc of a text that needs the ranges. Until they are known its pages are empty. Each takes in
// one batch of files, and so a table of any size stays within the timeout.
func (t *columnsTable) thenRender(render func(context.Context) ([]byte, error)) vfs.PageFunc {
	return func(ctx context.Context, _ vfs.Base, page int) ([]byte, bool, error) {
		if page < t.ranges.Batches() {
			return nil, true, t.ranges.TakeIn(ctx, page)
		}
		data, err := render(ctx)
		return data, false, err
	}
}

// lines gives clip each cell, with the width that there is for it on a page of aboutWidth.
func (t *columnsTable) lines(clip func(cell string, width int) string) (lines []string) {
	const widestName, widestType = 30, 18
	cells := [][]string{{"NAME", "TYPE", "NULLS"}}
	for _, row := range t.rows {
		name := row.margin() + display.Value(&row.Name)
		cells = append(cells, []string{clip(name, widestName), clip(row.typeText, widestType), t.nulls(row)})
	}

	// The bounds share the room that is left.
	grid := display.Grid{Right: []bool{false, false, true}}
	for _, row := range cells {
		grid.Measure(row)
	}
	boundWidth := (aboutWidth-len(indent)-grid.Width())/2 - len(indent)
	cells[0] = append(cells[0], "FROM", "TO")
	for i, row := range t.rows {
		least, most := t.bounds(row)
		cells[i+1] = append(cells[i+1], clip(least, boundWidth), clip(most, boundWidth))
	}

	aligned := grid.Lines(cells)
	lines = append(lines, aligned[0])
	for i, row := range t.rows {
		lines = append(lines, aligned[i+1])
		lines = append(lines, row.commentLines()...)
	}
	if t.omitted > 0 {
		lines = append(lines, "… and "+humanize.Comma(int64(t.omitted))+" more, which are all in "+allColumnsName)
	}
	return lines
}

func (r columnRow) margin() string {
	const deepest = 6
	return strings.Repeat(indent, min(r.depth, deepest))
}

func (r columnRow) commentLines() (lines []string) {
	const mostLines = 2
	margin := r.margin() + indent + "# "
	for _, line := range display.Wrap(r.Comment, aboutWidth-len(indent)-len(margin), mostLines) {
		lines = append(lines, margin+line)
	}
	return lines
}

func (t *columnsTable) nulls(row columnRow) string {
	if row.NotNull && row.depth == 0 {
		return "never"
	}
	if row.leaf == noLeaf {
		return ""
	}
	nulls := t.ranges.Of(row.leaf).Nulls
	if nulls == nil {
		return ""
	}
	return humanize.Comma(*nulls)
}

// bounds are empty if they are not known.
func (t *columnsTable) bounds(row columnRow) (least, most string) {
	if row.leaf == noLeaf {
		return "", ""
	}
	known := t.ranges.Of(row.leaf)
	spell := func(bound scalar.Key) string {
		if bound == nil {
			return ""
		}
		return display.Value(new(scalar.Format(known.Column, bound)))
	}
	return spell(known.Min), spell(known.Max)
}
