package scalar

import (
	"math"
	"strings"
	"time"
)

// Moment is an ISO 8601 date, time of day, or both, as it was written.
type Moment struct {
	HasDate, HasClock, HasZone bool
	// Seconds is since 1970, or without a date since midnight, on the writer's clock.
	Seconds, Nanos, Offset int64
	// Finer is set if digits other than zero follow the nanoseconds.
	Finer bool
}

// ParseMoment reads what time.Parse would need dozens of layouts for, and several times as fast.
func ParseMoment(text string) (m Moment, ok bool) {
	r := digitReader{rest: text}
	colon := strings.IndexByte(text, ':')
	startsWithHour := 0 <= colon && colon <= 2
	if !startsWithHour {
		m.HasDate = true
		m.Seconds = r.date()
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
		clock += r.number(2, 2, 59)
		if r.take(".,") {
			m.Nanos, m.Finer = r.fraction()
		}
	}
	m.Seconds += clock
	m.Offset, m.HasZone = r.zone()

	isEndOfDay := clock == SecondsADay && m.Nanos == 0
	withinDay := clock < SecondsADay || isEndOfDay
	return m, !r.bad && r.rest == "" && withinDay
}

// digitReader reads the parts of a moment. After a mistake it sets bad and reads on, so that only the end needs a check.
type digitReader struct {
	rest string
	bad  bool
}

// take consumes the next character if it is one of chars.
func (r *digitReader) take(chars string) bool {
	found := r.rest != "" && strings.IndexByte(chars, r.rest[0]) >= 0
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

// need is take for a character that must be there.
func (r *digitReader) need(chars string) {
	if !r.take(chars) {
		r.bad = true
	}
}

// number reads from fewest to most digits, whose value must not pass limit.
func (r *digitReader) number(fewest, most int, limit int64) int64 {
	var n int64
	i := 0
	for ; i < most && i < len(r.rest) && '0' <= r.rest[i] && r.rest[i] <= '9'; i++ {
		n = n*10 + int64(r.rest[i]-'0')
	}
	r.rest = r.rest[i:]
	if i < fewest || n > limit {
		r.bad = true
	}
	return n
}

// fraction reads the digits after the point of the seconds.
func (r *digitReader) fraction() (nanos int64, finer bool) {
	before := len(r.rest)
	nanos = r.number(1, 9, math.MaxInt64)
	digits := before - len(r.rest)
	nanos *= int64(math.Pow10(9 - digits))

	beyond := r.number(0, 18, math.MaxInt64)
	return nanos, beyond != 0
}

// date reads a date, as seconds since 1970.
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
		r.rest = rest
		year = 1 - year // 1 BC is the year 0
	}
	date := time.Date(year, time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	r.bad = month == 0 || date.Day() != int(day) // time.Date would make 30 February a day in March
	return date.Unix()
}

// zone reads an offset from UTC, in seconds, if there is one.
func (r *digitReader) zone() (offset int64, present bool) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if r.rest == "" {
		return 0, false
	}
	if r.rest == "Z" || r.rest == "z" || r.rest == "UTC" {
		r.rest = ""
		return 0, true
	}

	negative := r.rest[0] == '-'
	r.need("+-")
	offset = r.number(2, 2, 23) * 3600
	hasColon := r.take(":")
	if hasColon || r.rest != "" {
		offset += r.number(2, 2, 59) * 60
	}
	if negative {
		offset = -offset
	}
	return offset, true
}
