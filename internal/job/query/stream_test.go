package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// everyType has a value of each type that varies with i.
var everyType = map[string]string{
	"BOOLEAN":                       "i % 2 = 0",
	"TINYINT":                       "i % 100",
	"UBIGINT":                       "18446744073709551615 - i",
	"FLOAT":                         "if(i % 5 = 0, 'nan', i / 3)",
	"DOUBLE":                        "if(i % 5 = 0, '-inf', i / 3)",
	"DECIMAL(4,1)":                  "i % 100",
	"DECIMAL(38,10)":                "i || '123456789012345678901234.0123456789'",
	"DATE":                          "DATE '1500-01-01' + i",
	"TIME":                          "'01:02:03.' || i",
	"TIME_NS":                       "'01:02:03.12345' || i",
	"TIMETZ":                        "'01:02:03.' || i || '+00'",
	"TIMESTAMP_S":                   "make_timestamp(i * 1000000::BIGINT)",
	"TIMESTAMP_MS":                  "make_timestamp(i * 1000::BIGINT)",
	"TIMESTAMP_NS":                  "'2024-01-01 00:00:00.12345' || i",
	"TIMESTAMPTZ":                   "'2024-01-01 00:00:00.' || i || '+05:30'",
	"INTERVAL":                      "to_months(i) + to_days(i) + to_milliseconds(i)",
	"VARCHAR":                       "repeat('é', i % 40)",
	"BLOB":                          `repeat('\x00\xff', i % 20)`,
	"JSON":                          `'{"a":  [' || i || ']}'`,
	"UUID":                          "md5(i::VARCHAR)",
	"GEOMETRY":                      "'POINT(1 ' || i || ')'",
	"VARCHAR[][]":                   "[[repeat('x', i % 30), NULL], NULL, []]",
	"MAP(VARCHAR, DECIMAL(20,2)[])": "MAP {'k' || i: [i, NULL]}",
	"STRUCT(j JSON, u UUID[], s STRUCT(d DATE))": "{j: i, u: [md5(i::VARCHAR)], s: {d: if(i % 2 = 0, DATE '2024-02-29', NULL)}}",
}

// A LIMIT makes a table a stream. Without one, DuckDB scans the copies itself.
func TestAStreamHasTheTypesAndValuesOfTheFiles(t *testing.T) {
	var declared, values []string
	for kind, value := range everyType {
		declared = append(declared, fmt.Sprintf("%q %s", kind, kind))
		values = append(values, fmt.Sprintf("if(i %% 7 = 3, NULL, (%s)::%s) AS %q", value, kind, kind))
	}
	rows := "SELECT " + strings.Join(values, ", ") + " FROM (SELECT range::INT AS i FROM range(2500))"
	file := rig.NewDuck(t).Save(filepath.Join(t.TempDir(), "a.parquet"), rows)

	lake := testlake.New(t)
	lake.Apply(create("t", strings.Join(declared, ", ")), fmt.Sprintf(`{"append": {"table": "t", "files": [{"path": %q}]}}`, file))
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	for _, statement := range []string{"SELECT DISTINCT typeof(COLUMNS(*)) FROM (%s)", "FROM (%s)"} {
		want, err := ask(t, roots, fmt.Sprintf(statement, "FROM t"), "")
		rig.Check(t, err)
		got, err := ask(t, roots, fmt.Sprintf(statement, "FROM t LIMIT 9999"), "")
		rig.Check(t, err)
		if got != want {
			t.Errorf("%s:\n got %.2000s\nwant %.2000s", statement, got, want)
		}
	}
}

func TestALostFileFailsOnlyTheQueriesThatReachIt(t *testing.T) {
	lake := twoFiles(t)
	lost := rig.NewDuck(t).Save(filepath.Join(lake.Root, "lost.parquet"), "SELECT 'di' AS name, 20 AS id")
	lake.Apply(`{"append": {"table": "t", "files": [{"object": "lost.parquet"}]}}`)
	rig.Check(t, os.Remove(lost))
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	expectAnswer(t, roots, "SELECT count(*) AS n FROM t", "", "n 5")
	expectAnswer(t, roots, "SELECT id FROM t LIMIT 3", "", "id 1 2 10")
	expectAnswer(t, roots, "SELECT id FROM t LIMIT 4", "", "id 1 2 10 12")

	_, want := ask(t, roots, "FROM t", "")
	_, got := ask(t, roots, "FROM t LIMIT 5", "")
	if got == nil || want == nil || got.Error() != want.Error() {
		t.Errorf("a stream gave %v, and a whole copy %v", got, want)
	}
}

func TestALimitGoesOnPastTheFilesThatAreListedFirst(t *testing.T) {
	const files = 70
	lake := testlake.New(t)
	lake.Apply(create("t", "id INT"))
	var appends []string
	all := "id"
	for id := range files {
		appends = append(appends, rig.AppendText("t", fmt.Sprintf("id\n%d\n", id)))
		all += fmt.Sprint(" ", id)
	}
	before := fmt.Sprint(lake.Apply(appends...))
	lake.Apply(`{"delete": {"table": "t", "where": "id IN (1, 63)"}}`)
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	expectAnswer(t, roots, "FROM t LIMIT 99", before, all)
	expectAnswer(t, roots, "FROM t LIMIT 3", "", "id 0 2 3")
	expectAnswer(t, roots, "FROM t WHERE id > 61 LIMIT 5", "", "id 62 64 65 66 67")
}
