package rows

import (
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// arrowTemporal spells a date, a time, a timestamp or an interval.
func arrowTemporal(values arrow.Array, i int) (text string, ok bool) {
	const wallClock = "2006-01-02 15:04:05.999999999"
	switch a := values.(type) {
	case *array.Date32:
		return a.Value(i).ToTime().Format(time.DateOnly), true
	case *array.Date64: // some writers leave a time of day in it, which a DATE column must refuse
		return strings.TrimSuffix(time.UnixMilli(int64(a.Value(i))).UTC().Format(wallClock), " 00:00:00"), true
	case *array.Time32:
		return clockText(int64(a.Value(i)), a.DataType().(*arrow.Time32Type).Unit), true
	case *array.Time64:
		return clockText(int64(a.Value(i)), a.DataType().(*arrow.Time64Type).Unit), true
	case *array.Timestamp:
		kind := a.DataType().(*arrow.TimestampType)
		text := a.Value(i).ToTime(kind.Unit).Format(wallClock)
		if kind.TimeZone != "" {
			text += "Z"
		}
		return text, true
	case *array.MonthInterval:
		return fmt.Sprintf("%d months", a.Value(i)), true
	case *array.DayTimeInterval:
		return fmt.Sprintf("%d days %d milliseconds", a.Value(i).Days, a.Value(i).Milliseconds), true
	case *array.MonthDayNanoInterval:
		span := a.Value(i)
		return fmt.Sprintf("%d months %d days %s", span.Months, span.Days, secondsText(span.Nanoseconds)), true
	}
	return "", false
}

func unitsADay(unit arrow.TimeUnit) int64 { return int64(24 * time.Hour / unit.Multiplier()) }

// clockText spells a count that is no time of day as a duration, so that a TIME column refuses it.
func clockText(count int64, unit arrow.TimeUnit) string {
	switch {
	case count < 0 || count > unitsADay(unit):
		return durationText(count, unit)
	case count == unitsADay(unit):
		return "24:00:00"
	}
	return time.Unix(0, count*int64(unit.Multiplier())).UTC().Format("15:04:05.999999999")
}

func durationText(count int64, unit arrow.TimeUnit) string {
	days := count / unitsADay(unit)
	rest := count % unitsADay(unit)
	return fmt.Sprintf("%d days %s", days, secondsText(rest*int64(unit.Multiplier())))
}

func secondsText(nanos int64) string {
	return fmt.Sprintf("%d seconds %d nanoseconds", nanos/1e9, nanos%1e9)
}
