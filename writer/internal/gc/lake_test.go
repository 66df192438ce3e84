package gc_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
)

const expireAll = `expire {keep_last: 1}`

// lake is a lake in memory with the table t, on which a test runs gc.
type lake struct {
	*plantest.Lake
	t       *testing.T
	backend *refusing
	// floor, if set, is the first object of a request that is still in progress.
	floor *lsm.Serial
}

// refusing is a store that refuses to delete one key.
type refusing struct {
	storetest.Memory
	key string
}

func (r *refusing) Delete(ctx context.Context, key string) error {
	if key == r.key {
		return store.ErrDenied
	}
	return r.Memory.Delete(ctx, key)
}

func newLake(t *testing.T) *lake {
	backend := &refusing{}
	l := &lake{Lake: plantest.NewOn(t, backend), t: t, backend: backend}
	l.Must(`create {table: "t" columns: "id INT"}`)
	return l
}

// write commits a mutation, and returns the data objects that it wrote, in order.
func (l *lake) write(mutation string) []string {
	l.t.Helper()
	before := l.Keys(gc.DataFolder)
	l.Must(mutation)
	return without(l.Keys(gc.DataFolder), before)
}

// run runs gc once some time has passed.
func (l *lake) run(passed, grace time.Duration) (*api.CollectResponse, error) {
	writer := gc.Writer{Log: l.Log, Commit: l.Commit, Floor: l.NextObject()}
	if l.floor != nil {
		writer.Floor = *l.floor
	}
	return gc.Run(l.t.Context(), l.Places.Root, writer, l.Now.Add(passed), grace)
}

// expectDeleted runs gc, and checks that it deletes exactly some keys, besides old parts of the catalog.
func (l *lake) expectDeleted(passed, grace time.Duration, want ...string) *api.CollectResponse {
	l.t.Helper()
	before := l.Keys("")
	report, err := l.run(passed, grace)
	rig.Check(l.t, err)
	l.CheckCatalog()

	deleted := slices.DeleteFunc(without(before, l.Keys("")), isCatalog)
	if !slices.Equal(deleted, slices.Sorted(slices.Values(want))) {
		l.t.Errorf("gc deleted %q, want %q", deleted, want)
	}
	if counted := report.Data.Objects + report.Abandoned.Objects; counted != int64(len(deleted)) {
		l.t.Errorf("gc reports %d objects, but deleted %d", counted, len(deleted))
	}
	return report
}

func isCatalog(key string) bool {
	return strings.HasPrefix(key, lsm.LogFolder) || strings.HasPrefix(key, lsm.ManifestFolder) || strings.HasPrefix(key, lsm.SSTFolder)
}

func without(keys, others []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(others, key) })
}
