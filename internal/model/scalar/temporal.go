package scalar

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"time"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// SecondsADay ignores leap seconds, as Parquet does.
const SecondsADay = 24 * 60 * 60

// UnitsPerSecond is the unit in which Parquet, and so a key, counts a time or a timestamp.
func UnitsPerSecond(c *schema.Column) int64 {
	switch schema.Digits(c) {
	case 3:
		return 1e3
	case 9:
		return 1e9
	}
	return 1e6 // Parquet has no seconds
}

// Infinity is how DuckDB stores 'infinity' in a column, and negated, '-infinity'.
func Infinity(c *schema.Column) int64 {
	if c.Kind == schema.Date {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// FloorDiv divides, rounding down.
func FloorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// TimeOf returns the moment that a date's or a timestamp's count stands for, in UTC.
func TimeOf(c *schema.Column, count int64) time.Time {
	if c.Kind == schema.Date {
		return time.Unix(count*SecondsADay, 0).UTC()
	}
	seconds, units := FloorDiv(count, UnitsPerSecond(c))
	return time.Unix(seconds, units*(1e9/UnitsPerSecond(c))).UTC()
}

func isTimeOfDay(c *schema.Column) bool {
	return schema.FamilyOf(c) == schema.Times || c.Kind == schema.TimeTZ
}

// parseTemporal reads a date, a time or a timestamp, rounded down. Without a zone, an instant is in UTC.
func parseTemporal(c *schema.Column, text string) (key Key, exact bool, err error) {
	needsDate := !isTimeOfDay(c)
	if needsDate && text == "infinity" {
		return IntKey(Infinity(c)), true, nil
	}
	if needsDate && text == "-infinity" {
		return IntKey(-Infinity(c)), true, nil
	}

	m, ok := ParseMoment(text)
	if !ok || m.HasDate != needsDate {
		return nil, false, errMalformed
	}
	if m.Offset != 0 && schema.FamilyOf(c) != schema.Instants {
		return nil, false, errors.New("its offset from UTC would be lost")
	}
	if c.Kind == schema.Date {
		days, seconds := FloorDiv(m.Seconds, SecondsADay)
		return IntKey(days), seconds == 0 && m.Nanos == 0 && !m.Finer, nil
	}

	lostNanos := m.Nanos % int64(math.Pow10(9-schema.Digits(c)))
	exact = lostNanos == 0 && !m.Finer
	perSecond := UnitsPerSecond(c)
	seconds := m.Seconds - m.Offset
	units := (m.Nanos - lostNanos) / (1e9 / perSecond)
	if limit := math.MaxInt64/perSecond - 1; seconds > -limit && seconds < limit {
		return IntKey(seconds*perSecond + units), exact, nil
	}

	// The count may overflow 64 bits. It can still serve as the end of a range.
	count := new(big.Int).Mul(big.NewInt(seconds), big.NewInt(perSecond))
	count.Add(count, big.NewInt(units))
	return BigKey(count), exact, nil
}

func formatTemporal(c *schema.Column, count int64) string {
	switch {
	case isTimeOfDay(c):
		return formatTimeOfDay(c, count)
	case count == Infinity(c):
		return "infinity"
	case count == -Infinity(c):
		return "-infinity"
	case c.Kind == schema.Date:
		return TimeOf(c, count).Format(time.DateOnly)
	}

	// RFC 3339 is the one layout that Go formats fast. SQL has a space for its T, and no Z.
	text := TimeOf(c, count).AppendFormat(make([]byte, 0, 48), time.RFC3339Nano)
	text[bytes.IndexByte(text, 'T')] = ' '
	text = text[:len(text)-len("Z")]
	if schema.FamilyOf(c) == schema.Instants {
		text = append(text, "+00"...)
	}
	return string(text)
}

func formatTimeOfDay(c *schema.Column, count int64) string {
	text := TimeOf(c, count).Format("15:04:05.999999999")
	if count == SecondsADay*UnitsPerSecond(c) {
		text = "24:00:00"
	}
	if c.Kind == schema.TimeTZ {
		text += "+00"
	}
	return text
}
