package replica

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer"
)

// newPool returns a pool over a root whose tables, t and u, have 5,000 rows each.
func newPool(t *testing.T, options Options) *Pool {
	ctx, root := t.Context(), t.TempDir()
	t.Setenv("RLFS_RUNTIME_DIR", rig.TempDir(t)+"/run")
	rig.Check(t, writer.Init(ctx, root, "", "", writer.Options{}))
	session, err := writer.Connect(ctx, root, writer.ConnectOptions{})
	rig.Check(t, err)
	text := []byte("id,name,other\n")
	for i := range 5000 {
		text = fmt.Appendf(text, "%d,n%[1]d,%[1]d\n", i*7919%5000)
	}
	const create = `{"create": {"table": %q, "columns": "id INT, name VARCHAR, other INT"}}`
	_, err = session.Commit(ctx, rig.Request(t, fmt.Sprintf(create, "t"), rig.AppendText("t", string(text)), fmt.Sprintf(create, "u"), rig.AppendText("u", string(text))))
	rig.Check(t, errors.Join(err, session.Close(ctx)))
	roots, err := snapshots.Open(ctx, []string{root}, snapshots.Options{})
	rig.Check(t, err)
	t.Cleanup(func() { roots.Close() })
	pool, err := New(roots, options)
	rig.Check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func TestAFailedDetachLeavesTheFileAlone(t *testing.T) {
	pool := newPool(t, Options{Attached: 1})
	use := func(table string) error {
		return pool.with(t.Context(), resolving(t, pool, table), func(*engine.Session, *use) error { return nil })
	}
	rig.Check(t, use("t"))
	stuck := slices.Collect(maps.Values(pool.resident))[0]
	alias, budget := stuck.alias, pool.options.DiskSize
	stuck.alias, pool.options.DiskSize = "memory", 1 // DuckDB refuses to detach its default database
	pool.makeRoom(pool.opened.Load(), 0)
	if stuck.stuck.IsZero() || !stuck.isIntact() {
		t.Fatalf("the detach failed: %t; the file is intact: %t", !stuck.stuck.IsZero(), stuck.isIntact())
	}

	stuck.alias, pool.options.DiskSize = alias, budget
	for _, table := range []string{"t", "u", "t"} {
		rig.Check(t, use(table))
	}
	if counts := pool.Counts(); counts.Hit != 1 || counts.Rebuild != 2 || counts.Reattach != 1 {
		t.Errorf("the replica should have stayed in use, and made way later: %+v", counts)
	}
}

func resolving(t *testing.T, pool *Pool, table string) func(context.Context) (*query.Inputs, error) {
	return func(ctx context.Context) (*query.Inputs, error) {
		parsed, err := pool.parse(ctx, "FROM "+table)
		rig.Check(t, err)
		return query.Resolve(ctx, pool.roots, parsed.Tables, "")
	}
}
