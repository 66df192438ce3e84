package rows

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// result is an encoded line without its ending, or else the error.
func result(line []byte, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.TrimSuffix(string(line), "\n")
}

func TestEncodingARow(t *testing.T) {
	const (
		place = "a STRUCT(x INT, y TEXT)"
		byDay = "a MAP(DATE, INT)"
	)
	for _, c := range []struct{ columns, row, want string }{
		{"a INT, b TEXT", `{"B": "x", "\u0061": 1}`, `{"1":"x","0":1}`},
		{"a INT, b INT DEFAULT 7", `{}`, `{"0":null,"1":7}`},
		{"a INT DEFAULT 7", `{"a": null}`, `{"0":null}`},
		{"a INT, b INT, c INT", `{"a": " 7", "b": 1.0e2, "c": ""}`, `{"0":7,"1":100,"2":null}`},
		{"a TEXT, b TEXT, c TEXT", `{"a": 1.50, "b": true, "c": ""}`, `{"0":"1.50","1":"true","2":""}`},
		{"a DECIMAL(6,2), b DOUBLE", `{"a": 1.5, "b": "NaN"}`, `{"0":"1.50","1":"nan"}`},
		{"a JSON", `{"a": {"x": [1.0]}}`, `{"0":"{\"x\": [1.0]}"}`},
		{"a INT[][]", `{"a": [[1, null], []]}`, `{"0":[[1,null],[]]}`},
		{place, `{"a": {"Y": "z"}}`, `{"0":{"y":"z"}}`},
		{byDay, `{"a": {"2026/1/2": 3}}`, `{"0":{"2026-01-02":3}}`},

		{"a INT", `{"a": 1.5}`, `column a: "1.5" does not fit INTEGER: it would be rounded`},
		{"a TINYINT", `{"a": 128}`, `column a: "128" does not fit TINYINT: it is out of range`},
		{"a DOUBLE", `{"a": 9007199254740993}`, `column a: "9007199254740993" does not fit DOUBLE: it would be rounded`},
		{"a INT NOT NULL", `{"a": null}`, "column a: it is NOT NULL, but has no value here"},
		{"a INT NOT NULL", `{}`, "column a: it is NOT NULL, but has no value here"},
		{"a INT", `{"a": 1, "A": 2}`, "column a: the row has it twice"},
		{"a INT", `{"b": 1}`, "column b: the table has no such column (it has a); remove it, or pass ‹add_columns›"},
		{"a INT", `{"a": [1]}`, "column a: an array does not fit INTEGER"},
		{"a INT[]", `{"a": 1}`, "column a: a number does not fit INTEGER[]"},
		{"a INT[]", `{"a": {}}`, "column a: expected an array, but found an object"},
		{place, `{"a": {"x": 0.5}}`, `column a: field x: "0.5" does not fit INTEGER: it would be rounded`},
		{place, `{"a": {"x": 1, "X": 2}}`, "column a: field x: the object has it twice"},
		{byDay, `{"a": {"2026/1/2": 3, "2026-01-02": 4}}`, `column a: the map has the key "2026-01-02" twice`},

		{"a INT", `[1]`, "expected an object, but found an array"},
		{"a INT", `{"a": 1} {}`, "there is more after the JSON object"},
		{"a INT", ``, "it is not valid JSON: it ends early"},
		{"a INT", `{"a": 1`, "it is not valid JSON: unexpected EOF"},
		{"a TEXT", "{\"a\": \"\xff\"}", "it is not valid JSON: invalid UTF-8"},
	} {
		got := result(NewEncoder(tableOf(t, c.columns), Options{}).Encode([]byte(c.row)))
		if got != c.want {
			t.Errorf("%s, for (%s):\n got %s\nwant %s", c.row, c.columns, got, c.want)
		}
	}
}

func TestPythonsNaNGetsAdvice(t *testing.T) {
	for _, row := range []string{`{"a": NaN}`, `{"a": -Infinity}`} {
		_, err := NewEncoder(tableOf(t, "a DOUBLE"), Options{}).Encode([]byte(row))
		checkRefusal(t, err, `write "NaN", in quotes`)
	}
}

func TestARefusedRowLeavesNoTrace(t *testing.T) {
	encoder := NewEncoder(tableOf(t, "a INT, b INT"), Options{})
	_, err := encoder.Encode([]byte(`{"a": 1, "b": 0.5}`))
	checkRefusal(t, err, "^column b")

	if got, want := result(encoder.Encode([]byte(`{"b": 2}`))), `{"1":2,"0":null}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if rows := encoder.Tally().Rows; rows != 1 {
		t.Errorf("it counts %d rows", rows)
	}
}

func TestConstantsComeBeforeDefaults(t *testing.T) {
	table := tableOf(t, "a INT DEFAULT 1, b INT DEFAULT 2, c INT DEFAULT 3")
	encoder := NewEncoder(table, Options{})
	encoder.Constants = map[int64]*string{table.Columns[0].Id: new("7"), table.Columns[1].Id: nil}

	if got, want := result(encoder.Encode([]byte(`{}`))), `{"0":7,"1":null,"2":3}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPatchSaysWhatEachRowCameWith(t *testing.T) {
	// The ids are 1 for id, 2 for n, 3 for s, 4 for s.x and 5 for s.y.
	encoder := NewEncoder(tableOf(t, "id INT, n INT NOT NULL, s STRUCT(x INT, y INT)"), Options{})
	encoder.AsPatch()
	for row, want := range map[string]string{
		`{"id": 1}`:                   `{"0":1,"3":[1]}`,
		`{"id": 2, "s": {"y": null}}`: `{"0":2,"2":{"y":null},"3":[5,1,3]}`,
	} {
		if got := result(encoder.Encode([]byte(row))); got != want {
			t.Errorf("%s: got %s, want %s", row, got, want)
		}
	}

	given := encoder.Given()
	bySome := slices.Sorted(maps.Keys(given.BySome))
	byAll := slices.Sorted(maps.Keys(given.ByAll))
	if !slices.Equal(bySome, []int64{1, 3, 5}) || !slices.Equal(byAll, []int64{1}) || given.IsUniform() {
		t.Errorf("got %+v", given)
	}
}

func TestTheQueryForEncodedRows(t *testing.T) {
	table := tableOf(t, `id INT, "it's" DECIMAL(6,2), s STRUCT(ok BOOLEAN, days DATE[]), m MAP(INT, INT)`)
	got := SelectSQL(table.Columns, "/tmp/rows", Tally{longest: 24})

	const want = `SELECT CAST("0" AS INTEGER) AS "id", CAST("1" AS DECIMAL(6,2)) AS "it's", ` +
		`CAST("2" AS STRUCT("ok" BOOLEAN, "days" DATE[])) AS "s", CAST("3" AS MAP(INTEGER, INTEGER)) AS "m" ` +
		`FROM read_json('/tmp/rows', format = 'newline_delimited', records = true, hive_partitioning = false, ` +
		`columns = {'0': 'INTEGER', '1': 'VARCHAR', '2': 'STRUCT("ok" BOOLEAN, "days" VARCHAR[])', '3': 'MAP(VARCHAR, INTEGER)'}, ` +
		`maximum_object_size = 1048600)`
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
