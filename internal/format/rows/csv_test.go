package rows

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
)

func TestQuoting(t *testing.T) {
	const openEnded = "id\ttitle\n1\t\"Open ended\n2\tPlain\n3\tSingle 12\"\n4\tLast\n"
	const spark = `id,note
1,"said \"yes\", then left"
2,"C:\\a, b"
3,C:\b
4,""
`
	sparkRows := []string{`1|said "yes", then left`, `2|C:\a, b`, `3|C:\b`, "4|"}
	checkLoads(t, []loadCase{
		{about: "doubled quotes", text: "a,b\n1,\"x \"\"y\"\", z\"\n2,12\"\n", rows: []string{`1|x "y", z`, `2|12"`}},
		{about: "line endings in quotes", text: "a,b\n1,\"x\r\ny\rz\n\"\n", rows: []string{"1|x\r\ny\rz\n"}},
		{about: "line endings in quotes, in a CRLF file", text: "a,b\r\n1,\"x\ny\r\nz\"\r\n", rows: []string{"1|x\ny\r\nz"}},
		{about: "lines in quotes are counted", columns: "a INT, b TEXT", text: "a,b\n1,\"x\r\ny\rz\"\nq,r\n", refusal: "line 5, column a"},

		{about: "a TSV's quote swallows no row", text: openEnded, rows: []string{`1|"Open ended`, "2|Plain", `3|Single 12"`, "4|Last"}, notices: "line 2.*‹quote› none"},
		{about: "unless it is said to", text: openEnded, options: Options{Quote: `"`}, rows: []string{"1|Open ended\n2\tPlain\n3\tSingle 12", "4|Last"}},
		{about: "text after a TSV's quote", text: "id\tname\n1\t\"Weird\" Al, x\n2\t\"b\", c\n", rows: []string{`1|"Weird" Al, x`, `2|"b", c`}, notices: "‹quote› none"},
		{about: "a TSV's quote that never closes", text: "id\tname\n1\t\"a\n2\tb\n", rows: []string{`1|"a`, "2|b"}, notices: "‹quote› none"},
		{about: "the same with bars", text: "id|name\n1|\"a\n2|b\n", rows: []string{`1|"a`, "2|b"}, notices: "‹quote› none"},
		{
			about: "a stray quote far down", columns: "id INT, name TEXT", text: "id\tname\n" + strings.Repeat("1\ta\n", 300) + "2\t\"b\" c\n",
			rows: append(strings.Fields(strings.Repeat("1|a ", 300)), `2|"b" c`), notices: "line 302",
		},
		{about: "a TSV of one column", name: "a.tsv", text: "name\n\"Al\" Smith, Jr\nLee, Ann\n", rows: []string{`"Al" Smith, Jr`, "Lee, Ann"}, notices: "‹quote› none"},
		{about: "a quoted TSV", text: "id\tnote\n1\t\"a\nb\"\n2\t\"c\td \"\"e\"\"\"\n", rows: []string{"1|a\nb", "2|c\td \"e\""}},
		{about: "a TSV with all its text quoted", text: "\"id\"\t\"note\"\n1\t\"a\"\n", rows: []string{"1|a"}},
		{about: "a TSV with one value in quotes", text: "id\tnote\n1\t\"a\"\n2\tb\n", rows: []string{"1|a", "2|b"}, notices: "removed the quotes.*line 2.*‹quote› none"},
		{about: "which the flag keeps", text: "id\tnote\n1\t\"a\"\n", options: Options{Quote: "none"}, rows: []string{`1|"a"`}},
		{about: "a quoted TSV that is cut short", text: "id\tnote\n1\t\"a \"\"b\"\"\"\n2\t\"c", refusal: "line 3.*never closed"},
		{about: "a CSV that is cut short", text: "id,note\n1,\"c", refusal: "line 2.*never closed.*‹quote› none"},
		{about: "a CSV's quotes around what look like rows", text: "id,t\n1,\"a\n2,b\"\n", rows: []string{"1|a\n2,b"}, notices: "line 2.*look like rows.*‹quote› none"},

		{about: "Spark's escapes", text: spark, rows: sparkRows, notices: "line 2.*‹escape›"},
		{about: "Spark's escapes, named", text: spark, options: Options{Escape: `\`}, rows: sparkRows},
		{about: "Spark's escapes in a TSV", text: "id\tnote\n1\t\"a \\\"b\\\"\"\n", rows: []string{`1|a "b"`}, notices: "‹escape›"},
		{about: "a backslash at a field's end", text: "a,b\n\"C:\\dir\\\",1\n", rows: []string{`C:\dir\|1`}},
		{about: "backslashes that may be escapes", text: "a,b\n\"x\\\\y, z\",1\n", rows: []string{`x\\y, z|1`}, notices: "line 2.*‹escape›"},
		{about: "single quotes", text: "a,b\n'x, ''y''',1\n", options: Options{Quote: "'"}, rows: []string{"x, 'y'|1"}},
	})
}

func TestEmptyRows(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "NULLs in one column", text: "n\n\n1\n\n3\n\n", types: "BIGINT", rows: []string{"∅", "1", "∅", "3", "∅"}, notices: `\(3, from line 2 on\).*‹empty_rows› skip`},
		{about: "with no header", text: "\r\n1\r\n", options: Options{NoHeader: true}, rows: []string{"∅", "1"}, notices: "empty lines"},
		{about: "beside empty text", text: "s\n\"\"\n\nx\n", rows: []string{"", "∅", "x"}, notices: "empty lines"},
		{about: "inside quotes, in a TSV of one column", name: "a.tsv", text: "s\n\"x\ny\"\n", rows: []string{"x\ny"}},
		{about: "skipped", text: "n\n1\n\n", options: Options{EmptyRows: "skip"}, rows: []string{"1"}},
		{about: "a column that allows no NULL", columns: "n INT NOT NULL", text: "n\n1\n\n", rows: []string{"1"}, notices: "passed over"},
		{about: "empty lines between wider rows", text: "a,b\n\n1,2\n\n", rows: []string{"1|2"}},
		{about: "a spreadsheet's unused rows", text: "a,b\n1,2\n,\n", rows: []string{"1|2"}, notices: "line 3.*‹empty_rows› keep"},
		{about: "kept", text: "a,b\n1,2\n,\n\n", options: Options{EmptyRows: "keep"}, rows: []string{"1|2", "∅|∅"}},
		{about: "a row of empty text", text: "a,b\nx,y\n\"\",\n", rows: []string{"x|y", "|∅"}},
	})
}

func TestInference(t *testing.T) {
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
