package excerpt

import (
	"bufio"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/display"
)

func (e Excerpt) print(s *engine.Session, source string, out *bufio.Writer) error {
	if e.Format != "txt" {
		return query.Printed(printer.New(e.Format, out))(s, source)
	}

	// The rows are read twice, so that they line up without being held in memory.
	grid := &display.Grid{}
	for _, c := range e.Table.Columns() {
		grid.Right = append(grid.Right, schema.IsNumber(c))
	}
	if err := query.Printed(e.measuring(grid))(s, source); err != nil {
		return err
	}
	return query.Printed(layingOut(grid, out))(s, source)
}

func (e Excerpt) measuring(grid *display.Grid) printer.Printer {
	var bytes int
	return printer.OfCells(func(cells []string) error {
		grid.Measure(cells)
		for _, cell := range cells {
			bytes += len(cell)
		}
		if bytes > MaxBytes {
			return e.tooLarge(display.Bytes(MaxBytes))
		}
		return nil
	})
}

func layingOut(grid *display.Grid, out *bufio.Writer) printer.Printer {
	rule := grid.Rule() + "\n" // which follows the header
	return printer.OfCells(func(cells []string) error {
		_, err := out.WriteString(grid.Line(cells) + "\n" + rule)
		rule = ""
		return err
	})
}
