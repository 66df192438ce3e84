package query_test

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func TestTheCatalogCanBeAsked(t *testing.T) {
	lake := twoFiles(t)
	lake.Apply(create(`sales."odd name"`, "id INT NOT NULL DEFAULT 7"), view("big", "SELECT id FROM t WHERE id > 9"))
	lake.Apply(`{"comment": {"table": "t", "text": "it's people"}}`, `{"comment": {"table": "big", "text": "some"}}`)
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)

	for _, c := range []struct{ statement, label, want string }{
		{statement: "SHOW TABLES", want: `name big t sales."odd name"`},
		{statement: "show tables;", label: "1", want: "name t"},
		{statement: "SHOW TABLES", label: "0", want: "name"},
		{statement: "SHOW TABLES FROM SALES", want: `name sales."odd name"`},
		{statement: "SELECT count(*) AS n FROM (SHOW TABLES), t", want: "n 12"},
		{statement: "SELECT schema, name, column_names FROM (SHOW ALL TABLES)", label: "2", want: "schema,name,column_names main,t,[name, id]"},
		{
			statement: "SELECT table_name AS n, table_type AS t, table_comment AS c FROM information_schema.tables ORDER BY 1",
			want:      "n,t,c big,VIEW,some odd name,BASE TABLE,NULL t,BASE TABLE,it's people",
		},
		{
			statement: "SELECT column_name AS c, data_type AS t, is_nullable AS n FROM INFORMATION_SCHEMA.columns WHERE table_schema = 'sales'",
			want:      "c,t,n id,INTEGER,NO",
		},
	} {
		expectAnswer(t, roots, c.statement, c.label, c.want)
	}

	for statement, want := range map[string]string{
		"FROM information_schema.tables, t": "cannot also read the table t",
		"SHOW TABLES FROM nowhere":          "no schema or root nowhere",
		"SHOW allowed_directories":          "SHOW takes TABLES",
	} {
		assert.Fails(t, assert.ErrOf(ask(t, roots, statement, "")), want)
	}
}

func TestShowTablesQuotesKeywords(t *testing.T) {
	lake := twoFiles(t)
	lake.Apply(create("Order", "id INT"), create("left", "id INT"), create("year", "id INT"))

	expectAnswer(t, testlake.Open(t, snapshots.Options{}, lake.Root), "SHOW TABLES", "", `name "left" "Order" t year`)
}

func TestTheCatalogOfRootsSideBySide(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{}, "a="+twoFiles(t).Root, "b="+twoFiles(t).Root)

	expectAnswer(t, roots, "SHOW TABLES", "", "name a.main.t b.main.t")
	expectAnswer(t, roots, "SHOW TABLES FROM b", "", "name b.main.t")
	expectAnswer(t, roots, "SELECT table_catalog AS root FROM information_schema.tables ORDER BY 1", "", "root a b")
	expectAnswer(t, roots, "SELECT count(*) AS n FROM a.t AT (VERSION => 1), b.main.t", "", "n 8")
}

func TestATableCanBeReadAtAnyVersion(t *testing.T) {
	lake := twoFiles(t)
	lake.Apply(view("total", "SELECT sum(id) AS n FROM t"))
	lake.Apply(`{"tag": {"name": "v1", "snapshot": 1}}`)
	lake.Apply(rig.AppendText("t", "name,id\ndi,100\n"))
	lake.Apply(`{"alter": {"table": "t", "rename_column": {"name": "name", "new_name": "who"}}}`)
	roots := testlake.Open(t, snapshots.Options{}, lake.Root)
	second := snapshots.FormatTime(assert.Must(assert.Must(roots.At(t.Context(), "2")).Time(t.Context())))

	for statement, want := range map[string]string{
		"FROM t AT (VERSION => 1)":                                                           "name,id ann,1 bo,2",
		"SELECT t.id FROM main.T AT (VERSION => 'v1') WHERE name = 'bo'":                     "id 2",
		"SELECT count(*) AS n FROM t AT (VERSION => 1 + 1) -- a comment":                     "n 4",
		"SELECT count(*) AS n FROM t AT (TIMESTAMP => '" + second + "')":                     "n 4",
		"SELECT count(*) AS n FROM t AT (TIMESTAMP => now() + INTERVAL 1 DAY)":               "n 5",
		"FROM t EXCEPT ALL FROM t AT (VERSION => 2)":                                         "who,id di,100",
		"SELECT a.n, b.n AS m FROM total a AT (VERSION => 3), total b":                       "n,m 25,125",
		"SELECT count(*) AS n FROM t a AT (VERSION => 1), t b AT (VERSION => 1)":             "n 4",
		"WITH t AS (FROM t AT (VERSION => 1)) SELECT max(id) + 0.10 AS n, 'é''' AS s FROM t": "n,s 2.10,é'",
	} {
		expectAnswer(t, roots, statement, "", want)
	}

	for statement, want := range map[string]string{
		"FROM t AT (VERSION => 99)":                     "t AT 99: there is no snapshot 99",
		"FROM t AT (VERSION => 0)":                      "no table or view main.t at snapshot 0",
		"FROM t AT (VERSION => NULL)":                   "needs a value",
		"FROM t AT (VERSION => getenv('HOME'))":         "getenv() is not allowed",
		"WITH w AS (SELECT 1) FROM w AT (VERSION => 1)": "is a WITH clause",
		`FROM t AT (VERSION => 1), "@1".main.total`:     "there is no table",
	} {
		assert.Fails(t, assert.ErrOf(ask(t, roots, statement, "")), want)
	}
}

func TestAViewInAnotherSchemaReadsItsOwnVersionOfATable(t *testing.T) {
	lake := twoFiles(t)
	then := lake.Apply(view("reports.total", "WITH r AS (FROM t) SELECT count(*) + (SELECT count(t.id) FROM main.t) FROM r"))
	lake.Apply(`{"delete": {"table": "t", "where": "true"}}`)

	const both = "SELECT *, (SELECT count(*) FROM t) AS now FROM reports.total AS total(n) AT (VERSION => %d)"
	expectAnswer(t, testlake.Open(t, snapshots.Options{}, lake.Root), fmt.Sprintf(both, then), "", "n,now 8,0")
	expectAnswer(t, testlake.Open(t, snapshots.Options{}, "a="+lake.Root), "SELECT #1 AS n FROM a.reports.total", "", "n 0")
}
