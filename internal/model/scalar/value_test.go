package scalar_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

func typeOf(t *testing.T, text string) *schema.Column {
	t.Helper()
	c, err := ddl.ParseType(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func valueOf(t *testing.T, c *schema.Column, text string) scalar.Key {
	t.Helper()
	key, err := scalar.ParseValue(c, text)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

var soundValues = []struct{ kind, text, printed string }{
	{"BOOLEAN", "YES", "true"},
	{"BOOLEAN", "0", "false"},
	{"TINYINT", "-128", "-128"},
	{"TINYINT", "+127", "127"},
	{"INT", "1e3", "1000"},
	{"INT", "1200e-2", "12"},
	{"INT", "-0.00", "0"},
	{"BIGINT", "-9223372036854775808", "-9223372036854775808"},
	{"UBIGINT", "18446744073709551615", "18446744073709551615"},
	{"DECIMAL(4,2)", "-99.990", "-99.99"},
	{"DECIMAL(4,2)", "-.05", "-0.05"},
	{"DECIMAL(4,2)", "0e9", "0.00"},
	{"DECIMAL(38,0)", "1e37", "10000000000000000000000000000000000000"},
	{"FLOAT", "0.1", "0.1"},
	{"FLOAT", "0.10000000149011612", "0.1"},
	{"DOUBLE", "0.10000000000000001", "0.1"},
	{"DOUBLE", "9007199254740992", "9.007199254740992e+15"},
	{"DOUBLE", "0.0000001", "1e-07"},
	{"DOUBLE", "-0", "-0"},
	{"DOUBLE", "-Infinity", "-inf"},
	{"DOUBLE", "NaN", "nan"},
	{"DATE", "2024-2-29", "2024-02-29"},
	{"DATE", "2026-01-02T00:00:00Z", "2026-01-02"},
	{"DATE", "0001-01-01 (BC)", "0000-01-01"},
	{"DATE", "-infinity", "-infinity"},
	{"TIME", "9:05", "09:05:00"},
	{"TIME", "23:59:59,50", "23:59:59.5"},
	{"TIME", "24:00", "24:00:00"},
	{"TIME_NS", "00:00:00.000000001000", "00:00:00.000000001"},
	{"TIMETZ", "10:00:00+00", "10:00:00+00"},
	{"TIMESTAMP", "2026-01-02", "2026-01-02 00:00:00"},
	{"TIMESTAMP", "2026-12-31t24:00", "2027-01-01 00:00:00"},
	{"TIMESTAMP_MS", "1969-12-31 23:59:59.999", "1969-12-31 23:59:59.999"},
	{"TIMESTAMP_NS", "2262-04-11 23:47:16.854775806", "2262-04-11 23:47:16.854775806"},
	{"TIMESTAMPTZ", "2026-01-01T09:00:00+0930", "2025-12-31 23:30:00+00"},
	{"TIMESTAMPTZ", "2026-01-01 09:00 UTC", "2026-01-01 09:00:00+00"},
	{"TIMESTAMPTZ", "2026-01-01 09:00-01", "2026-01-01 10:00:00+00"},
	{"INTERVAL", "1 Year 2 mons 1 week 25:00:01.5", "14 months 7 days 90001 seconds 500 milliseconds"},
	{"VARCHAR", "", ""},
	{"JSON", `{"a": 1, "a": 2}`, `{"a": 1, "a": 2}`},
	{"BLOB", `\x41'é\x00`, `A\x27\xC3\xA9\x00`},
	{"UUID", "F79C3E09677C4BBDA4793F349CB785E7", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
}

func TestValuesAreReadAndPrinted(t *testing.T) {
	for _, test := range soundValues {
		c := typeOf(t, test.kind)
		key := valueOf(t, c, test.text)
		if got := scalar.Format(c, key); got != test.printed || key == nil {
			t.Errorf("%s %s: got %s, want %s", test.kind, test.text, got, test.printed)
		}
	}
}

func TestValuesThatDoNotFitAreRefused(t *testing.T) {
	const malformed, outOfRange, rounded = "not written as a value of that type", "out of range", "would be rounded"
	for _, test := range []struct{ kind, text, want string }{
		{"BOOLEAN", "2", malformed},
		{"INT", "", malformed},
		{"INT", " 1", malformed},
		{"INT", "-+1", malformed},
		{"INT", "1e99999999", malformed},
		{"INT", "1.5", rounded},
		{"TINYINT", "128", outOfRange},
		{"TINYINT", "-129", outOfRange},
		{"UTINYINT", "-1", outOfRange},
		{"BIGINT", "9223372036854775808", outOfRange},
		{"UBIGINT", "18446744073709551616", outOfRange},
		{"DECIMAL(4,2)", "100", outOfRange},
		{"DECIMAL(4,2)", "0.001", rounded},
		{"DECIMAL(38,0)", "1e9999", outOfRange},
		{"FLOAT", "16777217", rounded},
		{"FLOAT", "1e39", outOfRange},
		{"FLOAT", "1e-46", rounded},
		{"DOUBLE", "9007199254740993", rounded},
		{"DOUBLE", "0x1p3", malformed},
		{"DATE", "2026-02-29", malformed},
		{"DATE", "2026-00-10", malformed},
		{"DATE", "26-01-02", malformed},
		{"DATE", "2026-01-02 00:00:01", rounded},
		{"TIME", "24:00:01", malformed},
		{"TIME", "10:60", malformed},
		{"TIME", "infinity", malformed},
		{"TIME", "2026-01-02 10:00", malformed},
		{"TIMESTAMP", "10:00", malformed},
		{"TIMESTAMP", "2026-01-02 10:00+01", "offset from UTC would be lost"},
		{"TIMESTAMP", "2026-01-02 10:00:00.0000001", rounded},
		{"TIMESTAMP_S", "2026-01-02 10:00:00.5", rounded},
		{"TIMESTAMP_NS", "2026-01-02 10:00:00.0000000001", rounded},
		{"TIMESTAMP_NS", "2263-01-01", outOfRange},
		{"INTERVAL", "", malformed},
		{"INTERVAL", "1", malformed},
		{"INTERVAL", "1 fortnight", malformed},
		{"INTERVAL", "-1 day", "no negative intervals"},
		{"INTERVAL", "1 microsecond", "only an interval's milliseconds"},
		{"INTERVAL", "1200 hours", outOfRange},
		{"INTERVAL", "2000000000 hours", outOfRange},
		{"VARCHAR", "\xff", "not UTF-8"},
		{"JSON", "{", malformed},
		{"BLOB", `\n`, "a backslash"},
		{"BLOB", `\xZZ`, "a backslash"},
		{"UUID", "f79c3e09", malformed},
		{"INT[]", "[1]", malformed},
	} {
		c := typeOf(t, test.kind)
		_, err := scalar.ParseValue(c, test.text)
		if err == nil || !strings.Contains(err.Error(), test.want) || scalar.Fits(c, test.text) {
			t.Errorf("%s %q: got %v, want %q", test.kind, test.text, err, test.want)
		}
	}
}

func TestTheEndsOfARangeRoundInwards(t *testing.T) {
	for _, test := range []struct{ kind, text, asLow, asHigh string }{
		{"INT", "2", "2", "2"},
		{"INT", "1.5", "2", "1"},
		{"INT", "-1.5", "-1", "-2"},
		{"TINYINT", "1000", "1000", "1000"},
		{"DECIMAL(4,2)", "-0.001", "0.00", "-0.01"},
		{"DOUBLE", "0", "-0", "0"},
		{"FLOAT", "1e39", "inf", "inf"},
		{"DATE", "1969-12-30 12:00", "1969-12-31", "1969-12-30"},
		{"TIMESTAMP_MS", "2026-01-01 00:00:00.0005", "2026-01-01 00:00:00.001", "2026-01-01 00:00:00"},
		{"VARCHAR", "b", "b", "b"},
	} {
		c := typeOf(t, test.kind)
		for upper, want := range map[bool]string{false: test.asLow, true: test.asHigh} {
			key, err := scalar.ParseBound(c, test.text, upper)
			if err != nil || scalar.Format(c, key) != want {
				t.Errorf("%s %s, upper %t: got %s, %v; want %s", test.kind, test.text, upper, scalar.Format(c, key), err, want)
			}
		}
	}

	for _, kind := range []string{"INT", "DOUBLE", "DATE", "UUID"} {
		if _, err := scalar.ParseBound(typeOf(t, kind), "soon", false); err == nil || !strings.Contains(err.Error(), `"soon" does not fit`) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestWiden(t *testing.T) {
	for _, test := range []struct{ from, to, text, want string }{
		{"INT", "DECIMAL(12,2)", "-7", "-7.00"},
		{"INT", "DOUBLE", "2147483647", "2147483647"},
		{"FLOAT", "DOUBLE", "0.1", "0.10000000149011612"},
		{"TIMESTAMP_MS", "TIMESTAMP", "2026-01-01 00:00:00.5", "2026-01-01 00:00:00.5"},
	} {
		from, to := typeOf(t, test.from), typeOf(t, test.to)
		key, err := scalar.Widen(from, to, valueOf(t, from, test.text))
		if err != nil || scalar.Format(to, key) != test.want {
			t.Errorf("%v: got %s, %v", test, scalar.Format(to, key), err)
		}
	}
}

func TestFormatJSON(t *testing.T) {
	for _, test := range []struct{ kind, text, want string }{
		{"DECIMAL(4,2)", "1.5", `1.50`},
		{"BOOLEAN", "t", `true`},
		{"DOUBLE", "nan", `"nan"`},
		{"VARCHAR", "12", `"12"`},
		{"DATE", "2026-01-02", `"2026-01-02"`},
	} {
		c := typeOf(t, test.kind)
		if got := string(scalar.FormatJSON(c, valueOf(t, c, test.text))); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

// FuzzValues checks that a value survives being printed, and lies in the range from itself to itself.
func FuzzValues(f *testing.F) {
	for i, seed := range soundValues {
		f.Add(uint8(i), seed.text)
	}
	f.Fuzz(func(t *testing.T, pick uint8, text string) {
		seed := soundValues[int(pick)%len(soundValues)]
		c := typeOf(t, seed.kind)
		low, lowErr := scalar.ParseBound(c, text, false)
		high, highErr := scalar.ParseBound(c, text, true)
		key, err := scalar.ParseValue(c, text)
		if err != nil && text == seed.text {
			t.Fatalf("a sound value is refused: %v", err)
		}
		if err != nil {
			return
		}

		printed := scalar.Format(c, key)
		if again, err := scalar.ParseValue(c, printed); err != nil || !bytes.Equal(again, key) {
			t.Errorf("%s: %q is printed as %q, which is another value: %v", seed.kind, text, printed, err)
		}
		if lowErr != nil || highErr != nil {
			t.Fatalf("%s: %q is a value, but no end of a range: %v, %v", seed.kind, text, lowErr, highErr)
		}
		if bytes.Compare(low, key) > 0 || bytes.Compare(high, key) < 0 {
			t.Errorf("%s: %q lies outside its own bounds", seed.kind, text)
		}
	})
}
