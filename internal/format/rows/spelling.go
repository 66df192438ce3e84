package rows

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// spelling is how one source writes numbers and dates.
type spelling struct {
	// decimal is '.' or ',', or zero where numbers have no separators to interpret, as JSON's own have not.
	decimal   byte
	dateOrder string
	zone      *time.Location
	epoch     string
}

func newSpelling(options Options) spelling {
	s := spelling{dateOrder: options.DateOrder, epoch: options.Epoch}
	if options.TimeZone != "" {
		s.zone, _ = time.LoadLocation(options.TimeZone) // Options.Check has tried it
	}
	return s
}

// value reads a leaf column's value.
func (s spelling) value(c *schema.Column, text string) (scalar.Key, error) {
	plain := text
	switch family := schema.FamilyOf(c); {
	case c.Kind == schema.Varchar, c.Kind == schema.JSON, c.Kind == schema.Blob:
	case schema.IsNumber(c) && s.decimal != 0:
		var ok bool
		if plain, ok = plainNumber(strings.TrimSpace(text), s.decimal); !ok {
			return nil, fmt.Errorf("%q does not fit %s: it is not a number with %q as its decimal mark; see ‹decimal› and ‹null›", names.Abbreviate(text), schema.TypeSQL(c), s.decimal)
		}
	case (family == schema.Dates || family == schema.Timestamps) && isISO(text):
	case family == schema.Dates, family == schema.Timestamps, family == schema.Instants:
		var err error
		if plain, err = s.moment(strings.TrimSpace(text), family == schema.Instants); err != nil {
			return nil, fmt.Errorf("%q does not fit %s: %w", names.Abbreviate(text), schema.TypeSQL(c), err)
		}
	case family == schema.Times:
		plain = clock24(strings.TrimSpace(text))
	default:
		plain = strings.TrimSpace(text)
	}
	return scalar.ParseValue(c, plain)
}

// isISO reports whether text can be nothing but ISO 8601, with no space around it.
func isISO(text string) bool {
	return len(text) >= len(time.DateOnly) && text[0] > ' ' && text[4] == '-' && text[7] == '-' && text[len(text)-1] > ' ' && text[len(text)-1] <= '9'
}

var groupMarks = strings.NewReplacer("\u00a0", "'", "\u202f", "'", "\u2009", "'", "’", "'", "−", "-")

// plainNumber rewrites a numeral that has the given decimal mark, and perhaps marks between thousands.
// With no mark given, it takes only a numeral that is plain already.
func plainNumber(text string, decimal byte) (string, bool) {
	_, isPlain := scalar.ParseNumber(text)
	pointIsThousands := decimal == ',' && strings.Contains(text, ".")
	if isPlain && !pointIsThousands || isSpecialNumber(text) {
		return text, true
	}
	if decimal == 0 {
		return "", false
	}

	whole, fraction, hasFraction := strings.Cut(groupMarks.Replace(text), string(decimal))
	digits := strings.TrimLeft(whole, "+-")
	groups := strings.Split(strings.ReplaceAll(digits, thousandsMark(decimal), "'"), "'")
	if !areThousands(groups) {
		return "", false
	}

	sign := whole[:len(whole)-len(digits)]
	plain := sign + strings.Join(groups, "")
	if hasFraction {
		plain += "." + fraction
	}
	_, ok := scalar.ParseNumber(plain)
	return plain, ok && !strings.Contains(fraction, ".")
}

