package excerpt

import (
	"bufio"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/display"
)

// print takes the part of a query that follows its list.
func (e Excerpt) print(s *engine.Session, from string, out *bufio.Writer) error {
	if e.Format != "txt" {
		return e.pass(s, from, printer.New(e.Format, out))
	}

	// The rows are read twice, so that they line up without being held in memory.
	grid := &display.Grid{}
	for _, c := range e.Table.Columns() {
		grid.Right = append(grid.Right, schema.IsNumber(c))
	}
	if err := e.pass(s, from, measuring(grid, e.newAllowance())); err != nil {
		return err
	}
	return e.pass(s, from, layingOut(grid, out))
}

func (e Excerpt) pass(s *engine.Session, from string, p printer.Printer) error {
	rows := engine.WideQuery{Columns: e.Table.Columns(), Rest: from, Spooled: e.newAllowance().spend}
	var header []string
	for i, c := range rows.Columns {
		header = append(header, c.Name)
		rows.Values = append(rows.Values, footer.SubsetName(i))
	}

	if err := p.Header(header); err != nil {
		return err
	}
	if from == "" {
		return p.Finish()
	}
	if err := s.StreamWide(rows, p.WantsJSON, p.Row); err != nil {
		return err
	}
	return p.Finish()
}

func measuring(grid *display.Grid, text *allowance) printer.Printer {
	return printer.OfCells(func(cells []string) error {
		grid.Measure(cells)
		bytes := 0
		for _, cell := range cells {
			bytes += len(cell)
		}
		return text.spend(bytes)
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
