// Package rows reads rows as people have them (CSV, TSV, JSON, Arrow) and writes them in one exact
// form for the engine to load. DuckDB's own readers would round a number that does not fit, and cannot
// say on which line it stood.
package rows

import (
	"slices"
	"time"
	_ "time/tzdata" // --time-zone must mean the same on every machine
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/schema"
)

// MaxLine is the limit on one JSON line or CSV record.
const MaxLine = 16 << 20

// Options settle what a file leaves open. What is empty is worked out, or asked for if it cannot be.
type Options struct {
	Format    string // csv, tsv, json or parquet
	Delimiter string
	Encoding  string
	// SkipRows, if set, is how many lines stand above the header.
	SkipRows *int
	NoHeader bool
	// Nulls are texts that mean NULL, besides an empty field.
	Nulls     []string
	Decimal   string // "." or ","
	DateOrder string // dmy or mdy
	// TimeZone is where times without an offset are, for a column that has a time zone.
	TimeZone string
	// Epoch is the unit of timestamps that are given as numbers: s, ms, us or ns.
	Epoch string
	// Types gives new columns, by name, other types than those that their values suggest.
	Types map[string]string
}

var epochDigits = map[string]int{"s": 0, "ms": 3, "us": 6, "ns": 9}

// Check refuses options that mean nothing.
func (o Options) Check() error {
	oneOf := func(flag, value string, allowed ...string) error {
		if value == "" || slices.Contains(allowed, value) {
			return nil
		}
		return fault.Usage.Errorf("--%s is %q, but must be one of %q", flag, value, allowed)
	}
	for _, err := range []error{
		oneOf("format", o.Format, "csv", "tsv", "json", "jsonl", "parquet"), oneOf("decimal", o.Decimal, ".", ","),
		oneOf("date-order", o.DateOrder, "dmy", "mdy"), oneOf("epoch", o.Epoch, "s", "ms", "us", "ns"),
	} {
		if err != nil {
			return err
		}
	}
	if d := o.delimiter(); o.Delimiter != "" && (d == 0 || d >= utf8.RuneSelf || d == '"' || d == '\n' || d == '\r') {
		return fault.Usage.Errorf(`--delimiter is %q, but must be one ASCII character, or \t`, o.Delimiter)
	}
	if _, err := htmlindex.Get(o.Encoding); o.Encoding != "" && err != nil {
		return fault.Usage.Errorf("--encoding is %q, which is not known; try utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}
	if _, err := time.LoadLocation(o.TimeZone); err != nil {
		return fault.Usage.Errorf("--time-zone is %q, which is not known; try UTC or Europe/Berlin", o.TimeZone)
	}
	if o.SkipRows != nil && *o.SkipRows < 0 {
		return fault.Usage.Errorf("--skip-rows cannot be negative")
	}
	for _, text := range o.Types {
		if _, err := schema.ParseType(text); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) delimiter() byte {
	switch {
	case o.Delimiter == `\t`, o.Delimiter == "" && o.Format == "tsv":
		return '\t'
	case len(o.Delimiter) == 1:
		return o.Delimiter[0]
	}
	return 0
}

// Retype applies Types to inferred columns.
func (o Options) Retype(columns []*schema.Column) error {
	for name, text := range o.Types {
		at := schema.Index(columns, name)
		if at < 0 {
			return fault.Invalid.Errorf("--type names the column %s, but the new columns are %s", name, schema.NameList(columns))
		}
		column, err := schema.ParseType(text)
		if err != nil {
			return err
		}
		column.Name, columns[at] = columns[at].Name, column
	}
	return nil
}
