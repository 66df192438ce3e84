package rows

import (
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// calendarPart matches the names of columns whose numbers are padded with zeros only so that they sort.
var calendarPart = regexp.MustCompile(`(?i)(^|[_ -])(m|d|h|mm|dd|hh|mo|mon|hr|min|sec|wk|doy)$|month|day|hour|minute|second|week|quarter`)

// isPaddedCount is true of month=01, and false of zip=01234 and state=01.
func isPaddedCount(column, numeral string) bool {
	return len(numeral) <= len("001") && calendarPart.MatchString(column)
}

// LosesZeros reports whether text is a code with leading zeros, which a column of numbers cannot keep.
func LosesZeros(c *schema.Column, text string) bool {
	return schema.IsNumber(c) && isCodeWithZeros(c.Name, text)
}

func isCodeWithZeros(column, text string) bool {
	return hasLeadingZero(text) && strings.Trim(text, "0123456789") == "" && !isPaddedCount(column, text)
}

// isCode reports whether a numeral has what a number would lose: a leading zero or a plus sign.
func isCode(plain string) bool {
	return plain[0] == '+' || hasLeadingZero(strings.TrimPrefix(plain, "-"))
}

// hasLeadingZero is true of 007, but not of 0.5 or of 0E-10, as Java and Python print a zero decimal.
func hasLeadingZero(numeral string) bool {
	return len(numeral) > 1 && numeral[0] == '0' && '0' <= numeral[1] && numeral[1] <= '9'
}
