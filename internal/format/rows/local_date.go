package rows

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The orders of a date's parts, as Options.DateOrder names them.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// localDate is a date that is not written as ISO 8601, with whatever follows it.
type localDate struct {
	// first and second are the day and the month, in either order.
	year, first, second int
	// settled is set if first is known to be the month, or the order makes no difference.
	settled bool
	rest    string
}

const thenTheRest = `(?:$|[ T,]+(.*))`

var (
	yearFirst  = regexp.MustCompile(`^(\d{4})[/.](\d\d?)[/.](\d\d?)` + thenTheRest)               // 2026/3/4
	yearLast   = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})` + thenTheRest)         // 3/4/2026
	dayMonth   = regexp.MustCompile(`^(\d\d?)\.?[- ]([A-Za-z]{3,9})\.?[- ](\d{4})` + thenTheRest) // 4 Mar 2026
	monthDay   = regexp.MustCompile(`^([A-Za-z]{3,9})\.? (\d\d?),? (\d{4})` + thenTheRest)        // March 4, 2026
	twelveHour = regexp.MustCompile(`^(0?[1-9]|1[0-2])(:[\d:.]+)[ \x{202f}]?([AaPp])[Mm]$`)       // 1:30 PM
)

func parseLocalDate(text string) (localDate, bool) {
	date := matchLocalDate(text)
	return date, date.first > 0 && date.second > 0
}

func matchLocalDate(text string) localDate {
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return localDate{year: matchedNumber(m[1]), first: matchedNumber(m[2]), second: matchedNumber(m[3]), settled: true, rest: m[4]}
	}
	if m := yearLast.FindStringSubmatch(text); m != nil {
		first, second := matchedNumber(m[1]), matchedNumber(m[2])
		return localDate{year: matchedNumber(m[3]), first: first, second: second, settled: first == second, rest: m[4]}
	}
	if m := dayMonth.FindStringSubmatch(text); m != nil {
		return localDate{year: matchedNumber(m[3]), first: monthNumber(m[2]), second: matchedNumber(m[1]), settled: true, rest: m[4]}
	}
	if m := monthDay.FindStringSubmatch(text); m != nil {
		return localDate{year: matchedNumber(m[3]), first: monthNumber(m[1]), second: matchedNumber(m[2]), settled: true, rest: m[4]}
	}
	return localDate{}
}

func matchedNumber(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns allow only a few digits
	return n
}

// monthNumber takes an English name or the start of one, and returns zero for any other.
func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return int(month)
		}
	}
	return 0
}

// order is the only order of day and month that the date can be in, if it shows one.
func (d localDate) order() string {
	switch {
	case d.settled:
		return ""
	case d.first > 12:
		return dayFirst
	case d.second > 12:
		return monthFirst
	}
	return ""
}

func (d localDate) iso(order string) string {
	month, day := d.first, d.second
	if !d.settled && order == dayFirst {
		month, day = day, month
	}
	return strings.TrimSpace(fmt.Sprintf("%04d-%02d-%02d %s", d.year, month, day, clock24(d.rest)))
}

// clock24 rewrites a time with AM or PM, and leaves other text as it is.
func clock24(text string) string {
	if !strings.HasSuffix(text, "M") && !strings.HasSuffix(text, "m") { // this spares most values the pattern
		return text
	}
	m := twelveHour.FindStringSubmatch(text)
	if m == nil {
		return text
	}

	hour := matchedNumber(m[1]) % 12
	if strings.EqualFold(m[3], "p") {
		hour += 12
	}
	return fmt.Sprintf("%02d%s", hour, m[2])
}
