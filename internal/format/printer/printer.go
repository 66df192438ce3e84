// Package printer writes rows as text: in aligned columns, as CSV, or as JSON.
package printer

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rlfs/rlfs/internal/platform/display"
)

// Printer takes the header, then each row, and is then finished.
type Printer struct {
	// WantsJSON is set if each value must be given as JSON, rather than as text.
	WantsJSON bool
	Header    func(names []string) error
	// Row is given nil for NULL.
	Row    func(values []*string) error
	Finish func() error
}

// New prints as a table, csv, json or jsonl.
func New(format string, out *bufio.Writer) Printer {
	switch format {
	case "csv":
		lines := linePrinter{out: out, separator: ",", null: "", spell: csvField}
		return Printer{Header: lines.header, Row: lines.row, Finish: func() error { return nil }}
	case "table":
		table := newTablePrinter(out)
		return Printer{Header: table.lines.header, Row: table.row, Finish: table.aligned.Flush}
	case "json":
		return newObjectPrinter(out, punctuation{first: "[", between: ",\n", last: "]\n", none: "[]\n"})
	}
	return newObjectPrinter(out, punctuation{between: "\n", last: "\n"})
}

// linePrinter writes a line for the header, and one for each row.
type linePrinter struct {
	out             io.Writer
	separator, null string
	spell           func(string) string
}

func (p linePrinter) header(names []string) error { return p.row(pointersTo(names)) }

func (p linePrinter) row(values []*string) error {
	fields := make([]string, len(values))
	for i, value := range values {
		fields[i] = p.null
		if value != nil {
			fields[i] = p.spell(*value)
		}
	}
	_, err := fmt.Fprintln(p.out, strings.Join(fields, p.separator))
	return err
}

// csvField quotes the empty string, which encoding/csv would not, so that it differs from NULL.
func csvField(value string) string {
	if value == "" || strings.ContainsAny(value, ",\"\r\n") || strings.TrimSpace(value) != value {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}

// alignedRows is how many rows of a table are aligned with one another. They are held in memory for that.
const alignedRows = 10_000

// tablePrinter writes lines in aligned columns.
type tablePrinter struct {
	aligned *tabwriter.Writer
	lines   linePrinter
	rows    int
}

func newTablePrinter(out io.Writer) *tablePrinter {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	return &tablePrinter{aligned: aligned, lines: linePrinter{out: aligned, separator: "\t", null: "NULL", spell: display.Line}}
}

func (p *tablePrinter) row(values []*string) error {
	if err := p.lines.row(values); err != nil {
		return err
	}

	p.rows++
	if p.rows%alignedRows == 0 {
		return p.aligned.Flush()
	}
	return nil
}
