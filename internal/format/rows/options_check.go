package rows

import (
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Check refuses options that mean nothing.
func (o Options) Check() error {
	err := o.checkWords()
	if err != nil {
		return err
	}
	err = o.checkCharacters()
	if err != nil {
		return err
	}
	err = o.checkNames()
	if err != nil {
		return err
	}

	if o.SkipRows != nil && *o.SkipRows < 0 {
		return fault.Usage.Errorf("‹skip_rows› cannot be negative")
	}
	return nil
}

func (o Options) checkWords() error {
	choices := []struct {
		option, value string
		allowed       []string
	}{
		{option: "‹format›", value: o.Format, allowed: []string{"csv", "tsv", "json", "jsonl", "parquet", "arrow"}},
		{option: "‹decimal›", value: o.Decimal, allowed: []string{".", ","}},
		{option: "‹date_order›", value: o.DateOrder, allowed: []string{dayFirst, monthFirst}},
		{option: "‹epoch›", value: o.Epoch, allowed: []string{"s", "ms", "us", "ns"}},
		{option: "‹empty_rows›", value: o.EmptyRows, allowed: []string{keepEmptyRows, skipEmptyRows}},
	}
	for _, c := range choices {
		if c.value != "" && !slices.Contains(c.allowed, c.value) {
			return fault.Usage.Errorf("%s is %q, but must be one of %q", c.option, c.value, c.allowed)
		}
	}
	return nil
}

func (o Options) checkCharacters() error {
	delimiter := o.delimiter()
	switch {
	case o.Delimiter != "" && o.Delimiter != `\t` && !isCharacter(o.Delimiter):
		return fault.Usage.Errorf(`‹delimiter› is %q, but must be one ASCII character, or \t`, o.Delimiter)
	case o.Quote != "" && o.Quote != noQuote && !isCharacter(o.Quote):
		return fault.Usage.Errorf("‹quote› is %q, but must be one ASCII character, or none", o.Quote)
	case o.Escape != "" && !isCharacter(o.Escape):
		return fault.Usage.Errorf("‹escape› is %q, but must be one ASCII character", o.Escape)
	case o.Escape != "" && o.Quote == noQuote:
		return fault.Usage.Errorf("‹escape› works inside quotes, so it cannot go with ‹quote› none")
	case delimiter != 0 && delimiter == o.quoting().quote:
		return fault.Usage.Errorf("‹delimiter› is %q, which is also the quote", delimiter)
	}
	return nil
}

// isCharacter reports whether text is one ASCII character that can stand within a line.
func isCharacter(text string) bool {
	return len(text) == 1 && text[0] > 0 && text[0] < utf8.RuneSelf && text != "\n" && text != "\r"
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
