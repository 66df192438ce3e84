package engine

import (
	"fmt"
	"math"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Decoder returns the expression for what a stored value stands for.
type Decoder func(Stored) string

// Stored is a leaf's value in a file.
type Stored struct {
	value string
	// kind is the type that the decoder is to give.
	kind schema.Kind
	row  string
	path schema.Path
}

// require is an expression that gives result if the value is NULL or meets a condition. Otherwise it fails the
// query, with a message that names the value, its place and its problem.
func (s Stored) require(condition, result, problem string) string {
	place := names.Literal("column " + s.path.String() + ": ")
	if s.row != "" {
		place = "'row ' || " + s.row + " || ', ' || " + place
	}
	message := place + " || left(" + s.value + "::VARCHAR, 60) || " + names.Literal(" "+problem)
	return fmt.Sprintf("CASE WHEN %s IS NULL OR %s THEN %s ELSE %s END", s.value, condition, result, Raise(message))
}

func powerOfTen(digits int) int64 { return int64(math.Pow10(digits)) }

// Rescale counts a duration in another unit, for a column of a numeric type. It also returns the type of the result.
func Rescale(from, to schema.Unit, column *schema.Column) (Decoder, *schema.Column) {
	// finer is how many more decimal digits the file's unit has: 3 from milliseconds to seconds.
	finer := from.Digits() - to.Digits()
	if finer <= 0 {
		multiply := func(s Stored) string {
			return fmt.Sprintf("CAST(%s::HUGEINT * %d AS DECIMAL(28,0))", s.value, powerOfTen(-finer))
		}
		return multiply, &schema.Column{Kind: schema.Decimal, Precision: 28}
	}

	fraction := &schema.Column{Kind: schema.Decimal, Precision: int32(19 + finer), Scale: int32(finer)}
	if schema.FamilyOf(column) != schema.Integers {
		factor := "0." + strings.Repeat("0", finer-1) + "1"
		movePoint := func(s Stored) string {
			return fmt.Sprintf("CAST(%s::DECIMAL(19,0) * %s AS %s)", s.value, factor, schema.TypeSQL(fraction))
		}
		return movePoint, fraction
	}

	problem := fmt.Sprintf("%s are not whole %s, which the column counts; round them, or widen the column with alter set-type to %s; "+
		"a new column takes the unit of the first file", from, to, schema.TypeSQL(fraction))
	divideExactly := func(s Stored) string {
		isWhole := fmt.Sprintf("%s %% %d = 0", s.value, powerOfTen(finer))
		quotient := fmt.Sprintf("(%s // %d)", s.value, powerOfTen(finer))
		return s.require(isWhole, quotient, problem)
	}
	return divideExactly, &schema.Column{Kind: schema.Int64}
}

// Interval reads a count of a unit as an INTERVAL. Whole days go in its days, since Parquet's field of
// milliseconds can hold only 49 days.
func Interval(unit schema.Unit) Decoder {
	problem := fmt.Sprintf("%s do not fit INTERVAL, which is never negative and has whole milliseconds; a BIGINT column takes them", unit)
	return func(s Stored) string {
		if unit == schema.Months {
			return s.require(s.value+" >= 0", "to_months("+s.value+")", problem)
		}

		const nanosADay int64 = 24 * 3600e9
		nanos := fmt.Sprintf("(%s::HUGEINT * %d)", s.value, powerOfTen(9-unit.Digits()))
		holds := fmt.Sprintf("(%[1]s >= 0 AND %[1]s %% 1000000 = 0 AND %[1]s // %[2]d <= %[3]d)", nanos, nanosADay, math.MaxInt32)
		interval := fmt.Sprintf("to_days((%[1]s // %[2]d)::INTEGER) + to_microseconds((%[1]s %% %[2]d // 1000)::BIGINT)", nanos, nanosADay)
		return s.require(holds, interval, problem)
	}
}

// microsOf returns a count as microseconds, and the condition that those are whole.
func microsOf(value string, unit schema.Unit) (micros, whole string) {
	if unit == schema.Nanoseconds {
		return "(" + value + " // 1000)", value + " % 1000 = 0"
	}
	return fmt.Sprintf("(%s::HUGEINT * %d)", value, powerOfTen(6-unit.Digits())), "true"
}

// Moment reads a count of a unit since 1970 as a timestamp or a date.
func Moment(unit schema.Unit, as *schema.Column) Decoder {
	return func(s Stored) string {
		const limit int64 = 9e18
		micros, whole := microsOf(s.value, unit)
		if as.Kind == schema.Date {
			whole = micros + " % 86400000000 = 0"
		}

		holds := fmt.Sprintf("(%s AND abs(%s) < %d)", whole, micros, limit)
		moment := fmt.Sprintf("CAST(make_timestamp(%s::BIGINT) AS %s)", micros, schema.TypeSQL(as))
		return s.require(holds, moment, fmt.Sprintf("%s since 1970 do not fit %s; a BIGINT column takes them", unit, schema.TypeSQL(as)))
	}
}

// Clock reads a count of a unit since midnight as a TIME.
func Clock(unit schema.Unit) Decoder {
	return func(s Stored) string {
		micros, whole := microsOf(s.value, unit)
		holds := fmt.Sprintf("(%s AND %s BETWEEN 0 AND 86399999999)", whole, micros)
		clock := "TIME '00:00:00' + to_microseconds(" + micros + "::BIGINT)"
		return s.require(holds, clock, string(unit)+" are no time of day; a BIGINT column takes them")
	}
}

// Flag reads an integer as a BOOLEAN.
func Flag(s Stored) string { return "(" + s.value + " <> 0)" }

// UUID reads 16 bytes as a UUID.
func UUID(s Stored) string { return "CAST(hex(" + s.value + ") AS UUID)" }

// WideInteger reads 16 bytes, the lowest first, as a DECIMAL(38,0).
func WideInteger(signed bool) Decoder {
	integer := "UHUGEINT"
	if signed {
		integer = "HUGEINT"
	}
	return func(s Stored) string {
		// Reversing the hex digits reverses the bytes, but also swaps the two digits of each, which are then swapped back.
		highestFirst := `unhex(regexp_replace(reverse(hex(` + s.value + `)), '(.)(.)', '\2\1', 'g'))`
		s.value = highestFirst + "::BIT::" + integer
		decimal := "CAST(" + s.value + " AS DECIMAL(38,0))"
		return s.require("TRY_"+decimal+" IS NOT NULL", decimal,
			"has more than the 38 digits of a DECIMAL; cast it to text, or keep its bytes in a BLOB column")
	}
}
