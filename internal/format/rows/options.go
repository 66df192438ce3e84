package rows

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // --time-zone must mean the same on every machine
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// MaxLine is the limit on one JSON line or CSV record.
const MaxLine = 16 << 20

// Options settle what a file leaves open. What is empty is worked out, or asked for if it cannot be.
type Options struct {
	Format    string // csv, tsv, json or parquet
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

var epochDigits = map[string]int{"s": 0, "ms": 3, "us": 6, "ns": 9}

// Check refuses options that mean nothing.
func (o Options) Check() error {
	for _, check := range []func() error{o.checkWords, o.checkCharacters, o.checkNames} {
		err := check()
		if err != nil {
			return err
		}
	}
	if o.SkipRows != nil && *o.SkipRows < 0 {
		return fault.Usage.Errorf("‹skip_rows› cannot be negative")
	}
	return nil
}

func (o Options) checkWords() error {
	choices := []struct {
		flag, value string
		allowed     []string
	}{
		{"format", o.Format, []string{"csv", "tsv", "json", "jsonl", "parquet"}},
		{"decimal", o.Decimal, []string{".", ","}},
		{"date-order", o.DateOrder, []string{"dmy", "mdy"}},
		{"epoch", o.Epoch, []string{"s", "ms", "us", "ns"}},
		{"empty-rows", o.EmptyRows, []string{keepEmptyRows, skipEmptyRows}},
	}
	for _, c := range choices {
		if c.value != "" && !slices.Contains(c.allowed, c.value) {
			return fault.Usage.Errorf("--%s is %q, but must be one of %q", c.flag, c.value, c.allowed)
		}
	}
	return nil
}

func (o Options) checkCharacters() error {
	delimiter, quotes := o.delimiter(), o.quoting()
	isCharacter := func(text string) bool {
		return len(text) == 1 && text[0] > 0 && text[0] < utf8.RuneSelf && text != "\n" && text != "\r"
	}

	switch {
	case o.Delimiter != "" && o.Delimiter != `\t` && !isCharacter(o.Delimiter):
		return fault.Usage.Errorf(`‹delimiter› is %q, but must be one ASCII character, or \t`, o.Delimiter)
	case o.Quote != "" && o.Quote != noQuote && !isCharacter(o.Quote):
		return fault.Usage.Errorf("‹quote› is %q, but must be one ASCII character, or none", o.Quote)
	case o.Escape != "" && !isCharacter(o.Escape):
		return fault.Usage.Errorf("‹escape› is %q, but must be one ASCII character", o.Escape)
	case o.Escape != "" && o.Quote == noQuote:
		return fault.Usage.Errorf("‹escape› works inside quotes, so it cannot go with ‹quote› none")
	case delimiter != 0 && delimiter == quotes.quote:
		return fault.Usage.Errorf("‹delimiter› is %q, which is also the quote", delimiter)
	}
	return nil
}

func (o Options) checkNames() error {
	_, err := htmlindex.Get(o.Encoding)
	if o.Encoding != "" && err != nil {
		return fault.Usage.Errorf("‹encoding› is %q, which is not known; try utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}

	_, err = time.LoadLocation(o.TimeZone)
	if err != nil {
		return fault.Usage.Errorf("‹time_zone› is %q, which is not known; try UTC or Europe/Berlin", o.TimeZone)
	}

	for _, text := range o.Types {
		_, err = ddl.ParseType(text)
		if err != nil {
			return err
		}
	}
	return nil
}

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
	return text == "" && !holdsText(c) || slices.Contains(o.Nulls, text)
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
			return fault.Invalid.Errorf("‹type› names the column %s, but the new columns are %s", name, schema.NameList(columns))
		}
		column, err := ddl.ParseType(text)
		if err != nil {
			return err
		}
		if schema.IsNumber(column) { // a count keeps its unit
			column.Comment = columns[at].Comment
		}
		column.Name, columns[at] = columns[at].Name, column
	}
	return nil
}
