package scalar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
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

// infinity is how DuckDB stores 'infinity' in a column, and negated, '-infinity'.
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

// Moment is an ISO 8601 date, time of day, or both, as it was written.
type Moment struct {
	HasDate, HasClock, HasZone bool
	// Seconds is since 1970, or without a date since midnight, on the writer's clock.
	Seconds, Nanos, Offset int64
	// Finer is set if digits other than zero follow the nanoseconds.
	Finer bool
}

type digitReader struct {
	rest string
	bad  bool
}

func (r *digitReader) take(chars string) bool {
	found := r.rest != "" && strings.IndexByte(chars, r.rest[0]) >= 0
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

func (r *digitReader) number(fewest, most int, limit int64) (n int64) {
	i := 0
	for ; i < most && i < len(r.rest) && '0' <= r.rest[i] && r.rest[i] <= '9'; i++ {
		n = n*10 + int64(r.rest[i]-'0')
	}
	r.rest, r.bad = r.rest[i:], r.bad || i < fewest || n > limit
	return n
}

func (r *digitReader) need(chars string) { r.bad = !r.take(chars) || r.bad }

// ParseMoment reads what time.Parse would need dozens of layouts for, and several times as fast.
func ParseMoment(text string) (m Moment, ok bool) {
	r := digitReader{rest: text}
	if colon := strings.IndexByte(text, ':'); colon < 0 || colon > 2 {
		m.HasDate, m.Seconds = true, r.date()
		if r.rest == "" || r.bad {
			return m, !r.bad
		}
		r.need("Tt ")
	}
	m.HasClock = true
	clock := r.number(1, 2, 24) * 3600
	r.need(":")
	clock += r.number(2, 2, 59) * 60
	if r.take(":") {
		if clock += r.number(2, 2, 59); r.take(".,") {
			before := len(r.rest)
			m.Nanos = r.number(1, 9, math.MaxInt64)
			m.Nanos *= int64(math.Pow10(9 - (before - len(r.rest))))
			m.Finer = r.number(0, 18, math.MaxInt64) != 0
		}
	}
	m.Seconds += clock
	m.Offset, m.HasZone = r.zone()
	return m, !r.bad && r.rest == "" && (clock < SecondsADay || clock == SecondsADay && m.Nanos == 0)
}

func (r *digitReader) date() int64 {
	sign := 1
	if r.take("-") {
		sign = -1
	}
	year := sign * int(r.number(4, 7, math.MaxInt32))
	r.need("-")
	month := r.number(1, 2, 12)
	r.need("-")
	day := r.number(1, 2, 31)
	if r.bad {
		return 0
	}
	if rest, bc := strings.CutPrefix(r.rest, " (BC)"); bc {
		r.rest, year = rest, 1-year
	}
	date := time.Date(year, time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	r.bad = month == 0 || date.Day() != int(day)
	return date.Unix()
}

func (r *digitReader) zone() (offset int64, present bool) {
	if r.rest = strings.TrimPrefix(r.rest, " "); r.rest == "" {
		return 0, false
	}
	if r.rest == "Z" || r.rest == "z" || r.rest == "UTC" {
		r.rest = ""
		return 0, true
	}
	negative := r.rest[0] == '-'
	r.need("+-")
	offset = r.number(2, 2, 23) * 3600
	if r.take(":") || r.rest != "" {
		offset += r.number(2, 2, 59) * 60
	}
	if negative {
		offset = -offset
	}
	return offset, true
}

// parseTemporal reads a date, a time or a timestamp, rounded down. Without a zone, an instant is in UTC.
func parseTemporal(c *schema.Column, text string) (key Key, exact bool, err error) {
	isClock := schema.FamilyOf(c) == schema.Times || c.Kind == schema.TimeTZ
	if text == "infinity" && !isClock {
		return IntKey(Infinity(c)), true, nil
	} else if text == "-infinity" && !isClock {
		return IntKey(-Infinity(c)), true, nil
	}
	m, ok := ParseMoment(text)
	switch {
	case !ok || m.HasDate == isClock:
		return nil, false, errMalformed
	case m.Offset != 0 && schema.FamilyOf(c) != schema.Instants:
		return nil, false, errors.New("its offset from UTC would be lost")
	case c.Kind == schema.Date:
		days, seconds := FloorDiv(m.Seconds, SecondsADay)
		return IntKey(days), seconds == 0 && m.Nanos == 0 && !m.Finer, nil
	}
	lost := m.Nanos % int64(math.Pow10(9-schema.Digits(c)))
	perSecond, seconds := UnitsPerSecond(c), m.Seconds-m.Offset
	units := (m.Nanos - lost) / (1e9 / perSecond)
	if limit := math.MaxInt64/perSecond - 1; seconds > -limit && seconds < limit {
		return IntKey(seconds*perSecond + units), lost == 0 && !m.Finer, nil
	}
	count := new(big.Int).Mul(big.NewInt(seconds), big.NewInt(perSecond))
	return BigKey(count.Add(count, big.NewInt(units))), lost == 0 && !m.Finer, nil
}

func formatTemporal(c *schema.Column, count int64) string {
	const clock = "15:04:05.999999999"
	switch family := schema.FamilyOf(c); {
	case family == schema.Times || c.Kind == schema.TimeTZ:
		text := TimeOf(c, count).Format(clock)
		if count == SecondsADay*UnitsPerSecond(c) {
			text = "24:00:00"
		}
		if c.Kind == schema.TimeTZ {
			text += "+00"
		}
		return text
	case count == Infinity(c):
		return "infinity"
	case count == -Infinity(c):
		return "-infinity"
	case family == schema.Dates:
		return TimeOf(c, count).Format(time.DateOnly)
	}
	text := TimeOf(c, count).AppendFormat(make([]byte, 0, 48), time.RFC3339Nano) // the one layout that is fast
	text[bytes.IndexByte(text, 'T')], text = ' ', text[:len(text)-len("Z")]
	if schema.FamilyOf(c) == schema.Instants {
		text = append(text, "+00"...)
	}
	return string(text)
}

// intervalUnits gives each unit's place (months, days, nanoseconds) and size.
var intervalUnits = map[string][2]int64{
	"year": {0, 12}, "month": {0, 1}, "mon": {0, 1}, "week": {1, 7}, "day": {1, 1},
	"hour": {2, 3600e9}, "minute": {2, 60e9}, "second": {2, 1e9}, "millisecond": {2, 1e6}, "microsecond": {2, 1e3}, "nanosecond": {2, 1},
}

// parseInterval reads "1 year 2 days 03:04:05.6". Its key is Parquet's: months, days and milliseconds.
func parseInterval(text string) (Key, error) {
	var parts [3]int64
	words := strings.Fields(strings.ToLower(text))
	if strings.Contains(text, "-") {
		return nil, errors.New("Parquet has no negative intervals") //nolint:staticcheck // a proper noun
	}
	for i := 0; i < len(words); i++ {
		count, clock, isClock := strings.Cut(words[i], ":")
		n, err := strconv.ParseInt(count, 10, 32)
		unit, ok := intervalUnits["hour"], true
		if isClock {
			var m Moment
			m, ok = ParseMoment("00:" + clock)
			parts[2] += m.Seconds*1e9 + m.Nanos
		} else if i++; i < len(words) {
			unit, ok = intervalUnits[strings.TrimSuffix(words[i], "s")]
		}
		if err != nil || !ok || i == len(words) {
			return nil, errMalformed
		}
		if n > (math.MaxInt64/2-parts[unit[0]])/unit[1] {
			return nil, errRange
		}
		parts[unit[0]] += n * unit[1]
	}
	switch {
	case len(words) == 0:
		return nil, errMalformed
	case parts[2]%1e6 != 0:
		return nil, errors.New("Parquet keeps only an interval's milliseconds") //nolint:staticcheck // a proper noun
	case parts[0] > math.MaxInt32 || parts[1] > math.MaxInt32 || parts[2]/1e6 > math.MaxUint32:
		return nil, errRange
	}
	return binary.Append(nil, binary.LittleEndian, [3]uint32{uint32(parts[0]), uint32(parts[1]), uint32(parts[2] / 1e6)})
}

func formatInterval(key Key) string {
	var parts [3]uint32
	_, _ = binary.Decode(key, binary.LittleEndian, &parts) // a short key reads as zero
	return fmt.Sprintf("%d months %d days %d seconds %d milliseconds", parts[0], parts[1], parts[2]/1000, parts[2]%1000)
}
