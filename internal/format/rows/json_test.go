package rows

import (
	"strings"
	"testing"
)

func TestJSONTakesTheOptionsOfCSV(t *testing.T) {
	checkLoads(t, []loadCase{
		{
			about: "‹null›", text: `{"n": 1, "s": "NA", "o": {"x": -999}} {"n": "NA", "s": "", "o": "NA"} {"n": "", "s": "b", "o": {"x": 2}}`, options: Options{Nulls: []string{"NA", "-999"}},
			types: `BIGINT, VARCHAR, STRUCT("x" BIGINT)`, rows: []string{`1|∅|{"x":null}`, "∅||∅", `∅|b|{"x":2}`},
		},
		{about: "‹decimal›", text: `{"a": "1.234,5"} {"a": 2.5}`, options: Options{Decimal: ","}, types: "DOUBLE", rows: []string{"1234.5", "2.5"}},
		{about: "a comma with no option", columns: "a DOUBLE", text: `{"a": "1,234"}`, refusal: "line 1, column a.*‹decimal›"},
		{about: "‹date_order›", text: `{"d": "03/04/2026"}`, options: Options{DateOrder: "dmy"}, types: "DATE", rows: []string{"2026-04-03"}},
		{about: "an option that cannot apply", text: `{"a": 1}`, options: Options{SkipRows: new(1)}, rows: []string{"1"}, notices: "‹skip_rows› has no effect"},
	})
}

func TestJSONIsTypedAsCSVIs(t *testing.T) {
	const settledLater = `{"d": "03/04/2026"}` + "\n" + `{"d": "25/12/2026"}`
	checkLoads(t, []loadCase{
		{about: "a later row settles the order of dates", text: settledLater, types: "DATE", rows: []string{"2026-04-03", "2026-12-25"}},
		{about: "also for a table", columns: "d DATE NOT NULL", text: settledLater, rows: []string{"2026-04-03", "2026-12-25"}},
		{about: "or another column does", columns: "d DATE, e DATE[]", text: `{"d": "03/04/2026", "e": ["12/25/2026"]}`, rows: []string{`2026-03-04|["2026-12-25"]`}},
		{about: "nothing does", columns: "d DATE", text: `{"d": "03/04/2026"}`, refusal: "line 1, column d.*‹date_order›"},
		{about: "nothing does, for a new column", text: `{"d": "03/04/2026"}`, types: "VARCHAR", rows: []string{"03/04/2026"}, notices: "column d .*‹date_order›"},
		{about: "two orders", columns: "d DATE", text: settledLater + "\n" + `{"d": "12/25/2026"}`, refusal: "^column d has the day first on line 2 .* line 3"},
		{about: "a word among numbers", text: "[\n{\"p\": 1.5},\n\n {\"p\": \"n/a\"}]", rows: []string{"1.5", "n/a"}, notices: `column p has numbers.*line 4 has "n/a"`},
		{about: "a word deep down", text: `{"a": [{"p": 1}, {"p": "?"}]}`, rows: []string{`[{"p":"1"},{"p":"?"}]`}, notices: `column a\[\]\.p has numbers`},
		{about: "numbers in and out of quotes", text: `{"p": 1.5} {"p": "NaN"} {"p": "0E-10"}`, types: "DOUBLE", rows: []string{"1.5", "nan", "0"}},
		{about: "numbers only in quotes", text: `{"id": "12"}`, types: "VARCHAR", rows: []string{"12"}, notices: "column id .* quotes.*‹type›"},
		{about: "objects and numbers", text: `{"a": 1} {"a": {}}`, types: "JSON", rows: []string{"1", "{}"}, notices: "column a is taken as JSON"},
	})
}

func TestTheShapesOfJSON(t *testing.T) {
	checkLoads(t, []loadCase{
		{about: "keys in order of their coming", text: `{"b": 1} {"a": true, "B": 2}`, names: "b|a", types: "BIGINT, BOOLEAN", rows: []string{"1|∅", "2|true"}},
		{about: "rows in an array", text: "[\n{\"a\": 1},\n{\"a\": 2.5}\n]", types: "DOUBLE", rows: []string{"1", "2.5"}},
		{
			about: "nested", text: `{"a": {"x": [1]}} {"a": {"y": "2026-01-02"}}`,
			types: `STRUCT("x" BIGINT[], "y" DATE)`, rows: []string{`{"x":[1]}`, `{"y":"2026-01-02"}`},
		},
		{about: "only NULLs", text: `{"a": null, "b": []}`, types: "VARCHAR, VARCHAR[]", rows: []string{"∅|[]"}},
		{about: "objects that can be no struct", text: `{"a": {}, "b": {"": 1}}`, types: "JSON, JSON", rows: []string{`{}|{"": 1}`}},
		{about: "booleans in quotes", text: `{"a": "true"}`, types: "VARCHAR", rows: []string{"true"}},
		{about: "an integer past 64 bits", text: `{"a": 12345678901234567890}`, types: "DECIMAL(38,0)", rows: []string{"12345678901234567890"}},
		{about: "a row that is no object", text: "{\"a\": 1}\n7", refusal: "^line 2, expected an object, but found a number$"},
		{about: "too deep", text: strings.Repeat(`{"a":`, 70) + "1" + strings.Repeat("}", 70), refusal: "^line 1, it is nested deeper than the limit of 64$"},
	})
}

func TestJSONErrorsNameTheLine(t *testing.T) {
	many := strings.Repeat(`{"a": 1}`+"\r\n", 100_000)
	checkLoads(t, []loadCase{
		{about: "a bad value", columns: "a INT", text: many + `{"a": 1.5}`, refusal: "^line 100001, column a"},
		{about: "a broken row", text: many + "\n{\"a\":\n}", refusal: "^line 100002, .*not valid JSON.* line 100003 shows"},
		{about: "an array that never ends", text: "[{\"a\": 1},\n", refusal: "not valid JSON"},
		{about: "a stray bracket", text: "{\"a\": 1}\n]", refusal: "^line 2, .*not valid JSON"},
		{about: "a long line", text: "{}\n" + `{"a": "` + strings.Repeat("x", MaxLine+2*readBuffer) + `"}`, refusal: "^line 2, .*16 MiB"},
	})
}
