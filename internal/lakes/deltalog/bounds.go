package deltalog

import (
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// hasBounds reports whether a column's bounds hold for all its values in a file, and Delta can spell both.
func hasBounds(c *schema.Column, stats description.Stats) bool {
	knownWithoutNaN := stats.HasNaN != nil && !*stats.HasNaN
	if schema.FamilyOf(c) == schema.Floats && !knownWithoutNaN { // readers sort a NaN first, last or nowhere
		return false
	}
	return canSpell(c, stats.Least) && canSpell(c, stats.Most)
}

// The moments that every reader can parse, and still can after it has added a millisecond to an upper bound.
var (
	firstMoment = time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC)
	lastMoment  = time.Date(9999, time.December, 31, 23, 59, 59, 998e6, time.UTC)
)

func canSpell(c *schema.Column, bound *description.Bound) bool {
	if bound == nil {
		return false
	}

	key := scalar.Key(bound.Order)
	switch schema.FamilyOf(c) {
	case schema.Floats:
		return !math.IsInf(key.Float(), 0)
	case schema.Dates, schema.Timestamps, schema.Instants:
		moment := scalar.TimeOf(c, key.Int())
		return !moment.Before(firstMoment) && !moment.After(lastMoment)
	default:
		return utf8.ValidString(bound.Text) // a writer may have cut text inside a character
	}
}

func appendLeast(out []byte, c *schema.Column, stats description.Stats) []byte {
	if !hasBounds(c, stats) {
		return out
	}
	return appendBound(out, c, stats.Least, false)
}

func appendMost(out []byte, c *schema.Column, stats description.Stats) []byte {
	if !hasBounds(c, stats) {
		return out
	}
	return appendBound(out, c, stats.Most, true)
}

func appendBound(out []byte, c *schema.Column, bound *description.Bound, isUpper bool) []byte {
	if description.IsBytes(c) {
		out, _ = jsontext.AppendQuote(out, bound.Text) // it fails only on what is not UTF-8
		return out
	}

	key := scalar.Key(bound.Order)
	switch schema.FamilyOf(c) {
	case schema.Floats:
		return appendFloat(out, key.Float())
	case schema.Dates:
		return scalar.TimeOf(c, key.Int()).AppendFormat(out, `"2006-01-02"`)
	case schema.Timestamps:
		return toMillisecond(scalar.TimeOf(c, key.Int()), isUpper).AppendFormat(out, `"2006-01-02T15:04:05.000"`)
	case schema.Instants:
		return toMillisecond(scalar.TimeOf(c, key.Int()), isUpper).AppendFormat(out, `"2006-01-02T15:04:05.000Z"`)
	default: // booleans, integers and decimals, with all their digits
		return append(out, bound.Text...)
	}
}

// appendFloat gives a FLOAT all the digits of a DOUBLE, so that it is the same number whichever a reader parses it as.
func appendFloat(out []byte, f float64) []byte {
	if f == 0 { // -0 could be read as an integer, and lose its sign
		return strconv.AppendFloat(out, f, 'f', 1, 64)
	}
	return strconv.AppendFloat(out, f, 'g', -1, 64)
}

// toMillisecond rounds outwards. Delta's writers round both bounds down, but not every reader allows for that.
func toMillisecond(moment time.Time, isUpper bool) time.Time {
	rounded := moment.Truncate(time.Millisecond)
	if isUpper && rounded.Before(moment) {
		return rounded.Add(time.Millisecond)
	}
	return rounded
}