func isSpecialNumber(text string) bool {
	word := strings.TrimLeft(text, "+-")
	return strings.EqualFold(word, "nan") || strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

func thousandsMark(decimal byte) string {
	if decimal == ',' {
		return "."
	}
	return ","
}

// areThousands reports whether digits are not grouped, or are grouped as in 12'345'678.
func areThousands(groups []string) bool {
	if len(groups) == 1 {
		return true
	}
	first := groups[0]
	if first == "" || len(first) > 3 || first[0] == '0' {
		return false
	}
	return !slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
}

// localDate is a date that is not written as ISO 8601, with whatever follows it.
type localDate struct {
	year, first, second int
	// settled is set if first is known to be the month.
	settled bool
	rest    string
}

var (
	yearFirst  = regexp.MustCompile(`^(\d{4})[/.](\d\d?)[/.](\d\d?)(?:$|[ T,]+(.*))`)
	yearLast   = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(?:$|[ T,]+(.*))`)
	dayMonth   = regexp.MustCompile(`^(\d\d?)\.?[- ]([A-Za-z]{3,9})\.?[- ](\d{4})(?:$|[ T,]+(.*))`)
	monthDay   = regexp.MustCompile(`^([A-Za-z]{3,9})\.? (\d\d?),? (\d{4})(?:$|[ T,]+(.*))`)
	twelveHour = regexp.MustCompile(`^(0?[1-9]|1[0-2])(:[\d:.]+)[ \x{202f}]?([AaPp])[Mm]$`)
)

func parseLocalDate(text string) (d localDate, ok bool) {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the patterns allow only a few digits
		return n
	}
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		d = localDate{number(m[1]), number(m[2]), number(m[3]), true, m[4]}
	} else if m := yearLast.FindStringSubmatch(text); m != nil {
		d = localDate{number(m[3]), number(m[1]), number(m[2]), number(m[1]) == number(m[2]), m[4]}
	} else if m := dayMonth.FindStringSubmatch(text); m != nil {
		d = localDate{number(m[3]), monthNumber(m[2]), number(m[1]), true, m[4]}
	} else if m := monthDay.FindStringSubmatch(text); m != nil {
		d = localDate{number(m[3]), monthNumber(m[1]), number(m[2]), true, m[4]}
	}
	return d, d.first > 0 && d.second > 0
}

func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(name)) {
			return int(month)
		}
	}
	return 0
}

// order is the only order of day and month that the date can be in, if there is just one.
func (d localDate) order() string {
	switch {
	case d.settled:
	case d.first > 12:
		return "dmy"
	case d.second > 12:
		return "mdy"
	}
	return ""
}

func (d localDate) iso(order string) string {
	month, day := d.first, d.second
	if !d.settled && order == "dmy" {
		month, day = day, month
	}
	return strings.TrimSpace(fmt.Sprintf("%04d-%02d-%02d %s", d.year, month, day, clock24(d.rest)))
}

func clock24(text string) string {
	if !strings.HasSuffix(text, "M") && !strings.HasSuffix(text, "m") {
		return text
	}
	m := twelveHour.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	hour, _ := strconv.Atoi(m[1]) // the pattern allows only 1 to 12
	if hour %= 12; strings.EqualFold(m[3], "p") {
		hour += 12
	}
	return fmt.Sprintf("%02d%s", hour, m[2])
}

var errDateOrder = errors.New("the order of day and month is not known; give it with ‹date_order› dmy or ‹date_order› mdy")

// moment rewrites a date or a timestamp as ISO 8601, with an offset if it is to be an instant.
func (s spelling) moment(text string, isInstant bool) (string, error) {
	m, ok := scalar.ParseMoment(text)
	if !ok {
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
		text = date.iso(s.dateOrder)
		m, ok = scalar.ParseMoment(text)
	}
	if !ok || !isInstant || m.HasZone || !m.HasDate {
		return text, nil
	}
	if s.zone == nil {
		return "", errors.New("it has no offset from UTC; say where it is with ‹time_zone›, such as ‹time_zone› UTC")
	}
	if !m.HasClock {
		text += " 00:00"
	}
	return s.withOffset(text, m.Seconds)
}

// withOffset refuses a time on the wall clock that a change of the clocks skipped or repeated.
func (s spelling) withOffset(text string, wall int64) (string, error) {
	const day = 24 * 60 * 60
	var found []time.Time
	for _, near := range []int64{wall - day, wall + day} {
		_, offset := time.Unix(near, 0).In(s.zone).Zone()
		instant := time.Unix(wall-int64(offset), 0).In(s.zone)
		if _, actual := instant.Zone(); actual == offset && offset%60 == 0 && (len(found) == 0 || !found[0].Equal(instant)) {
			found = append(found, instant)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("clocks in %s showed that time twice or never; write it with its offset", s.zone)
	}
	return text + found[0].Format("-07:00"), nil
}

func (s spelling) fromEpoch(text string) (string, error) {
	if s.epoch == "" {
		return "", errors.New("it is a bare number; if it counts from 1970 give its unit with ‹epoch› s, ms, us or ns, and if it is a spreadsheet's day number format the cells as dates")
	}
	nanos, err := scalar.ParseValue(&schema.Column{Kind: schema.Decimal, Precision: 38, Scale: int32(9 - epochDigits[s.epoch])}, text)
	if err != nil || !nanos.Big().IsInt64() {
		return "", fmt.Errorf("as a count of %s since 1970 it is out of range, or finer than a nanosecond", s.epoch)
	}
	return time.Unix(0, nanos.Int()).UTC().Format(time.RFC3339Nano), nil
}
