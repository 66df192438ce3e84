package rows

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestInferredTypes(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "booleans", text: "a\nTRUE\nfalse\n", types: "BOOLEAN", rows: []string{"true", "false"}},
		{about: "integers", text: "a\n-1\n9223372036854775807\n", types: "BIGINT", rows: []string{"-1", "9223372036854775807"}},
		{about: "an integer past 64 bits", text: "a\n9223372036854775809\n", types: "DECIMAL(38,0)", rows: []string{"9223372036854775809"}},
		{about: "fractions", text: "a\n1\n0.25\n1e3\n-Inf\n", types: "DOUBLE", rows: []string{"1", "0.25", "1000", "-inf"}},
		{about: "more digits than a double has", text: "a\n0.12345678901234567891\n", types: "DECIMAL(38,20)", rows: []string{"0.12345678901234567891"}},
		{about: "dates", text: "a\n2026-01-02\n", types: "DATE", rows: []string{"2026-01-02"}},
		{about: "dates, some with a time", text: "a\n2026-01-02\n2026-01-02T03:04:05\n", types: "TIMESTAMP", rows: []string{"2026-01-02 00:00:00", "2026-01-02 03:04:05"}},
		{about: "nanoseconds", text: "a\n2026-01-02 03:04:05.123456789\n", types: "TIMESTAMP_NS", rows: []string{"2026-01-02 03:04:05.123456789"}},
		{about: "offsets", text: "a\n2026-01-02T03:04:05+01:00\n", types: "TIMESTAMP WITH TIME ZONE", rows: []string{"2026-01-02 02:04:05+00"}},
		{about: "times of day", text: "a\n09:30:00\n1:30:00 PM\n", types: "TIME", rows: []string{"09:30:00", "13:30:00"}},
		{about: "scores", text: "a\n10:30\n", types: "VARCHAR", rows: []string{"10:30"}},
		{
			about: "a fraction far down", text: "a\n" + strings.Repeat("1\n", 1000) + "1.5\n",
			types: "DOUBLE", rows: append(strings.Fields(strings.Repeat("1 ", 1000)), "1.5"),
		},
	})
}

func TestWhatIsTakenAsText(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "zero with an exponent", text: "a,b\n12.5,1\n0E-10,0e0\n-0E+3,2\n", types: "DOUBLE, DOUBLE", rows: []string{"12.5|1", "0|0", "-0|2"}},
		{about: "codes", text: "zip,phone\n01234,+4912\n", types: "VARCHAR, VARCHAR", rows: []string{"01234|+4912"}},
		{about: "a code for a column of numbers", columns: "zip INT, month INT", text: "zip,month\n01234,01\n", rows: []string{"1234|1"}, notices: "^line 2, column zip: 01234 loses.*\n$"},
		{about: "a word among numbers", text: "a,b\n1,x\nn/a,y\n", types: "VARCHAR, VARCHAR", rows: []string{"1|x", "n/a|y"}, notices: `^column a has numbers.*line 3 has "n/a".*\n$`},
		{about: "a word among booleans", text: "a,b\ntrue,1\n?,2\n", rows: []string{"true|1", "?|2"}, notices: "column a has booleans"},
		{
			about: "times with and without an offset", text: "a,b\n2026-01-01 00:00:00Z,1\n2026-01-01 00:00:00,2\n",
			rows: []string{"2026-01-01 00:00:00Z|1", "2026-01-01 00:00:00|2"}, notices: "line 2 has an offset.*line 3 has none",
		},
		{about: "a number that no type holds", text: "a,b\n" + strings.Repeat("9", 40) + ",1\n", rows: []string{strings.Repeat("9", 40) + "|1"}, notices: "no type holds"},
	})
}

func TestTheTypesOfKeysInPaths(t *testing.T) {
	for _, c := range []struct{ key, values, want string }{
		{"zip", "01234 1234", "VARCHAR"},
		{"state", "01 56", "VARCHAR"},
		{"zip", "90210", "BIGINT"},
		{"month", "01 12", "BIGINT"},
		{"p_hh", "00", "BIGINT"},
		{"monthday", "0101", "VARCHAR"},
		{"day", "2026-01-01", "DATE"},
		{"version", "1.10", "VARCHAR"},
		{"n", "0 -5", "BIGINT"},
		{"ok", "true false", "BOOLEAN"},
	} {
		if got := schema.TypeSQL(InferKey(c.key, strings.Fields(c.values), Options{})); got != c.want {
			t.Errorf("%s=%s: got %s, want %s", c.key, c.values, got, c.want)
		}
	}
}

func TestTheValuesOfKeysInPaths(t *testing.T) {
	for _, c := range []struct {
		kind, text string
		options    Options
		want       string
		assumesUTC bool
	}{
		{kind: "INT", text: "07", want: "7"},
		{kind: "INT", text: "", want: "∅"},
		{kind: "TEXT", text: "", want: ""},
		{kind: "TIMESTAMPTZ", text: "2026-01-02", want: "2026-01-02 00:00:00+00", assumesUTC: true},
		{kind: "TIMESTAMPTZ", text: "2026-01-02", options: Options{TimeZone: "Europe/Berlin"}, want: "2026-01-01 23:00:00+00"},
	} {
		column := tableOf(t, "k "+c.kind).Columns[0]
		key, err := KeyValue(column, c.text, c.options)
		assert.NoError(t, err)

		got := "∅"
		if key != nil {
			got = scalar.Format(column, key)
		}
		assumesUTC := AssumesUTC(column, c.text, c.options)
		if got != c.want || assumesUTC != c.assumesUTC {
			t.Errorf("%+v: got %q, and AssumesUTC is %v", c, got, assumesUTC)
		}
	}
}
