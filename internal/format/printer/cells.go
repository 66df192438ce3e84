package printer

import "github.com/rlfs/rlfs/internal/platform/display"

// OfCells hands on the header, and then each row, as cells that are exact and safe on a terminal.
func OfCells(line func(cells []string) error) Printer {
	return Printer{
		Header: func(names []string) error { return line(Cells(pointersTo(names))) },
		Row:    func(values []*string) error { return line(Cells(values)) },
		Finish: func() error { return nil },
	}
}

// Cells spells each value with display.Value.
func Cells(values []*string) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = display.Value(value)
	}
	return cells
}

func pointersTo(texts []string) []*string {
	pointers := make([]*string, len(texts))
	for i := range texts {
		pointers[i] = &texts[i]
	}
	return pointers
}
