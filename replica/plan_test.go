package replica

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/query"
	"github.com/rlfs/rlfs/internal/rig"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

func TestALookupUsesTheIndex(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	t.Setenv("RLFS_RUNTIME_DIR", rig.TempDir(t)+"/run")
	rig.Check(t, writer.Init(ctx, root, "", "", writer.Options{}))
	session, err := writer.Connect(ctx, root, writer.ConnectOptions{})
	rig.Check(t, err)
	text := []byte("id,name,other\n")
	for i := range 5000 {
		text = fmt.Appendf(text, "%d,n%[1]d,%[1]d\n", i*7919%5000)
	}
	_, err = session.Commit(ctx, rig.Request(t, `{"create": {"table": "t", "columns": "id INT, name VARCHAR, other INT"}}`, rig.AppendText("t", string(text))))
	rig.Check(t, errors.Join(err, session.Close(ctx)))
	roots, err := snapshots.Open(ctx, []string{root}, snapshots.Options{})
	rig.Check(t, err)
	defer roots.Close()
	pool, err := New(roots, Options{Indexes: []string{"t.id", "t.name"}})
	rig.Check(t, err)
	defer pool.Close()

	resolve := func(ctx context.Context) (*query.Inputs, error) {
		parsed, err := pool.parse(ctx, "FROM t")
		rig.Check(t, err)
		return query.Resolve(ctx, roots, parsed.Tables, "")
	}
	rig.Check(t, pool.with(ctx, resolve, func(s *engine.Session, u *use) error {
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
