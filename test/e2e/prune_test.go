package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestStatsSpareADeleteTheFilesThatCannotMatch(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	duck := rig.NewDuck(t)
	m.Run("init", bucket.URL("lake"))
	for i := range 4 {
		rows := fmt.Sprintf("SELECT range AS id, hash(range) AS h FROM range(%d, %d)", i*400_000, (i+1)*400_000)
		m.Run("append", bucket.URL("lake"), "t", "--create", duck.Save(m.Path("a.parquet"), rows, "ROW_GROUP_SIZE 20480"))
	}

	bucket.Take()
	m.Run("delete", bucket.URL("lake"), "t", "--where", "id = 500000")
	_, read := rig.Count(bucket.Take(), "^GET lake/data/")
	if read > must(os.Stat(m.Path("a.parquet"))).Size()/5 {
		t.Errorf("it read %d bytes, which is far more than one row group", read)
	}
}

func TestPruneKeepsEveryMatchAndDropsWhatStatsExclude(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	w := newLake(m, "lake", "")
	long := strings.Repeat("x", 600)

	cases := []struct {
		kind string
		// Each file's values, and for each path the numbers of the files that it must hold.
		files []string
		paths map[string]string
	}{
		{
			kind:  "DOUBLE",
			files: []string{"1, 2", "5, 'nan'", "'-0.0'", "NULL"},
			paths: map[string]string{"nan": "1", "3..": "1", "0": "1,2", "..-1": "1", "1.5": "0,1"},
		},
		{
			kind:  "UBIGINT",
			files: []string{"1, 2", "9223372036854775807, 9223372036854775808", "18446744073709551615"},
			paths: map[string]string{"9223372036854775808..": "1,2", "-5..1": "0", "3": ""},
		},
		{
			kind:  "UINTEGER",
			files: []string{"1, 4294967295", "7"},
			paths: map[string]string{"3000000000": "0"},
		},
		{
			kind:  "DECIMAL(20,2)",
			files: []string{"-1.28, -0.01", "0, 1.28", "2.56"},
			paths: map[string]string{"-0.5": "0", "1.275..1.285": "1", "1.281..2.559": "", "1.28..": "1,2"},
		},
		{
			kind:  "TIMESTAMPTZ",
			files: []string{"'2026-01-01 23:30:00+00'", "'2026-01-02 00:30:00+00'"},
			paths: map[string]string{"2026-01-02T05:00:00+05:30": "0", "2026-01-02..": "1"},
		},
		{
			kind:  "VARCHAR",
			files: []string{"'" + long + "b'", "'a..b'", "'é', '😀'", "''"},
			paths: map[string]string{"x..y": "0", "a%2E%2Eb": "1", "z..": "2", "b..c": ""},
		},
		{
			kind:  "DATE",
			files: []string{"'0001-01-01', '1969-12-31'", "'infinity'"},
			paths: map[string]string{"..1900-01-01": "0", "2026-01-01..": "1"},
		},
	}

	for i, c := range cases {
		for number, list := range c.files {
			rows := "(" + strings.ReplaceAll(list, ", ", "::"+c.kind+"), (") + "::" + c.kind + ")"
			file := duck.Save(m.Path("a.parquet"), fmt.Sprintf("SELECT %d AS file, v FROM (VALUES %s) AS r(v)", number, rows))
			w.Apply(appendFile(fmt.Sprint("t", i), file))
		}
	}

	mount := m.Mount("lake")
	for i, c := range cases {
		for path, want := range c.paths {
			got := duck.Text("SELECT DISTINCT file FROM %s ORDER BY 1", mount.Parquet("main", fmt.Sprint("t", i), "@prune/v", path))
			equal(t, c.kind+" "+path, strings.ReplaceAll(got, "\n", ","), want)
		}
	}
}
