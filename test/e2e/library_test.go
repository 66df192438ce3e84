package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
)

func openRoots(t *testing.T, ctx context.Context, root string) *snapshots.Roots {
	roots := must(snapshots.Open(ctx, []string{root}, snapshots.Options{MaxStaleness: new(time.Duration(0))}))
	t.Cleanup(roots.Close)
	return roots
}

func loggedSnapshots(t *testing.T, root *snapshots.Root) (numbers []int64, err error) {
	err = root.Log(t.Context(), nil, 0, func(c snapshots.Commit) error {
		numbers = append(numbers, c.Snapshot)
		return nil
	})
	return numbers, err
}

func TestAnExpiryReachesTheLogAndEveryListener(t *testing.T) {
	m := machine(t)
	newLake(m, "lake", "id INT").Apply(appendID(1))
	roots := openRoots(t, t.Context(), m.Path("lake"))
	equal(t, "the log", fmt.Sprint(must(loggedSnapshots(t, roots.All()[0]))), "[0 1 2]")
	first, _ := roots.OnRetired()
	second, _ := roots.OnRetired()
	listeners := []<-chan struct{}{first, second, roots.Retired}

	m.Run("expire", "lake", "--keep-last", "1")
	equal(t, "the log after it", fmt.Sprint(must(loggedSnapshots(t, roots.All()[0]))), "[2]")
	for _, listener := range listeners {
		<-listener
	}
}

// watchedStore can refuse reads, and knows if it has been closed.
type watchedStore struct {
	store.Backend
	refuses, closed atomic.Bool
}

func (s *watchedStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	if s.refuses.Load() {
		return nil, store.Info{}, store.ErrDenied
	}
	return s.Backend.Get(ctx, key, offset, length)
}

func (s *watchedStore) Close() error {
	s.closed.Store(true)
	return nil
}

func TestTheLogReportsAFailedReadAndTheStoreIsClosed(t *testing.T) {
	m, duck := machine(t), rig.NewDuck(t)
	catalog := m.AppendOnlyDuckLake(duck, "source", 4000)
	const longMessage = "array_to_string(list_transform(range(100), lambda i: md5(snapshot_id || '/' || i)), '')" // so that no cache has them all
	inCatalog(duck, catalog, "UPDATE ducklake_snapshot_changes SET commit_message = "+longMessage)
	m.Run("import", "lake", catalog)
	watched := &watchedStore{Backend: storetest.Copy(t, os.DirFS(m.Path("lake")))}
	roots := must(snapshots.Open(store.WithBackend(t.Context(), watched), []string{m.Path("lake")}, snapshots.Options{Memory: 4 << 20}))

	err := roots.All()[0].Log(t.Context(), []string{"t"}, 0, func(snapshots.Commit) error {
		watched.refuses.Store(true)
		return nil
	})
	equal(t, "the log fails with the store's error", errors.Is(err, store.ErrDenied), true)

	roots.Close()
	equal(t, "the store is closed", watched.closed.Load(), true)
}

func TestStoreCountsIncludeAdoptedFiles(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	rig.NewDuck(t).Exec("COPY (SELECT md5(range::VARCHAR) AS v FROM range(20000)) TO %s", rig.Quote(m.Write("files/a.parquet", "")))
	m.Run("append", "lake", "t", "files", "--in-place", "--create")
	address := rig.FreeAddress(t)
	mount := m.Mount("lake", "--allow-data", m.Path("files"), "--metrics", address)

	size := len(mount.Read("main/t/data", mount.List("main/t/data")[0]))
	matches(t, fmt.Sprint("the metrics after reading ", size, " bytes"), get(address, "/metrics"), `rlfs_store_read_bytes_total\S* [3-9]\d{5}\n`)
}
