package engine

import (
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// ModernStart is 1900, in seconds since 1970. From then on, Java's old and new clocks agree in every zone.
const ModernStart = -2208988800

const (
	secondsADay = 24 * 60 * 60
	microsADay  = secondsADay * 1_000_000
)

// floorDivide rounds down, where DuckDB's // rounds towards zero.
func floorDivide(value string, by int64) string {
	return fmt.Sprintf("((%[1]s - (%[1]s %% %[2]d + %[2]d) %% %[2]d) // %[2]d)", value, by)
}

// julianShift is how many days to add to a day of the hybrid calendar, counted from 1970, to reach the
// Gregorian day of the same name. The hybrid calendar is Julian before October 1582, and Gregorian after.
//
// The shift is 2 in the first century, and one less after each leap day that only the Julian calendar has:
// those of three centuries in four. Such a day itself becomes 1 March, as in Spark.
func julianShift(day string) string {
	const (
		march1OfYear0 = -719470
		daysACentury  = 36525
	)
	sinceYear0 := fmt.Sprintf("(%s - (%d))", day, march1OfYear0)
	centuries := floorDivide(sinceYear0, daysACentury)
	leapCenturies := floorDivide(sinceYear0, 4*daysACentury)
	return fmt.Sprintf("CASE WHEN %s < %d THEN 2 - %s + %s ELSE 0 END", day, footer.GregorianStart/secondsADay, centuries, leapCenturies)
}

// GregorianDate reads a date of the hybrid calendar.
func GregorianDate(s Stored) string {
	shift := julianShift("(" + s.value + " - DATE '1970-01-01')")
	return fmt.Sprintf("CASE WHEN isfinite(%[1]s) AND %[1]s < DATE '1582-10-15' THEN %[1]s + (%[2]s)::INTEGER ELSE %[1]s END", s.value, shift)
}

// GregorianMoment reads a timestamp of the hybrid calendar, keeping what the clock in a zone showed.
// Before 1900, Java's old classes give a zone today's standard offset, where it really had local mean time.
func GregorianMoment(zone *time.Location) Decoder {
	return func(s Stored) string {
		// Each of these counts microseconds: on the writer's clock, on that clock with Gregorian days, and in UTC.
		hybrid := fmt.Sprintf("(epoch_us(%s) + %d)", s.value, standardOffset(zone)*1e6)
		gregorian := fmt.Sprintf("(%s + %s * %d)", hybrid, julianShift(floorDivide(hybrid, microsADay)), int64(microsADay))
		utc := fmt.Sprintf("(%s - %s)", gregorian, offsetAt(gregorian, zone))

		isOld := fmt.Sprintf("isfinite(%[1]s) AND epoch_us(%[1]s) < %[2]d", s.value, int64(ModernStart*1e6))
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", isOld, s.movedTo(utc), s.value)
	}
}

// movedTo is a timestamp of the same type at other microseconds since 1970. It keeps any nanoseconds.
func (s Stored) movedTo(micros string) string {
	switch s.kind {
	case schema.TimestampTZ:
		return "make_timestamp(" + micros + ")::TIMESTAMPTZ"
	case schema.TimestampNS:
		return fmt.Sprintf("make_timestamp_ns(epoch_ns(%[1]s) + (%[2]s - epoch_us(%[1]s)) * 1000)", s.value, micros)
	default:
		return "make_timestamp(" + micros + ")"
	}
}

// standardOffset is a zone's offset in seconds, without summer time, under its latest rules.
func standardOffset(zone *time.Location) int64 {
	const year = 2100
	_, january := time.Date(year, time.January, 15, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(year, time.July, 15, 0, 0, 0, 0, zone).Zone()
	return int64(min(january, july))
}

// offsetAt is a zone's true offset, in microseconds, when its clock shows a time before 1900.
// Of a time that it showed twice, the later counts.
func offsetAt(clock string, zone *time.Location) string {
	at := time.Date(1, time.January, 1, 0, 0, 0, 0, zone)
	_, offset := at.Zone()
	expression := fmt.Sprintf("(%d)", int64(offset)*1e6)

	// Each later change of the offset wraps the expression for the times before it.
	for {
		_, at = at.ZoneBounds()
		if at.IsZero() || at.Unix() > ModernStart+secondsADay {
			return expression
		}

		_, offset = at.Zone()
		clockAtChange := (at.Unix() + int64(offset)) * 1e6
		expression = fmt.Sprintf("CASE WHEN %s >= %d THEN %d ELSE %s END", clock, clockAtChange, int64(offset)*1e6, expression)
	}
}
