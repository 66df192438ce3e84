package snapshots_test

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func spellings(names []catalog.Name) (all []string) {
	for _, name := range names {
		all = append(all, name.GetName())
	}
	return all
}

func TestAUnionJoinsNamesInTheFirstRootsSpelling(t *testing.T) {
	a := newLake(t, create("T", "id INT"), insert("t", "id", "1"), create("Sales.z", "id INT"))
	b := newLake(t, create("t", "id INT"), insert("t", "id", "2", "3"), create("sales.y", "id INT"), create("b", "id INT"))
	head := assert.Must(union(t, a, b).Head(ctx))

	assert.Equal(t, "the schemas", spellings(assert.Must(head.Schemas(ctx))), []string{"main", "Sales"})
	assert.Equal(t, "the names in main", spellings(assert.Must(head.Names(ctx, "main"))), []string{"b", "T"})
	assert.Equal(t, "the names in sales", spellings(assert.Must(head.Names(ctx, "SALES"))), []string{"y", "z"})
	assert.Equal(t, "a schema's spelling", assert.Must(head.Schema(ctx, "SALES")), "Sales")
	assert.FailsAs(t, assert.ErrOf(head.Schema(ctx, "none")), snapshots.ErrNotFound, "there is no schema none at snapshot a-3,b-4")
	assert.FailsAs(t, assert.ErrOf(head.Table(ctx, named("none"))), snapshots.ErrNotFound, "there is no table or view main.none")

	table := assert.Must(head.Table(ctx, named("t")))
	rows, files, _ := table.Totals()
	assert.Equal(t, "the table", fmt.Sprint(table.Name(), " ", len(table.Parts), rows, files), "main.T 2 3 2")
	assert.Equal(t, "the root of a table that only one has", assert.Must(head.Table(ctx, named("b"))).Parts[0].Root.Name, "b")
}

func TestRootsThatDisagree(t *testing.T) {
	a := newLake(t, create("typed", "id INT"), create("longer", "id INT"), create("mixed", "id INT"), create("fine", "id INT"))
	b := newLake(t, create("typed", "id BIGINT"), create("longer", "id INT, x DATE"), view("mixed", "SELECT 1"))
	head := assert.Must(union(t, a, b).Head(ctx))

	for name, words := range map[string]string{
		"typed":  "a has id INTEGER where b has id BIGINT",
		"longer": "a has no more columns where b has x DATE",
		"mixed":  "main.mixed is a view in root b, and a table in another",
	} {
		assert.FailsAs(t, assert.ErrOf(head.Table(ctx, named(name))), snapshots.ErrDisagree, words)
	}

	tables, _, broken, err := head.Definitions(ctx)
	rig.Check(t, err)
	assert.Equal(t, "the tables that can be queried", tables, []snapshots.TableName{named("fine")})
	assert.Equal(t, "the count of those set apart", len(broken), 3)
}

func TestATableIsFollowedThroughItsNames(t *testing.T) {
	lake := open(t, newLake(t,
		create("old", "id INT"),
		rename("old", "t"),
		create("old", "other INT"),
		drop("t"),
		restore("t", 3),
		view("v", "SELECT 1"),
	))
	table := tableAtHead(lake)
	at := func(label string) (*snapshots.Table, error) { return table.At(ctx, assert.Must(lake.At(ctx, label))) }

	assert.Equal(t, "its name at 1", assert.Must(at("1")).Name(), named("old"))
	assert.FailsAs(t, assert.ErrOf(at("0")), snapshots.ErrNotFound, "the table did not exist at snapshot 0")
	assert.FailsAs(t, assert.ErrOf(at("4")), snapshots.ErrNotFound, "the table did not exist at snapshot 4")
	assert.Equal(t, "whether another table's commit changes its version", assert.Must(at("2")).Version() != assert.Must(at("3")).Version(), false)
	assert.Equal(t, "whether its own does", assert.Must(at("1")).Version() != assert.Must(at("2")).Version(), true)
	assert.FailsAs(t, assert.ErrOf(table.Point.Table(ctx, named("v"))), snapshots.ErrNotFound, "main.v is a view, not a table")
}

func TestViewsAreOrderedAndTheBrokenSetApart(t *testing.T) {
	lake := open(t, newLake(t,
		create("t", "id INT, x INT"),
		create("gone", "id INT"),
		view("z_base", "SELECT id FROM t"),
		view("a_top", "SELECT id FROM z_base"),
		view("needs_x", "SELECT x FROM t"),
		view("needs_gone", "SELECT id FROM gone"),
		view("b_above_broken", "SELECT x FROM needs_x"),
		alter("t", `"drop_column": {"name": "x"}`),
		drop("gone"),
	))
	_, views, broken, err := assert.Must(lake.Head(ctx)).Definitions(ctx)
	rig.Check(t, err)

	var order []string
	for _, view := range views {
		order = append(order, view.Name.Name)
	}
	assert.Equal(t, "the order", order, []string{"z_base", "a_top"})
	assert.Equal(t, "the broken", broken, []snapshots.Broken{
		{Name: named("b_above_broken"), Reason: "it reads main.needs_x, which is not there"},
		{Name: named("needs_gone"), Reason: "it reads main.gone, which is not there"},
		{Name: named("needs_x"), Reason: "it uses the column x, which main.t no longer has"},
	})
}
