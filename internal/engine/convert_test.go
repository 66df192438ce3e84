package engine

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAConversionIsExactOrRefused(t *testing.T) {
	conversion := Conversion{Row: "7", Fill: func(*schema.Column) *string { return new("42") }}
	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct{ value, from, to, want string }{
			{value: "1", from: "INT", to: "BIGINT", want: "1"},
			{value: "127", from: "INT", to: "TINYINT", want: "127"},
			{value: "NULL", from: "INT", to: "TINYINT", want: "NULL"},
			{value: "128", from: "INT", to: "TINYINT", want: "!row 7, column v: 128 does not fit TINYINT exactly; widen the column to INTEGER"},
			{value: "2", from: "DOUBLE", to: "BIGINT", want: "2"},
			{value: "2.5", from: "DOUBLE", to: "BIGINT", want: "!round or change the value"},
			{value: "9007199254740993", from: "BIGINT", to: "DOUBLE", want: "!does not fit DOUBLE"},
			{value: "'2024-01-01 00:00:00.000000001'", from: "TIMESTAMP_NS", to: "TIMESTAMPTZ", want: "!round it to microseconds"},
			{value: "'{'", from: "VARCHAR", to: "JSON", want: "!does not fit JSON"},
			{value: "[1, NULL]", from: "INT[]", to: "TINYINT[]", want: "[1, NULL]"},
			{value: "[1, 300]", from: "INT[]", to: "TINYINT[]", want: "!300 does not fit"},
			{value: "MAP {1: 2}", from: "MAP(INT, INT)", to: "MAP(BIGINT, DOUBLE)", want: "{1=2.0}"},
			{value: "{a: 1}", from: "STRUCT(a INT)", to: "STRUCT(renamed INT, added INT)", want: "{'renamed': 1, 'added': 42}"},
			{value: "NULL", from: "STRUCT(a INT)", to: "STRUCT(a INT, added INT)", want: "NULL"},
		} {
			from, to := columnsOf(t, "v "+c.from)[0], columnsOf(t, "v "+c.to)[0]
			wantValue(t, s, conversion.SQL("v", from, to), "CAST("+c.value+" AS "+c.from+")", c.want)
		}
	})
}

func TestDecoders(t *testing.T) {
	as := func(kind schema.Kind) *schema.Column { return &schema.Column{Kind: kind} }
	rescale := func(from, to schema.Unit, kind schema.Kind) Decoder {
		decoder, _ := Rescale(from, to, as(kind))
		return decoder
	}
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	assert.NoError(t, err)

	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct {
			decoder      Decoder
			stored, want string
		}{
			{decoder: rescale(schema.Seconds, schema.Milliseconds, schema.Int64), stored: "2", want: "2000"},
			{decoder: rescale(schema.Milliseconds, schema.Seconds, schema.Int64), stored: "2000", want: "2"},
			{decoder: rescale(schema.Milliseconds, schema.Seconds, schema.Int64), stored: "2001", want: "!are not whole"},
			{decoder: rescale(schema.Milliseconds, schema.Seconds, schema.Float64), stored: "2001", want: "2.001"},
			{decoder: Interval(schema.Seconds), stored: "90061", want: "1 day 01:01:01"},
			{decoder: Interval(schema.Months), stored: "14", want: "1 year 2 months"},
			{decoder: Interval(schema.Seconds), stored: "-1", want: "!do not fit INTERVAL"},
			{decoder: Interval(schema.Nanoseconds), stored: "1000", want: "!do not fit INTERVAL"},
			{decoder: Moment(schema.Seconds, as(schema.Timestamp)), stored: "-1", want: "1969-12-31 23:59:59"},
			{decoder: Moment(schema.Milliseconds, as(schema.Date)), stored: "86400000", want: "1970-01-02"},
			{decoder: Moment(schema.Milliseconds, as(schema.Date)), stored: "1", want: "!do not fit DATE"},
			{decoder: Clock(schema.Seconds), stored: "86399", want: "23:59:59"},
			{decoder: Clock(schema.Seconds), stored: "86400", want: "!no time of day"},
			{decoder: Flag, stored: "-3", want: "true"},
			{decoder: UUID, stored: "unhex('000102030405060708090a0b0c0d0e0f')", want: "00010203-0405-0607-0809-0a0b0c0d0e0f"},
			{decoder: WideInteger(true), stored: "unhex('fe' || repeat('ff', 15))", want: "-2"},
			{decoder: WideInteger(false), stored: "unhex('0001' || repeat('00', 14))", want: "256"},
			{decoder: WideInteger(false), stored: "unhex(repeat('ff', 16))", want: "!38 digits"},

			// The day before the reform, 4 October 1582 in the Julian calendar, is 14 October in the Gregorian.
			{decoder: GregorianDate, stored: "DATE '1582-10-14'", want: "1582-10-04"},
			{decoder: GregorianDate, stored: "DATE '1582-10-15'", want: "1582-10-15"},
			{decoder: GregorianDate, stored: "DATE '1000-01-06'", want: "1000-01-01"},
			{decoder: GregorianDate, stored: "DATE '-infinity'", want: "-infinity"},
			{decoder: GregorianMoment(time.UTC), stored: "TIMESTAMP '1000-01-06 12:00:00'", want: "1000-01-01 12:00:00"},
			// Tokyo's local mean time was 9:18:59 ahead, where Java's old classes assume 9:00.
			{decoder: GregorianMoment(tokyo), stored: "TIMESTAMP '1800-01-01 12:00:00'", want: "1800-01-01 11:41:01"},
			{decoder: GregorianMoment(tokyo), stored: "TIMESTAMP '1950-01-01 12:00:00'", want: "1950-01-01 12:00:00"},
		} {
			stored := Stored{value: "v", kind: schema.Timestamp, path: schema.Path{{Name: "v"}}}
			wantValue(t, s, c.decoder(stored), c.stored, c.want)
		}
	})
}

func TestHasValueLooksInsideNestedColumns(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct{ kind, value, want string }{
			{kind: "STRUCT(a INT, b INT)", value: "{a: 1, b: NULL}", want: "false"},
			{kind: "STRUCT(a INT, b INT)[]", value: "[NULL, {a: NULL, b: 1}]", want: "true"},
			{kind: "MAP(INT, INT)", value: "MAP {1: NULL}", want: "false"},
			{kind: "MAP(INT, INT[])", value: "MAP {1: [NULL], 2: [3]}", want: "true"},
		} {
			leaves := schema.Leaves(columnsOf(t, "v "+c.kind)...)
			last := leaves[len(leaves)-1]
			wantValue(t, s, HasValue("v", last), "CAST("+c.value+" AS "+c.kind+")", c.want)
		}
	})
}
