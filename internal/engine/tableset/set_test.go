package tableset

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
)

func named(database, schema, name string) Name {
	return Name{Database: database, Table: names.Table{Schema: schema, Name: name}}
}

func standIn(name Name) Table {
	return Table{Name: name, Columns: assert.Must(ddl.ParseColumns("a INT, b INT, c INT"))}
}

func plan(t *testing.T, set *Set, statement string) error {
	planner := engine.New(engine.Options{Dirs: []string{t.TempDir()}, WithoutOptimizers: engine.MisleadingOptimizers})
	defer planner.Close()
	return planner.With(t.Context(), func(s *engine.Session) error { return set.Plan(s, statement) })
}

func columnsNeeded(set *Set, table Name) string {
	needs := set.Needs(table)
	if needs == nil {
		return "none"
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(needs.Columns)))
}

func TestAPlanSaysWhatEachTableMustBring(t *testing.T) {
	left, right := named(engine.DefaultDatabase, "main", "Left_"), named(engine.DefaultDatabase, "other", "right_")
	for _, c := range []struct{ statement, left, right string }{
		{"SELECT a FROM left_ WHERE c > 1", "[0 2]", "none"},
		{"SELECT a FROM left_ WHERE a IN (SELECT b FROM other.right_)", "[0]", "[1]"},
		{"SELECT a FROM left_ UNION ALL SELECT b FROM LEFT_", "[0 1]", "none"},
		{"FROM left_ WHERE false", "none", "none"},
	} {
		set := &Set{Tables: []Table{standIn(left), standIn(right)}}
		assert.NoError(t, plan(t, set, c.statement))
		assert.Equal(t, c.statement, columnsNeeded(set, left)+" "+columnsNeeded(set, right), c.left+" "+c.right)
	}

	assert.Fails(t, plan(t, &Set{Tables: []Table{standIn(left)}}, "SELECT d FROM left_"), `"d" not found`)
}

func TestAViewReadsTheTablesOfItsOwnVersion(t *testing.T) {
	now, then := named(engine.DefaultDatabase, "main", "t"), named("past", "main", "t")
	view := &records.View{Query: "SELECT b FROM t", Inputs: []*records.ViewInput{{Schema: "main", Name: "t"}}}
	set := &Set{Tables: []Table{standIn(now), standIn(then)}, Views: []View{{Name: named("past", "reports", "v"), View: view}}}

	assert.NoError(t, plan(t, set, "FROM past.reports.v"))
	assert.Equal(t, "what is read now, and then", columnsNeeded(set, now)+" "+columnsNeeded(set, then), "none [1]")

	view.Query = "FROM secret"
	assert.Fails(t, plan(t, set, "FROM past.reports.v"), "not among its tables")
}

func TestABareNameIsInTheViewsSchemaOrElseInMain(t *testing.T) {
	inputs := []*records.ViewInput{{Schema: "other", Name: "t"}, {Schema: "main", Name: "t"}, {Schema: "own", Name: "t"}}
	for _, c := range []struct{ viewSchema, path, want string }{
		{"own", "T", "own"},
		{"elsewhere", "t", "main"},
		{"own", "other.t", "other"},
		{"own", "absent.t", ""},
		{"own", "root.own.t", ""},
	} {
		view := View{Name: named(engine.DefaultDatabase, c.viewSchema, "v"), View: &records.View{Inputs: inputs}}
		assert.Equal(t, c.path+" in "+c.viewSchema, view.inputAt(strings.Split(c.path, ".")).GetSchema(), c.want)
	}
}
