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
	if parts := fixedZone.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[2]) // the pattern allows only digits
		minutes, _ := strconv.Atoi("0" + parts[3])
		offset := hours*3600 + minutes*60
		if parts[1] == "-" {
			offset = -offset
		}
		return time.FixedZone(name, offset), true
	}

	zone, err := time.LoadLocation(name)
	return zone, err == nil && name != "" && name != "Local"
}
