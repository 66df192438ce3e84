package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func create(table, columns string) string {
	return fmt.Sprintf(`{"create": {"table": %q, "columns": %q}}`, table, columns)
}

func view(name, statement string) string {
	return fmt.Sprintf(`{"view": {"name": %q, "query": %q}}`, name, statement)
}

// summary is the inputs' tables, then their views, then their snapshot.
func summary(inputs *query.Inputs) string {
	var words []string
	for _, table := range inputs.Tables {
		words = append(words, table.Name.String())
	}
	for _, view := range inputs.Views {
		words = append(words, "view:"+view.Name.String())
	}
	return strings.Join(append(words, "@"+inputs.Snapshot), " ")
}

func TestWhatNamesStandFor(t *testing.T) {
	a := testlake.New(t)
	a.Apply(create("t", "id INT"), create("Sales.Orders", "id INT"))
	a.Apply(view("low", "FROM t"), view("high", "FROM low, sales.orders"), create("gone", "id INT"), view("broken", "FROM gone"))
	a.Apply(`{"drop": {"table": "gone"}}`)
	b := testlake.New(t)
	b.Apply(create("t", "id INT"), create("a.t", "id INT"))

	single := testlake.Open(t, snapshots.Options{}, a.Root)
	named := testlake.Open(t, snapshots.Options{}, "a="+a.Root)
	apart := testlake.Open(t, snapshots.Options{}, "a="+a.Root, "b="+b.Root, "temp="+testlake.New(t).Root)
	union := testlake.Open(t, snapshots.Options{Union: true}, "a="+a.Root, "b="+b.Root)

	for _, c := range []struct {
		name         string
		roots        *snapshots.Roots
		paths, label string
		// want is the summary or, with a kind, a part of the error.
		want string
		kind fault.Kind
	}{
		{name: "a bare name is in main", roots: single, paths: "t", want: "main.t @3"},
		{name: "a table is listed once, as it is spelled", roots: single, paths: "sales.orders SALES.ORDERS", want: "Sales.Orders @3"},
		{name: "no table, no snapshot", roots: single, want: "@"},
		{name: "a view follows what it reads", roots: single, paths: "high low", want: "main.t Sales.Orders view:main.low view:main.high @3"},
		{name: "an old snapshot", roots: single, paths: "broken", label: "2", want: "main.gone view:main.broken @2"},
		{name: "a view whose table is gone", roots: single, paths: "broken", want: "view main.broken: there is no table", kind: fault.NotFound},
		{name: "a name that is too new", roots: single, paths: "low", label: "1", want: "main.low at snapshot 1", kind: fault.NotFound},
		{name: "three parts need a named root", roots: single, paths: "a.main.t", want: "there is no table a.main.t", kind: fault.NotFound},

		{name: "a named root", roots: named, paths: "A.main.t", want: "a.main.t @a-3"},
		{name: "its name is needed", roots: named, paths: "t", want: "write a.schema.table", kind: fault.NotFound},

		{name: "only the roots that are read count", roots: apart, paths: "b.t", want: "b.main.t @b-1"},
		{name: "a view reads its own root", roots: apart, paths: "b.t a.low", want: "b.main.t a.main.t view:a.main.low @a-3,b-1"},
		{name: "a root is needed", roots: apart, paths: "t", want: "or pass ‹union›", kind: fault.NotFound},
		{name: "an unknown root", roots: apart, paths: "c.main.t", want: "no root is named c", kind: fault.NotFound},
		{name: "a root with DuckDB's name", roots: apart, paths: "temp.main.t", want: "keeps the name temp", kind: fault.Usage},
		{name: "a label that lacks a root", roots: apart, paths: "b.t", label: "a-1", want: "has no number for the root", kind: fault.Usage},

		{name: "a union", roots: union, paths: "t", want: "main.t @a-3,b-1"},
		{name: "in which two parts start with a schema", roots: union, paths: "a.t", want: "a.t @a-3,b-1"},
		{name: "and three with a root", roots: union, paths: "a.main.t", want: "a.main.t @a-3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var paths [][]string
			for path := range strings.FieldsSeq(c.paths) {
				paths = append(paths, strings.Split(path, "."))
			}

			inputs, err := query.Resolve(t.Context(), c.roots, paths, c.label)
			if c.kind != fault.Failed {
				expectRefusal(t, err, c.kind, c.want)
				return
			}
			rig.Check(t, err)
			if got := summary(inputs); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func expectRefusal(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || !kind.Is(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, of kind %v; want %q, of kind %v", err, fault.KindOf(err), text, kind)
	}
}

func TestAViewMayReadOnlyItsInputs(t *testing.T) {
	db := engine.New(engine.Options{Dirs: []string{t.TempDir()}, Memory: 256 << 20})
	defer db.Close()

	rig.Check(t, db.With(t.Context(), func(s *engine.Session) error {
		rig.Check(t, s.Exec("CREATE TABLE t (id INT); CREATE TABLE u (id INT); CREATE SCHEMA other; CREATE TABLE other.t (id INT)"))
		for statement, allowed := range map[string]bool{
			"FROM T":             true,
			"FROM MAIN.t":        true,
			"FROM u":             false,
			"FROM t, other.t":    false,
			"FROM memory.main.t": false,
		} {
			v := query.View{
				Name: query.Name{Database: engine.DefaultDatabase, Table: names.Table{Schema: "main", Name: "v"}},
				View: &records.View{Query: statement, Inputs: []*records.ViewInput{{Schema: "main", Name: "t"}}},
			}
			err := v.Declare(s)
			if allowed {
				rig.Check(t, err)
				continue
			}
			expectRefusal(t, err, fault.Invalid, "which is not among its tables")
		}
		return nil
	}))
}
