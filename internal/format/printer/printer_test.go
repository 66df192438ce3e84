package printer

import (
	"bufio"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// printRows takes "NULL" for NULL.
func printRows(t *testing.T, format string, header []string, rows [][]string) string {
	t.Helper()
	var text strings.Builder
	out := bufio.NewWriter(&text)
	p := New(format, out)
	if p.WantsJSON != strings.HasPrefix(format, "json") {
		t.Errorf("%s asks for values as JSON: %t", format, p.WantsJSON)
	}

	rig.Check(t, p.Header(header))
	for _, row := range rows {
		values := make([]*string, len(row))
		for i := range row {
			if row[i] != "NULL" {
				values[i] = &row[i]
			}
		}
		rig.Check(t, p.Row(values))
	}
	rig.Check(t, p.Finish())
	rig.Check(t, out.Flush())
	return text.String()
}

func TestPrinting(t *testing.T) {
	for _, c := range []struct {
		name, format string
		header       []string
		rows         [][]string
		want         string
	}{
		{
			name: "a table is aligned", format: "table",
			header: []string{"id", "name"}, rows: [][]string{{"1000", "ann"}, {"NULL", ""}},
			want: "id    name\n1000  ann\nNULL  \n",
		},
		{
			name: "a table spells out control characters", format: "table",
			header: []string{"a\tb"}, rows: [][]string{{"x\n\x1b[0m"}},
			want: `a\tb` + "\n" + `x\n\x1b[0m` + "\n",
		},
		{
			name: "CSV tells empty text from NULL", format: "csv",
			header: []string{"a", "b"}, rows: [][]string{{"", "NULL"}},
			want: "a,b\n\"\",\n",
		},
		{
			name: "CSV quotes only what needs it", format: "csv",
			header: []string{"a,b"}, rows: [][]string{{`say "hi"`}, {" padded"}, {"two\nlines"}, {"two words"}},
			want: "\"a,b\"\n\"say \"\"hi\"\"\"\n\" padded\"\n\"two\nlines\"\ntwo words\n",
		},
		{name: "CSV without rows has its header", format: "csv", header: []string{"a"}, want: "a\n"},
		{
			name: "JSON is one array", format: "json",
			header: []string{"id", `"q"`}, rows: [][]string{{"1", `"x"`}, {"2", "NULL"}},
			want: `[{"id":1,"\"q\"":"x"},` + "\n" + `{"id":2,"\"q\"":null}]` + "\n",
		},
		{name: "JSON without rows", format: "json", header: []string{"id"}, want: "[]\n"},
		{
			name: "JSON lines", format: "jsonl",
			header: []string{"id"}, rows: [][]string{{"1"}, {"[2]"}},
			want: `{"id":1}` + "\n" + `{"id":[2]}` + "\n",
		},
		{name: "JSON lines without rows", format: "jsonl", header: []string{"id"}, want: ""},
		{
			name: "a repeated key is numbered", format: "jsonl",
			header: []string{"a", "a_1", "a"}, rows: [][]string{{"1", "2", "3"}},
			want: `{"a":1,"a_1":2,"a_2":3}` + "\n",
		},
	} {
		if got := printRows(t, c.format, c.header, c.rows); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALongTableIsAlignedInStretches(t *testing.T) {
	rows := slices.Repeat([][]string{{"1", "x"}}, alignedRows)
	rows = append(rows, []string{"much wider", "x"})

	got := printRows(t, "table", []string{"a", "b"}, rows)
	if want := "1  x\nmuch wider  x\n"; !strings.HasSuffix(got, want) {
		t.Errorf("it ends with %q, want %q", got[len(got)-len(want):], want)
	}
}
