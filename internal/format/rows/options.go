package rows

import (
	"cmp"
	"slices"
	"strings"
	_ "time/tzdata" // a time zone must mean the same on every machine

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// MaxLine is the limit on one JSON line or CSV record.
const MaxLine = 16 << 20

// Options settle what a file leaves open. What is empty is worked out, or asked for if it cannot be.
type Options struct {
	Format    string // csv, tsv, json, parquet or arrow
	Delimiter string
	// Quote is a character or "none". Escape stands before a quote inside a quoted field.
	Quote, Escape string
	Encoding      string
	// SkipRows, if set, is how many lines stand above the header.
	SkipRows *int
	NoHeader bool
	// EmptyRows says whether CSV rows with no value are kept, as NULLs, or skipped.
	EmptyRows string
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
	// NoPathKeys is set if the key=value folders in a file's path are not columns.
	NoPathKeys bool
	// IsStream is set for a capture, which has only the options for values, and adds no column.
	IsStream bool
}

const (
	noQuote       = "none"
	keepEmptyRows = "keep"
	skipEmptyRows = "skip"
)

// quoting is the one that the options name, or else the usual one.
func (o Options) quoting() quoting {
	if o.Quote == noQuote {
		return unquoted
	}
	quote := cmp.Or(o.Quote, `"`)
	return quoting{quote: quote[0], escape: cmp.Or(o.Escape, quote)[0]}
}

// decimal is the mark that the options name, or zero.
func (o Options) decimal() byte {
	if o.Decimal == "" {
		return 0
	}
	return o.Decimal[0]
}

// meansNull reports whether a text that is not set apart by quotes is NULL in a column, or if that is nil, in one that is not text.
func (o Options) meansNull(text string, c *schema.Column) bool {
	text = strings.TrimSpace(text)
	if text == "" && !holdsText(c) {
		return true
	}
	return slices.Contains(o.Nulls, text)
}

func holdsText(c *schema.Column) bool {
	return c.GetKind() == schema.Varchar || c.GetKind() == schema.Blob
}

// csvOnly names an option that is set, and is about how a CSV file is laid out.
func (o Options) csvOnly() string {
	switch {
	case o.SkipRows != nil:
		return "‹skip_rows›"
	case o.NoHeader:
		return "‹no_header›"
	case o.Delimiter != "":
		return "‹delimiter›"
	case o.Quote != "":
		return "‹quote›"
	case o.Escape != "":
		return "‹escape›"
	case o.EmptyRows != "":
		return "‹empty_rows›"
	}
	return ""
}

func (o Options) namesQuoting() bool { return o.Quote != "" || o.Escape != "" }

// NamesType reports whether the user has chosen a column's type.
func (o Options) NamesType(column string) bool {
	for name := range o.Types {
		if names.Fold(name) == names.Fold(column) {
			return true
		}
	}
	return false
}

// delimiter is the one that the options name, or zero.
func (o Options) delimiter() byte {
	switch {
	case len(o.Delimiter) == 1:
		return o.Delimiter[0]
	case o.Delimiter == `\t`:
		return '\t'
	case o.Delimiter == "" && o.Format == "tsv":
		return '\t'
	}
	return 0
}

// Retype applies Types to inferred columns.
func (o Options) Retype(columns []*schema.Column) error {
	for name, text := range o.Types {
		at := schema.Index(columns, name)
		if at < 0 {
			return fault.Invalid.Errorf("‹type› names the column %s, but the new columns are %s", name, schema.NameList(columns))
		}
		column, err := ddl.ParseType(text)
		if err != nil {
			return err
		}

		if schema.IsNumber(column) { // a count keeps its unit
			column.Comment = columns[at].Comment
		}
		column.Name = columns[at].Name
		columns[at] = column
	}
	return nil
}
