package rows

import (
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// InferKey returns the type that holds every value of a key in paths.
func InferKey(key string, values []string, options Options) *schema.Column {
	const anyLine = 1 // a path has none, and none is reported
	var g guess
	staysDistinct := distinctWithoutZeros(values)
	for _, text := range values {
		_, isNumber := scalar.ParseNumber(text)
		isInteger := isNumber && !strings.ContainsAny(text, ".eE+")
		mayLoseZeros := staysDistinct && isPaddedCount(key, text)
		staysText := isInteger && isCode(text) && !mayLoseZeros

		switch {
		case options.meansNull(text, nil):
			continue
		case isInteger && !staysText:
			g.addNumber(anyLine, text)
		case isBoolean(text):
			g.addBoolean(anyLine, text)
		default:
			g.addText(anyLine, text, text)
		}
	}
	return g.column()
}

// distinctWithoutZeros reports whether no two values, such as 07 and 7, would become one number.
func distinctWithoutZeros(values []string) bool {
	spelt := map[string]string{}
	for _, text := range values {
		number := strings.TrimLeft(text, "0")
		if other, isTaken := spelt[number]; isTaken && other != text {
			return false
		}
		spelt[number] = text
	}
	return true
}

// KeyValue reads the value of a key in a path as a column's. It is nil for NULL. A time with no offset
// is in the options' zone, or else in UTC.
func KeyValue(c *schema.Column, text string, options Options) (scalar.Key, error) {
	if options.meansNull(text, c) {
		return nil, nil
	}

	s := newSpelling(options)
	if s.zone == nil {
		s.zone = time.UTC
	}
	return s.value(c, text)
}

// AssumesUTC reports whether KeyValue has to guess where a time is.
func AssumesUTC(c *schema.Column, text string, options Options) bool {
	moment, ok := scalar.ParseMoment(text)
	return ok && !moment.HasZone && options.TimeZone == "" && schema.FamilyOf(c) == schema.Instants
}
