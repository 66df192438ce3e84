package rows

import (
	"strings"
	"testing"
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
		{about: "which the option keeps", text: "id\tnote\n1\t\"a\"\n", options: Options{Quote: "none"}, rows: []string{`1|"a"`}},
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

func TestDelimiters(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "commas", text: "a,b\n1,x;y\n", names: "a|b", rows: []string{"1|x;y"}},
		{about: "semicolons", text: "a;b\n1;x,y\n", names: "a|b", rows: []string{"1|x,y"}},
		{about: "tabs", text: "a\tb\n1\tx,y\n", names: "a|b", rows: []string{"1|x,y"}},
		{about: "bars", text: "a|b\n1|x\n", types: "BIGINT, VARCHAR", rows: []string{"1|x"}},
		{about: "a space after each", text: "a, b\n1, \"x, y\"\n", names: "a|b", rows: []string{"1|x, y"}},
		{about: "named", text: "a:b\n1:x\n", options: Options{Delimiter: ":"}, names: "a|b", rows: []string{"1|x"}},
		{about: "Excel's line", text: "sep=:\na:b\n1:x\n", names: "a|b", rows: []string{"1|x"}, notices: "took line 2 for the header"},
		{about: "the table's names settle it", columns: `"a,b,c" TEXT, d TEXT`, text: "a,b,c;d\nx,y,z;w\n", rows: []string{"x,y,z|w"}},
		{about: "one at the end of each line", text: "a,b,\n1,x,\n", names: "a|b", rows: []string{"1|x"}},
		{about: "one at the end of each row", text: "a,b\n1,x,\n", names: "a|b", rows: []string{"1|x"}},
		{about: "lines that end with CR", text: "a,b\r1,x\r2,y", rows: []string{"1|x", "2|y"}},
		{about: "lines that end in both ways", text: "a,b\r\n1,x\n2,y\r\n", rows: []string{"1|x", "2|y"}},
	})
}

func TestHeaders(t *testing.T) {
	const tookLine3 = "^took line 3 for the header.*‹skip_rows›"
	checkLoads(t, []loadCase{
		{about: "under a title", text: "Report\n\na,b\n1,2\n", names: "a|b", rows: []string{"1|2"}, notices: tookLine3},
		{about: "under a title with a comma", text: "Sales, all\n\na,b,c\n1,2,3\n4,5,6\n", names: "a|b|c", rows: []string{"1|2|3", "4|5|6"}, notices: tookLine3},
		{about: "found by the table's names", columns: "a INT, b INT", text: "x,y\nz,w\nB,a\n1,2\n", rows: []string{"2|1"}, notices: tookLine3},
		{about: "where it is said to be", text: "x,y\na,b\n1,2\n", options: Options{SkipRows: new(1)}, names: "a|b", rows: []string{"1|2"}},
		{about: "pandas' index", text: ",a\n0,x\n", names: "column0|a", rows: []string{"0|x"}},
		{about: "a year among the names", text: "a,b,2026\nx,y,1\n", names: "a|b|2026", rows: []string{"x|y|1"}},
		{about: "none", text: "1,x\n", options: Options{NoHeader: true}, names: "column0|column1", rows: []string{"1|x"}},
		{about: "none, for a table", columns: "a INT, b TEXT, c INT DEFAULT 7", text: "1,x\n", options: Options{NoHeader: true}, rows: []string{"1|x|7"}},
		{about: "none, and that is not said", text: "1,2\n3,4\n", refusal: "^line 1 looks like values.*‹no_header›"},
		{about: "nothing else", text: "a,b\n", names: "a|b"},
		{about: "a name twice", text: "a,b,A\n1,2,3\n", refusal: `^line 1: fields 1 and 3 are both named "A"`},
		{about: "only blank lines", text: "\n\n", refusal: "^it has no header and no rows$"},
	})
}

func TestNullsAndEmptyText(t *testing.T) {
	const table = "id INT, n INT, s TEXT"
	checkLoads(t, []loadCase{
		{about: "quotes tell them apart", columns: table, text: "id,n,s\n1,,\n2,\"\",\"\"\n", rows: []string{"1|∅|∅", "2|∅|"}},
		{about: "unless every field has them", columns: table, text: `"id","n","s"` + "\n" + `"1","",""`, rows: []string{"1|∅|∅"}},
		{about: "spaces", columns: table, text: "id,n,s\n1, , \n", rows: []string{"1|∅| "}},
		{about: "a word", columns: table, text: "id,n,s\n1,NA,NA\n2,\"NA\",\"NA\"\n", options: Options{Nulls: []string{"NA"}}, rows: []string{"1|∅|∅", "2|∅|NA"}},
	})
}

func TestCSVErrorsNameTheLineAndTheColumn(t *testing.T) {
	const table = "id INT NOT NULL, price DECIMAL(4,2), tags INT[]"
	checkLoads(t, []loadCase{
		{about: "no error", columns: table, text: "id,price,tags\n1,1.5,\"[1, 2]\"\n", rows: []string{"1|1.50|[1,2]"}},
		{about: "rounding", columns: table, text: "id,price\n1,1.5\n2,1.505\n", refusal: `^line 3, column price: "1.505" does not fit DECIMAL\(4,2\): it would be rounded$`},
		{about: "range", columns: table, text: "id,price\n3000000000,1\n", refusal: `^line 2, column id: "3000000000" does not fit INTEGER: it is out of range$`},
		{about: "NULL", columns: table, text: "id,price\n,1\n", refusal: "^line 2, column id: it is NOT NULL, but has no value here$"},
		{about: "a list that is not JSON", columns: table, text: "id,tags\n1,1 2\n", refusal: `^line 2, column tags: "1 2" is not JSON`},
		{about: "an extra column", columns: table, text: "id,size\n1,2\n", refusal: "^line 1: column size: the table has no such column.*‹add_columns›$"},
		{about: "too many fields", columns: table, text: "id,price\n1,2\n3,4,5\n", refusal: "^line 3 has 3 fields, but line 1 has 2"},
		{about: "too few", columns: table, text: "id,price\n1,2\n3\n", refusal: "^line 3 has 1 fields, but line 1 has 2"},
		{about: "text after a quote", columns: table, text: "id,price\n1,\"2\"3\n", refusal: "^line 2: text follows a closing quote"},
		{
			about: "a long record", columns: table, options: Options{Delimiter: ",", Quote: `"`},
			text: "id,price\n1," + strings.Repeat("9", MaxLine+1), refusal: "^line 2: the record is over the limit of 16 MiB",
		},
	})
}
