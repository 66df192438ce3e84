package meaning

import (
	"regexp"
	"strconv"
	"time"
)

var fixedZone = regexp.MustCompile(`^(?:GMT|UTC|UT)?([+-])(\d\d?)(?::?(\d\d))?$`)

// JavaZone returns the zone that Java knows by a name, or false.
func JavaZone(name string) (*time.Location, bool) {
	if name == "Z" {
		return time.UTC, true
	}
	if name == "" || name == "Local" { // only Go knows these
		return nil, false
	}
	if parts := fixedZone.FindStringSubmatch(name); parts != nil {
		return time.FixedZone(name, offsetSeconds(parts[1], parts[2], parts[3])), true
	}

	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, false
	}
	return zone, true
}

func offsetSeconds(sign, hourDigits, minuteDigits string) int {
	hours, _ := strconv.Atoi(hourDigits)     // the pattern allows only digits
	minutes, _ := strconv.Atoi(minuteDigits) // zero if there are none

	offset := hours*3600 + minutes*60
	if sign == "-" {
		return -offset
	}
	return offset
}
