package scalar

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// interval is a count for each of three parts, which have no fixed ratio to one another.
type interval [3]int64

// The parts of an interval.
const (
	intervalMonths = iota
	intervalDays
	intervalNanos
)

// intervalUnit is a word's worth in one part of an interval.
type intervalUnit struct {
	part int
	size int64
}

var intervalUnits = map[string]intervalUnit{
	"year":        {part: intervalMonths, size: 12},
	"month":       {part: intervalMonths, size: 1},
	"mon":         {part: intervalMonths, size: 1},
	"week":        {part: intervalDays, size: 7},
	"day":         {part: intervalDays, size: 1},
	"hour":        {part: intervalNanos, size: 3600e9},
	"minute":      {part: intervalNanos, size: 60e9},
	"second":      {part: intervalNanos, size: 1e9},
	"millisecond": {part: intervalNanos, size: 1e6},
	"microsecond": {part: intervalNanos, size: 1e3},
	"nanosecond":  {part: intervalNanos, size: 1},
}

// parseInterval reads "1 year 2 days 03:04:05.6". Its key is Parquet's: months, days and milliseconds.
func parseInterval(text string) (Key, error) {
	if strings.Contains(text, "-") {
		return nil, errors.New("Parquet has no negative intervals") //nolint:staticcheck // a proper noun
	}
	words := strings.Fields(strings.ToLower(text))
	if len(words) == 0 {
		return nil, errMalformed
	}

	var sum interval
	for len(words) > 0 {
		used, err := sum.addTerm(words)
		if err != nil {
			return nil, err
		}
		words = words[used:]
	}
	return sum.key()
}

// addTerm adds the first term, which is a clock or a count with its unit, and returns how many words that was.
func (v *interval) addTerm(words []string) (used int, err error) {
	if hours, rest, isClock := strings.Cut(words[0], ":"); isClock {
		m, ok := ParseMoment("00:" + rest) // the hours can be more than a day's
		if !ok {
			return 0, errMalformed
		}
		v[intervalNanos] += m.Seconds*1e9 + m.Nanos
		return 1, v.add(hours, "hour")
	}

	if len(words) < 2 {
		return 0, errMalformed
	}
	return 2, v.add(words[0], strings.TrimSuffix(words[1], "s"))
}

func (v *interval) add(count, unitName string) error {
	n, err := strconv.ParseInt(count, 10, 32)
	if err != nil {
		return errMalformed
	}
	unit, ok := intervalUnits[unitName]
	if !ok {
		return errMalformed
	}

	room := math.MaxInt64/2 - v[unit.part]
	if n > room/unit.size {
		return errRange
	}
	v[unit.part] += n * unit.size
	return nil
}

func (v *interval) key() (Key, error) {
	if v[intervalNanos]%1e6 != 0 {
		return nil, errors.New("Parquet keeps only an interval's milliseconds") //nolint:staticcheck // a proper noun
	}
	months, days, millis := v[intervalMonths], v[intervalDays], v[intervalNanos]/1e6
	if months > math.MaxInt32 || days > math.MaxInt32 || millis > math.MaxUint32 {
		return nil, errRange
	}
	return binary.Append(nil, binary.LittleEndian, [3]uint32{uint32(months), uint32(days), uint32(millis)})
}

func formatInterval(key Key) string {
	var parts [3]uint32
	_, _ = binary.Decode(key, binary.LittleEndian, &parts) // a short key reads as zero
	months, days, millis := parts[0], parts[1], parts[2]
	return fmt.Sprintf("%d months %d days %d seconds %d milliseconds", months, days, millis/1000, millis%1000)
}
