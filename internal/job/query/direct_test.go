package query_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

const memory = 256 << 20

// ask returns the header and the rows, with commas between values and spaces between rows.
func ask(t *testing.T, roots *snapshots.Roots, statement, label string) (string, error) {
	var lines []string
	err := query.Direct(t.Context(), roots, statement, label, memory, query.Printed(printer.Printer{
		Finish: func() error { return nil },
		Header: func(header []string) error {
			lines = append(lines, strings.Join(header, ","))
			return nil
		},
		Row: func(values []*string) error {
			var row []string
			for _, value := range values {
				if value == nil {
					value = new("NULL")
				}
				row = append(row, *value)
			}
			lines = append(lines, strings.Join(row, ","))
			return nil
		},
	}))
	return strings.Join(lines, " "), err
}

func expectAnswer(t *testing.T, roots *snapshots.Roots, statement, label, want string) {
	t.Helper()
	got, err := ask(t, roots, statement, label)
	if err != nil || got != want {
		t.Errorf("%s: got %q and %v, want %q", statement, got, err, want)
	}
}

// twoFiles makes the table t, with a file for each of the snapshots 1 and 2.
func twoFiles(t *testing.T) *testlake.Lake {
	lake := testlake.New(t)
	lake.Apply(create("t", "name VARCHAR, id INT"), rig.AppendText("t", "name,id\nann,1\nbo,2\n"))
	lake.Apply(rig.AppendText("t", "name,id\n,10\ncy,12\n"))
	return lake
}

func TestAnswers(t *testing.T) {
	lake := twoFiles(t)
	lake.Apply(create("empty", "id INT"), view("big", "SELECT id FROM t WHERE id > 9"))
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	for _, c := range []struct{ statement, label, want string }{
		{statement: "FROM t", want: "name,id ann,1 bo,2 NULL,10 cy,12"},
		{statement: "FROM t;", label: "1", want: "name,id ann,1 bo,2"},
		{statement: "SELECT count(*) AS n FROM t", want: "n 4"},
		{statement: "SELECT name FROM T WHERE id = 12", want: "name cy"},
		{statement: "SELECT id FROM t WHERE name IS NULL", want: "id 10"},
		{statement: "SELECT id FROM t WHERE id = 5", want: "id"},
		{statement: "SELECT id FROM t WHERE false", want: "id"},
		{statement: "SELECT a.name, b.id FROM t a, t b WHERE a.id = 1 AND b.id = 12", want: "name,id ann,12"},
		{statement: "WITH empty AS (FROM big) SELECT sum(id) AS n FROM empty", want: "n 22"},
		{statement: "SELECT count(*) AS n FROM empty", want: "n 0"},
		{statement: "SELECT 1 AS one", want: "one 1"},
	} {
		expectAnswer(t, roots, c.statement, c.label, c.want)
	}
}

func TestAUnionIsFilteredByEachRootsOwnColumnIDs(t *testing.T) {
	a := twoFiles(t)
	b := testlake.New(t)
	b.Apply(create("t", "gone INT, name VARCHAR, id INT"), `{"alter": {"table": "t", "drop_column": {"name": "gone"}}}`)
	b.Apply(rig.AppendText("t", "name,id\ndi,12\n"))
	roots := testlake.Open(t, snapshots.Options{Union: true}, "a="+a.Root, "b="+b.Root)

	expectAnswer(t, roots, "SELECT name FROM t WHERE id = 12", "", "name cy di")
	expectAnswer(t, roots, "SELECT name FROM b.main.t", "", "name di")
}

func TestAFileThatCannotMatchIsNotRead(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(create("t", "id INT"), rig.AppendText("t", "id\n1\n"))
	lost := rig.NewDuck(t).Save(filepath.Join(lake.Root, "lost.parquet"), "SELECT 10 AS id")
	lake.Apply(`{"append": {"table": "t", "files": [{"object": "lost.parquet"}]}}`)
	rig.Check(t, os.Remove(lost))
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	expectAnswer(t, roots, "FROM t WHERE id < 5", "", "id 1")
	if got, err := ask(t, roots, "FROM t", ""); err == nil || got != "" || !strings.HasPrefix(err.Error(), "table main.t: ") {
		t.Errorf("a query that needs the lost file gave %q and %v", got, err)
	}
}

func TestRefusalsComeBeforeAnyOutput(t *testing.T) {
	lake := twoFiles(t)
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)
	ours := rig.NewDuck(t).Save(filepath.Join(t.TempDir(), "a.parquet"), "SELECT 1")

	for statement, want := range map[string]string{
		"DELETE FROM t":             "SELECT",
		"FROM t; FROM t":            "one",
		"SELECT nope FROM t":        "nope",
		"FROM missing":              "there is no table or view main.missing",
		"FROM " + rig.Parquet(ours): "read_parquet",
	} {
		got, err := ask(t, roots, statement, "")
		if err == nil || got != "" || fault.Failed.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want a refusal with %q", statement, got, err, want)
		}
	}
}

func TestAnOutputThatFailsEndsTheQuery(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{}, twoFiles(t).Root)
	closed := errors.New("the pipe is closed")

	var rows []string
	err := query.Direct(t.Context(), roots, "SELECT name FROM t", "", memory, query.Printed(printer.Printer{
		WantsJSON: true,
		Header:    func([]string) error { return nil },
		Row: func(values []*string) error {
			rows = append(rows, *values[0])
			return closed
		},
	}))
	if !errors.Is(err, closed) || len(rows) != 1 || rows[0] != `"ann"` {
		t.Errorf("got %v, after the rows %q", err, rows)
	}
}
