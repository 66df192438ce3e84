package schema

import "strings"

// Unit is what a number counts. A column of durations says so in its comment, where people see it
// too, since no Parquet type holds every duration and is read by every reader.
type Unit string

// The units.
const (
	Months       Unit = "months"
	Seconds      Unit = "seconds"
	Milliseconds Unit = "milliseconds"
	Microseconds Unit = "microseconds"
	Nanoseconds  Unit = "nanoseconds"
)

const durationComment = "duration in "

var unitDigits = map[Unit]int{Seconds: 0, Milliseconds: 3, Microseconds: 6, Nanoseconds: 9}

// Digits is how many decimal digits of a second the unit resolves. Months have none.
func (u Unit) Digits() int { return unitDigits[u] }

// ConvertsTo reports whether one unit is a fixed multiple or fraction of another.
func (u Unit) ConvertsTo(other Unit) bool {
	if u == other {
		return true
	}
	_, fixed := unitDigits[u]
	_, otherFixed := unitDigits[other]
	return fixed && otherFixed
}

// Comment is the comment of a column of durations in this unit.
func (u Unit) Comment() string { return durationComment + string(u) }

// UnitOf returns the unit of a column of durations, or "" for any other column.
func UnitOf(c *Column) Unit {
	rest, found := strings.CutPrefix(c.Comment, durationComment)
	if !found || !IsNumber(c) {
		return ""
	}
	for _, unit := range []Unit{Months, Seconds, Milliseconds, Microseconds, Nanoseconds} {
		if strings.HasPrefix(rest, string(unit)) {
			return unit
		}
	}
	return ""
}

// unifyComments chooses between what two files record of a column's meaning. Of two units, the finer holds both.
func unifyComments(a, b *Column) string {
	unit, other := UnitOf(a), UnitOf(b)
	finer := unit.ConvertsTo(other) && other.Digits() > unit.Digits()
	if a.Comment == "" || finer {
		return b.Comment
	}
	return a.Comment
}
