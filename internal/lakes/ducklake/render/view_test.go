package render_test

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/names"
)

func TestAViewOutsideMainNamesMainsTablesInFull(t *testing.T) {
	cases := []struct{ query, want string }{
		{`SELECT 'é t' AS t, t.id FROM t JOIN "T" u USING (id) -- t`, `SELECT 'é t' AS t, t.id FROM main.t JOIN main."T" u USING (id) -- t`},
		{"FROM both_have, main.t, s.both_have b, gone", "FROM both_have, main.t, s.both_have b, gone"},
		{"WITH t AS (FROM t) FROM t", "WITH t AS (FROM main.t) FROM t"},
		{"SELECT CASE (SELECT id FROM t) WHEN 1 THEN 2 WHEN 3 THEN 4 END", "SELECT CASE (SELECT id FROM main.t) WHEN 1 THEN 2 WHEN 3 THEN 4 END"},
		{"TABLE t", "TABLE t"}, // DuckDB does not say where this name lies
		{"FROM t PIVOT (count(*) FOR id IN (1))", "FROM main.t PIVOT (count(*) FOR id IN (1))"},
		{"FROM 't'", "FROM 't'"},
		{"SELECT\u00a0id FROM t", "SELECT\u00a0id FROM t"},
		{"FROM t WHERE", "FROM t WHERE"},
	}

	other := description.Schema{Name: "s", Members: []description.Member{{Table: descriptiontest.Table(t, "both_have", "id INT", "")}}}
	var want []string
	for i, c := range cases {
		view := &description.View{Name: names.Table{Schema: "s", Name: fmt.Sprint("v", i)}, Query: c.query}
		other.Members = append(other.Members, description.Member{View: view})
		want = append(want, c.want)
	}
	snapshot := descriptiontest.Snapshot(descriptiontest.Table(t, "t", "id INT", ""), descriptiontest.Table(t, "both_have", "id INT", ""))
	snapshot.Schemas = append(snapshot.Schemas, other)

	renderAndOpen(t, snapshot, render.Options{}).expect("SELECT sql FROM c.ducklake_view ORDER BY view_id", want...)
}
