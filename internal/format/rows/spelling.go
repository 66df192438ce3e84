package rows

import (
	"fmt"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// spelling is how one input writes numbers and dates.
type spelling struct {
	// decimal is '.' or ',', or zero where numbers have no separators to interpret, as JSON's own have not.
	decimal   byte
	dateOrder string
	zone      *time.Location
	epoch     string
}

func newSpelling(options Options) spelling {
	s := spelling{dateOrder: options.DateOrder, epoch: options.Epoch}
	if options.TimeZone != "" {
		s.zone, _ = time.LoadLocation(options.TimeZone) // Options.Check has tried it
	}
	return s
}

// value reads a leaf column's value.
func (s spelling) value(c *schema.Column, text string) (scalar.Key, error) {
	plain, err := s.plain(c, text)
	if err != nil {
		return nil, fmt.Errorf("%q does not fit %s: %w", names.Abbreviate(text), schema.TypeSQL(c), err)
	}
	return scalar.ParseValue(c, plain)
}

// plain rewrites a value in the one spelling that scalar.ParseValue reads.
func (s spelling) plain(c *schema.Column, text string) (string, error) {
	if holdsText(c) || c.Kind == schema.JSON {
		return text, nil
	}

	text = strings.TrimSpace(text)
	if s.decimal != 0 && schema.IsNumber(c) {
		plain, ok := plainNumber(text, s.decimal)
		if !ok {
			return "", fmt.Errorf("it is not a number with %q as its decimal mark; see ‹decimal› and ‹null›", s.decimal)
		}
		return plain, nil
	}

	switch schema.FamilyOf(c) {
	case schema.Dates, schema.Timestamps:
		return s.wallTime(text)
	case schema.Instants:
		return s.instant(text)
	case schema.Times:
		return clock24(text), nil
	default:
		return text, nil
	}
}
