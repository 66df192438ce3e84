package rows

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

var errDateOrder = errors.New("the order of day and month is not known; give it with ‹date_order› dmy or ‹date_order› mdy")

// wallTime rewrites a date or a timestamp as ISO 8601.
func (s spelling) wallTime(text string) (string, error) {
	if isSurelyISO(text) { // the usual case, which then need not be parsed twice
		return text, nil
	}
	if _, isISO := scalar.ParseMoment(text); isISO {
		return text, nil
	}
	return s.toISO(text)
}

// isSurelyISO reports whether text starts as 2026-01-02 does, and does not end in a word such as PM.
func isSurelyISO(text string) bool {
	if len(text) < len(time.DateOnly) {
		return false
	}
	return text[4] == '-' && text[7] == '-' && text[len(text)-1] <= '9'
}

// instant rewrites a date or a timestamp as ISO 8601 with an offset from UTC.
func (s spelling) instant(text string) (string, error) {
	m, isISO := scalar.ParseMoment(text)
	if !isISO {
		var err error
		text, err = s.toISO(text)
		if err != nil {
			return "", err
		}
		m, isISO = scalar.ParseMoment(text)
	}

	lacksOffset := isISO && m.HasDate && !m.HasZone
	if !lacksOffset {
		return text, nil
	}
	if s.zone == nil {
		return "", errors.New("it has no offset from UTC; say where it is with ‹time_zone›, such as ‹time_zone› UTC")
	}

	offset, err := s.offsetAt(m.Seconds)
	if err != nil {
		return "", err
	}
	if !m.HasClock {
		text += " 00:00"
	}
	return text + offset, nil
}

// toISO rewrites a count since 1970 or a local date. It leaves other text for scalar.ParseValue to judge.
func (s spelling) toISO(text string) (string, error) {
	if _, isNumber := scalar.ParseNumber(text); isNumber {
		return s.fromEpoch(text)
	}

	date, isLocal := parseLocalDate(text)
	if !isLocal {
		return text, nil
	}
	if !date.settled && s.dateOrder == "" {
		return "", errDateOrder
	}
	return date.iso(s.dateOrder), nil
}

// offsetAt returns the zone's offset when its clocks showed a time, given in seconds since 1970. It refuses
// a time that a change of the clocks skipped or repeated. So it tries the offsets of the day before and the day after.
func (s spelling) offsetAt(wall int64) (string, error) {
	var found []time.Time
	for _, near := range []int64{wall - scalar.SecondsADay, wall + scalar.SecondsADay} {
		_, offset := time.Unix(near, 0).In(s.zone).Zone()
		instant := time.Unix(wall-int64(offset), 0).In(s.zone)
		_, actual := instant.Zone()

		canBeWritten := offset%60 == 0
		if actual == offset && canBeWritten && !slices.ContainsFunc(found, instant.Equal) {
			found = append(found, instant)
		}
	}

	if len(found) != 1 {
		return "", fmt.Errorf("clocks in %s showed that time twice or never; write it with its offset", s.zone)
	}
	return found[0].Format("-07:00"), nil
}

// epochDigits has, for each unit, the digits that it gives to the fraction of a second.
var epochDigits = map[string]int32{"s": 0, "ms": 3, "us": 6, "ns": 9}

func (s spelling) fromEpoch(text string) (string, error) {
	if s.epoch == "" {
		return "", errors.New("it is a bare number; if it counts from 1970 give its unit with ‹epoch› s, ms, us or ns, " +
			"and if it is a spreadsheet's day number format the cells as dates")
	}

	// A decimal's key is its digits without the point, so with this scale it is a count of nanoseconds.
	asNanos := &schema.Column{Kind: schema.Decimal, Precision: 38, Scale: epochDigits["ns"] - epochDigits[s.epoch]}
	nanos, err := scalar.ParseValue(asNanos, text)
	if err != nil || !nanos.Big().IsInt64() {
		return "", fmt.Errorf("as a count of %s since 1970 it is out of range, or finer than a nanosecond", s.epoch)
	}
	return time.Unix(0, nanos.Int()).UTC().Format(time.RFC3339Nano), nil
}
