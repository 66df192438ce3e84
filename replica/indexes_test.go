package replica

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// newLargePool returns a pool over a table t with the ids from 0 to 4,999, out of order.
func newLargePool(t *testing.T, options Options) (*Pool, *testlake.Lake) {
	lines := []string{"id,name,other"}
	for i := range 5000 {
		lines = append(lines, fmt.Sprintf("%d,n%[1]d,%[1]d", i*7919%5000))
	}

	lake := testlake.New(t)
	lake.Apply(create("t", "id INT, name VARCHAR, other INT"), insert("t", lines...))
	return newPool(t, lake, options), lake
}

func TestWhichColumnsAreIndexed(t *testing.T) {
	const id, name = 1, 2
	columns := columnsOf(t, "id INT, name VARCHAR, tags INT[]")
	table := query.Name{Database: "eu", Table: names.Table{Schema: "main", Name: "Orders"}}

	for rules, want := range map[string][]int64{
		"":                                  {id},
		"other.name":                        {id},
		"sales.orders.name":                 {id},
		"us.main.orders.name":               {id},
		"ORDERS.NAME":                       {name},
		"main.orders.name":                  {name},
		"EU.main.orders.name":               {name},
		"orders.name orders.id orders.name": {id, name},
		"orders.tags orders.missing":        nil,
	} {
		parsed, err := parseIndexRules(strings.Fields(rules))
		rig.Check(t, err)
		pool := &Pool{indexes: parsed, logger: quiet}
		assert.Equal(t, "the indexes for "+rules, pool.wantedIndexes(table, columns), want)
	}
}

func usesAnIndex(t *testing.T, s *engine.Session, statement string, args []any) bool {
	t.Helper()
	var title, plan string
	rig.Check(t, s.Each("EXPLAIN (ANALYZE, FORMAT json) "+statement, args, []any{&title, &plan}, func() error { return nil }))
	return strings.Contains(plan, "Index Scan")
}

func TestALookupUsesTheIndex(t *testing.T) {
	pool, lake := newLargePool(t, Options{Indexes: []string{"t.id", "t.name"}})
	checkPlans := func(s *engine.Session, u *use) error {
		for _, c := range []struct {
			column, value string
			isIndexed     bool
		}{
			{"id", "42", true},
			{"name", "n42", true},
			{"other", "42", false},
		} {
			statement, args, err := u.replicas[0].lookupSQL(u.tables[0].Columns(), c.column, c.value)
			rig.Check(t, err)
			assert.Equal(t, "an index serves "+c.column, usesAnIndex(t, s, statement, args), c.isIndexed)
		}

		args := []any{argument(structpb.NewNumberValue(42))}
		assert.Equal(t, "an index serves SQL", usesAnIndex(t, s, "FROM t WHERE id = ?", args), true)
		return nil
	}
	rig.Check(t, withTable(t.Context(), pool, "t", checkPlans))

	lake.Apply(addColumn("n", "INT", "7")) // for which the indexes are dropped
	rig.Check(t, withTable(t.Context(), pool, "t", checkPlans))
}

func TestIndexesAreRebuiltOnceEnoughRowsHaveChanged(t *testing.T) {
	// An update counts twice, as a delete and an insert. A quarter of the table is 1,250 rows.
	for _, c := range []struct{ floor, updates int64 }{
		{floor: 10, updates: 625},
		{floor: 2000, updates: 1000},
	} {
		pool, lake := newLargePool(t, Options{ReindexFloor: c.floor})
		reindexesAfter := func(updates int64) int64 {
			lake.Apply(update("other = -other - 1", fmt.Sprint("id < ", updates)))
			replicaOf(t, pool, "t")
			return pool.Counts().Reindexes
		}
		replicaOf(t, pool, "t")

		assert.Equal(t, "at the limit", reindexesAfter(c.updates), 0)
		assert.Equal(t, "past it", reindexesAfter(1), 1)
		assert.Equal(t, "just after a rebuild", reindexesAfter(1), 1)
	}
}
