package rows

import (
	"cmp"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// dateSigns are the first dates that must have the day first, that must have the month first, and that may have either.
type dateSigns struct{ dmy, mdy, either place }

func holdsDates(c *schema.Column) bool {
	family := schema.FamilyOf(c)
	return family == schema.Dates || family == schema.Timestamps || family == schema.Instants
}

func (s *dateSigns) observe(line int, text string) {
	startsWithDayOrMonth := len(text) >= len("1/1/2026") && strings.ContainsAny(text[1:3], "-/.")
	if !startsWithDayOrMonth {
		return
	}

	date, ok := parseLocalDate(text)
	if !ok || date.settled {
		return
	}

	switch date.order() {
	case dayFirst:
		s.dmy.note(line, text)
	case monthFirst:
		s.mdy.note(line, text)
	default:
		s.either.note(line, text)
	}
}

// merge adds the orders that another column shows.
func (s *dateSigns) merge(other dateSigns) {
	s.dmy = cmp.Or(s.dmy, other.dmy)
	s.mdy = cmp.Or(s.mdy, other.mdy)
}

// shown is the one order that the dates show, or "".
func (s dateSigns) shown() string {
	switch {
	case s.dmy.isSet() == s.mdy.isSet():
		return ""
	case s.dmy.isSet():
		return dayFirst
	}
	return monthFirst
}

// order is what a column's own dates show, or else what all the file's agree on.
func (s dateSigns) order(column string, wholeFile dateSigns) (string, error) {
	if s.dmy.isSet() && s.mdy.isSet() {
		return "", fault.Invalid.Errorf("column %s has the day first on line %d (%s) and the month first on line %d (%s); write its dates one way",
			column, s.dmy.line, s.dmy.text, s.mdy.line, s.mdy.text)
	}

	if own := s.shown(); own != "" {
		return own, nil
	}
	return wholeFile.shown(), nil
}
