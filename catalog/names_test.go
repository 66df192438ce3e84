package catalog

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

// namesHistory gives the name t to two tables and a view in turn.
func namesHistory(t *testing.T) *Catalog {
	f := newFixture(t)
	for _, work := range []func(*draft){
		1: func(d *draft) { d.create(inMain("t")) }, // table 1
		2: func(d *draft) { d.rename(1, inMain("T")) },
		3: func(d *draft) { d.rename(1, inMain("tt")) },
		4: func(d *draft) { d.createView(inMain("t")) },
		5: func(d *draft) { d.create(inMain("t")) }, // table 2, in the view's place
		6: func(d *draft) {
			d.drop(2)
			d.rename(1, inMain("t"))
		},
		7: func(d *draft) {
			d.makeSchema("Sales")
			d.create(TableName{Schema: "Sales", Name: "t"}) // table 3
		},
		8: func(d *draft) {
			d.drop(3)
			check(d.SetSchema(ctx, 8, "sales", nil))
		},
	}[1:] {
		f.commit(work)
	}
	return f.current()
}

func TestMembersAtEachSnapshot(t *testing.T) {
	c := namesHistory(t)
	for n, want := range [][]string{
		0: nil,
		1: {"main.t=1"},
		2: {"main.T=1"},
		3: {"main.tt=1"},
		4: {"main.t=0", "main.tt=1"},
		5: {"main.t=2", "main.tt=1"},
		6: {"main.t=1"},
		7: {"main.t=1", "Sales.t=3"},
		8: {"main.t=1"},
	} {
		var got []string
		for _, member := range assert.Must(c.Members(ctx, int64(n))) {
			got = append(got, fmt.Sprintf("%s.%s=%d", member.Name.Schema, member.Name.Name, member.Table))
		}
		assert.Equal(t, fmt.Sprint("snapshot ", n), got, want)
	}
	assert.Equal(t, "the count of tables beside a view", len(assert.Must(c.Tables(ctx, 4))), 1)
}

func TestANameIsFoundInAnyCaseAndOnlyWhileItStands(t *testing.T) {
	c := namesHistory(t)
	describe := func(name *Name) string {
		if name == nil {
			return "nothing"
		}
		return fmt.Sprintf("%s since %d", name.GetName(), name.Begin)
	}

	for n, want := range []string{"nothing", "t since 1", "T since 2", "nothing", "t since 4", "t since 5", "t since 6", "t since 6"} {
		assert.Equal(t, fmt.Sprint("MAIN.T at ", n), describe(assert.Must(c.Lookup(ctx, int64(n), TableName{Schema: "MAIN", Name: "T"}))), want)
	}
	for n, want := range map[int64]string{6: "nothing", 7: "Sales since 7", 8: "nothing"} {
		assert.Equal(t, fmt.Sprint("SALES at ", n), describe(assert.Must(c.Schema(ctx, n, "SALES"))), want)
	}
	assert.Equal(t, "the start of a schema's name", describe(assert.Must(c.Schema(ctx, 7, "mai"))), "nothing")
}

func TestTenures(t *testing.T) {
	c := namesHistory(t)
	for _, test := range []struct {
		what, name string
		from, to   int64
		want       string // each is {table first last}
	}{
		{what: "a change of case joins, and a view is a gap", name: "t", from: 0, to: 8, want: "[{1 1 2} {2 5 5} {1 6 8}]"},
		{what: "both ends are cut", name: "t", from: 2, to: 7, want: "[{1 2 2} {2 5 5} {1 6 7}]"},
		{what: "one snapshot", name: "T", from: 5, to: 5, want: "[{2 5 5}]"},
		{what: "free, and then a view", name: "t", from: 3, to: 4, want: "[]"},
		{what: "before it was made", name: "t", from: 0, to: 0, want: "[]"},
		{what: "a name that was left", name: "tt", from: 0, to: 8, want: "[{1 3 5}]"},
		{what: "after it was left", name: "tt", from: 6, to: 8, want: "[]"},
		{what: "a name that never was", name: "u", from: 0, to: 8, want: "[]"},
	} {
		assert.Equal(t, test.what, fmt.Sprint(assert.Must(c.Tenures(ctx, inMain(test.name), test.from, test.to))), test.want)
	}
}

func TestHistory(t *testing.T) {
	c := namesHistory(t)
	assert.Equal(t, "all of table 1", assert.Must(c.History(ctx, 1, 0, 8)), []int64{1, 2, 3, 6})
	assert.Equal(t, "both ends count", assert.Must(c.History(ctx, 1, 2, 6)), []int64{2, 3, 6})
	assert.Equal(t, "a quiet time", assert.Must(c.History(ctx, 1, 4, 5)), nil)
	assert.Equal(t, "a drop is a change", assert.Must(c.History(ctx, 2, 0, 8)), []int64{5, 6})
}
