package arrowfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const (
	day          = 24 * time.Hour
	millisADay   = int64(day / time.Millisecond)
	intervalSize = 12
)

// Parquet has no seconds, so pyarrow stores those as milliseconds.
var storedUnits = map[arrow.TimeUnit]schema.TimeUnitType{
	arrow.Second:      schema.TimeUnitMillis,
	arrow.Millisecond: schema.TimeUnitMillis,
	arrow.Microsecond: schema.TimeUnitMicros,
	arrow.Nanosecond:  schema.TimeUnitNanos,
}

func temporalForm(kind arrow.DataType) (form, bool) {
	switch kind := kind.(type) {
	case *arrow.Date32Type:
		return int32Form(schema.DateLogicalType{}, cast[arrow.Date32, int32]), true
	case *arrow.Date64Type:
		return int32Form(schema.DateLogicalType{}, readDate64), true
	case *arrow.Time32Type:
		return int32Form(schema.NewTimeLogicalType(false, storedUnits[kind.Unit]), clockReader[arrow.Time32, int32](kind.Unit)), true
	case *arrow.Time64Type:
		return int64Form(schema.NewTimeLogicalType(false, storedUnits[kind.Unit]), clockReader[arrow.Time64, int64](kind.Unit)), true
	case *arrow.TimestampType:
		return timestampForm(kind), true
	case *arrow.DurationType: // the Arrow schema in the footer has its unit
		return int64Form(plain, cast[arrow.Duration, int64]), true
	case *arrow.MonthIntervalType, *arrow.DayTimeIntervalType, *arrow.MonthDayNanoIntervalType:
		return fixedForm(schema.IntervalLogicalType{}, intervalSize, readInterval), true
	}
	return form{}, false
}

func readDate64(from arrow.Array, i int) (int32, error) {
	millis := int64(valueAt[arrow.Date64](from, i))
	days := int32(millis / millisADay)
	if int64(days)*millisADay != millis {
		return 0, fmt.Errorf("the date64 %s is no date; cast the column to a timestamp", time.UnixMilli(millis).UTC().Format(time.RFC3339Nano))
	}
	return days, nil
}

func clockReader[From, To integer](unit arrow.TimeUnit) reader[To] {
	midnight := int64(day / unit.Multiplier())
	return func(from arrow.Array, i int) (To, error) {
		count := int64(valueAt[From](from, i))
		if count < 0 || count > midnight {
			return 0, fmt.Errorf("%d %s is no time of day; cast the column to a duration", count, unit)
		}
		if unit == arrow.Second {
			count *= 1000
		}
		return To(count), nil
	}
}

func timestampForm(kind *arrow.TimestampType) form {
	logical := schema.NewTimestampLogicalType(kind.TimeZone != "", storedUnits[kind.Unit])
	if kind.Unit == arrow.Second {
		return int64Form(logical, readSeconds)
	}
	return int64Form(logical, cast[arrow.Timestamp, int64])
}

func readSeconds(from arrow.Array, i int) (int64, error) {
	seconds := int64(valueAt[arrow.Timestamp](from, i))
	if seconds > math.MaxInt64/1000 || seconds < math.MinInt64/1000 {
		return 0, fmt.Errorf("%d seconds since 1970 is outside the range of a timestamp", seconds)
	}
	return seconds * 1000, nil
}

// readInterval gives months, days and milliseconds. Each 24 hours become a day, as when DuckDB writes one.
func readInterval(from arrow.Array, i int) (parquet.FixedLenByteArray, error) {
	span := intervalAt(from, i)
	if span.Months < 0 || span.Days < 0 || span.Nanoseconds < 0 {
		return nil, errors.New("an interval is negative, which Parquet cannot hold; cast the column to a duration or to text")
	}
	if span.Nanoseconds%int64(time.Millisecond) != 0 {
		return nil, errors.New("an interval is finer than a millisecond, which Parquet cannot hold; cast the column to a duration or to text")
	}

	millis := span.Nanoseconds / int64(time.Millisecond)
	days := int64(span.Days) + millis/millisADay
	if days > math.MaxInt32 {
		return nil, fmt.Errorf("an interval of %d days is out of range", days)
	}

	bytes := binary.LittleEndian.AppendUint32(make([]byte, 0, intervalSize), uint32(span.Months))
	bytes = binary.LittleEndian.AppendUint32(bytes, uint32(days))
	return binary.LittleEndian.AppendUint32(bytes, uint32(millis%millisADay)), nil
}

func intervalAt(from arrow.Array, i int) arrow.MonthDayNanoInterval {
	switch a := from.(type) {
	case *array.MonthInterval:
		return arrow.MonthDayNanoInterval{Months: int32(a.Value(i))}
	case *array.DayTimeInterval:
		span := a.Value(i)
		return arrow.MonthDayNanoInterval{Days: span.Days, Nanoseconds: int64(span.Milliseconds) * int64(time.Millisecond)}
	}
	return from.(*array.MonthDayNanoInterval).Value(i)
}
