package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/display"
)

// printer writes a query's result as text. finish must be called after the last row.
type printer struct {
	query.Output
	finish func() error
}

// newPrinter prints as a table, csv, json or jsonl.
func newPrinter(format string, out *bufio.Writer) printer {
	switch format {
	case "csv":
		lines := linePrinter{out: out, separator: ",", null: "", spell: csvField}
		return printer{Output: query.Output{Columns: lines.header, Row: lines.row}, finish: func() error { return nil }}
	case "table":
		table := newTablePrinter(out)
		return printer{Output: query.Output{Columns: table.lines.header, Row: table.row}, finish: table.aligned.Flush}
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

func (p linePrinter) header(columns []engine.ResultColumn) error {
	names := make([]*string, len(columns))
	for i := range columns {
		names[i] = &columns[i].Name
	}
	return p.row(names)
}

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

// punctuation is what stands before the first object, between two and after the last, or alone if there is none.
type punctuation struct{ first, between, last, none string }

// objectPrinter writes a JSON object for each row. Its values are JSON already.
type objectPrinter struct {
	out         *bufio.Writer
	punctuation punctuation
	keys        [][]byte
	started     bool
}

func newObjectPrinter(out *bufio.Writer, marks punctuation) printer {
	p := &objectPrinter{out: out, punctuation: marks}
	return printer{Output: query.Output{AsJSON: true, Columns: p.chooseKeys, Row: p.row}, finish: p.finish}
}

// chooseKeys numbers a name that is repeated, since a reader of JSON would keep only one of them.
func (p *objectPrinter) chooseKeys(columns []engine.ResultColumn) error {
	taken := map[string]bool{}
	for _, column := range columns {
		name := column.Name
		for n := 1; taken[name]; n++ {
			name = fmt.Sprint(column.Name, "_", n)
		}
		taken[name] = true

		key, err := json.Marshal(name)
		if err != nil {
			return err
		}
		p.keys = append(p.keys, key)
	}
	return nil
}

func (p *objectPrinter) row(values []*string) error {
	before := p.punctuation.first
	if p.started {
		before = p.punctuation.between
	}
	p.started = true

	line := append(p.out.AvailableBuffer(), before...)
	line = append(line, '{')
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		text := "null"
		if value != nil {
			text = *value
		}
		line = append(line, p.keys[i]...)
		line = append(line, ':')
		line = append(line, text...)
	}
	_, err := p.out.Write(append(line, '}'))
	return err
}

func (p *objectPrinter) finish() error {
	ending := p.punctuation.none
	if p.started {
		ending = p.punctuation.last
	}
	_, err := p.out.WriteString(ending)
	return err
}
