package display

import "strings"

// widestPadding is the most that a column is widened. A longer cell pushes the rest of its own line along,
// since one long value would otherwise be paid for in every line.
const widestPadding = 60

const gap = "  "

// Grid aligns lines of cells in columns. Each line is measured first, and then laid out.
type Grid struct {
	// Right has true for each column that is aligned on the right. It may be short.
	Right  []bool
	widths []int
}

// Measure makes room for a line's cells.
func (g *Grid) Measure(cells []string) {
	for i, cell := range cells {
		if i == len(g.widths) {
			g.widths = append(g.widths, 0)
		}
		g.widths[i] = max(g.widths[i], min(Width(cell), widestPadding))
	}
}

// Width is that of the widest line that has been measured, unless it has a cell past the widest padding.
func (g *Grid) Width() (width int) {
	for _, column := range g.widths {
		width += column + len(gap)
	}
	return width - len(gap)
}

// Line lays out cells. It has no spaces at its end, and no newline.
func (g *Grid) Line(cells []string) string {
	var line strings.Builder
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(g.widths[i]-Width(cell), 0))
		if i < len(g.Right) && g.Right[i] {
			line.WriteString(padding + cell + gap)
		} else {
			line.WriteString(cell + padding + gap)
		}
	}
	return strings.TrimRight(line.String(), " ")
}

// Rule is a line of dashes under each column.
func (g *Grid) Rule() string {
	dashes := make([]string, len(g.widths))
	for i, width := range g.widths {
		dashes[i] = strings.Repeat("-", width)
	}
	return strings.Join(dashes, gap)
}

// Lines measures some lines of cells, and lays them out.
func (g *Grid) Lines(rows [][]string) []string {
	for _, cells := range rows {
		g.Measure(cells)
	}

	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = g.Line(cells)
	}
	return lines
}
