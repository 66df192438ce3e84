package snapshots_test

import (
	"context"
	"io"
	"os"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
)

// deniable is a store that can be made to refuse every read.
type deniable struct {
	store.Backend
	denied atomic.Bool
}

func (d *deniable) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	if d.denied.Load() {
		return nil, store.Info{}, store.ErrDenied
	}
	return d.Backend.Get(ctx, key, offset, length)
}

func TestAFailingStoreDoesNotPassForHistoryThatIsGone(t *testing.T) {
	// Each record goes to an SST of its own, so that opening the root does not read those of the snapshots.
	usual := lsm.Sizes
	lsm.Sizes.InlinePairs = 1
	lsm.Sizes.Block = 1
	lsm.Sizes.SST = 1
	t.Cleanup(func() { lsm.Sizes = usual })

	written := newLake(t, create("t", "id INT"), create("u", "id INT"), keepLast(1))
	assert.NoError(t, written.Close(ctx)) // so that nothing changes under the copy
	backend := &deniable{Backend: storetest.Copy(t, os.DirFS(written.Root))}
	roots := assert.Must(snapshots.Open(store.WithBackend(ctx, backend), []string{written.Root}, snapshots.Options{Logger: quiet}))
	defer roots.Close()
	root := roots.All()[0]

	backend.denied.Store(true)
	assert.FailsAs(t, assert.ErrOf(root.Commits(ctx, []int64{1, 2})), store.ErrDenied, "")

	backend.denied.Store(false)
	assert.Equal(t, "the count of commits once the store is back", len(assert.Must(root.Commits(ctx, []int64{1, 2}))), 2)
}

func TestHistoryThatIsGoneAfterATagIsNoDamage(t *testing.T) {
	written := newLake(t, create("t", "id INT"), create("u", "id INT"), drop("u"), create("v", "id INT"), tag("kept", 1), keepLast(1))
	written.Apply(drop("v")) // the first snapshot whose history leaves out the expired ones
	written.Apply(keepLast(1))
	collect(written)
	root := open(t, written).Roots()[0]

	assert.FailsAs(t, assert.ErrOf(root.Commits(ctx, []int64{1, 2, 3, 4})), snapshots.ErrGone, "the history from snapshot 2 on")
}
