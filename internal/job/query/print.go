package query

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rlfs/rlfs/internal/engine"
)

// Printer is an Output that writes text. Finish must be called after the last row.
type Printer struct {
	Output
	Finish func() error
}

// NewPrinter prints as a table, csv, json or jsonl. Cell makes a value fit for a terminal.
func NewPrinter(format string, out *bufio.Writer, cell func(string) string) Printer {
	switch format {
	case "csv":
		return lines(out, ",", "", csvField)
	case "table":
		return table(out, cell)
	case "json":
		return objects(out, "[", ",\n", "]\n", "[]\n")
	}
	return objects(out, "", "\n", "\n", "")
}

// csvField quotes the empty string, which encoding/csv would not, so that it differs from NULL.
func csvField(value string) string {
	if value == "" || strings.ContainsAny(value, ",\"\r\n") || strings.TrimSpace(value) != value {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}

func lines(out io.Writer, separator, null string, spell func(string) string) Printer {
	row := func(values []*string) error {
		fields := make([]string, len(values))
		for i, value := range values {
			if fields[i] = null; value != nil {
				fields[i] = spell(*value)
			}
		}
		_, err := fmt.Fprintln(out, strings.Join(fields, separator))
		return err
	}
	return Printer{Finish: func() error { return nil }, Output: Output{Row: row, Columns: func(columns []engine.ResultColumn) error {
		header := make([]*string, len(columns))
		for i := range columns {
			header[i] = &columns[i].Name
		}
		return row(header)
	}}}
}

func table(out io.Writer, cell func(string) string) Printer {
	const alignedRows = 10_000 // which are held in memory
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	p := lines(aligned, "\t", "NULL", cell)
	row, count := p.Row, 0
	p.Finish, p.Row = aligned.Flush, func(values []*string) error {
		if count++; count%alignedRows == 0 {
			return cmp.Or(row(values), aligned.Flush())
		}
		return row(values)
	}
	return p
}

func objects(out *bufio.Writer, first, between, last, none string) Printer {
	var keys [][]byte
	before, ending := first, none
	return Printer{
		Finish: func() error {
			_, err := out.WriteString(ending)
			return err
		},
		Output: Output{AsJSON: true, Columns: func(columns []engine.ResultColumn) error {
			taken := map[string]bool{}
			for _, column := range columns {
				name := column.Name
				for n := 1; taken[name]; n++ { // a reader of JSON would keep only one of them
					name = fmt.Sprint(column.Name, "_", n)
				}
				key, _ := json.Marshal(name) // a string
				keys, taken[name] = append(keys, key), true
			}
			return nil
		}, Row: func(values []*string) error {
			line := append(out.AvailableBuffer(), before+"{"...)
			for i, value := range values {
				line = fmt.Appendf(line, "%s:%s,", keys[i], *cmp.Or(value, new("null")))
			}
			line[len(line)-1], before, ending = '}', between, last
			_, err := out.Write(line)
			return err
		}},
	}
}
