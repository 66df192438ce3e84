package replica

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/test/rig"
)

func TestALookupUsesTheIndex(t *testing.T) {
	pool := newPool(t, Options{Indexes: []string{"t.id", "t.name"}})
	rig.Check(t, pool.with(t.Context(), resolving(t, pool, "t"), func(s *engine.Session, u *use) error {
		check := func(statement string, args []any, indexed bool) {
			var plan string
			rig.Check(t, s.Each("EXPLAIN (ANALYZE, FORMAT json) "+statement, args, []any{new(string), &plan}, func() error { return nil }))
			if strings.Contains(plan, "Index Scan") != indexed {
				t.Errorf("%s has the plan %s", statement, plan)
			}
		}
		for column, value := range map[string]string{"id": "42", "name": "n42", "other": "42"} {
			statement, args, err := u.replicas[0].lookupSQL(u.tables[0].Columns(), column, value)
			rig.Check(t, err)
			check(statement, args, column != "other")
		}
		check("FROM t WHERE id = ?", []any{argument(structpb.NewNumberValue(42))}, true)
		return nil
	}))
}
