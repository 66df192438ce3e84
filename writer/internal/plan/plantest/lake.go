// Package plantest gives tests a lake in memory, with no service and no socket. A test plans and applies
// each request itself, so it can put another commit, or a run of gc, between the two.
package plantest

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Edit writes records in a transaction.
type Edit = func(context.Context, *catalog.Txn) error

// Lake is a root with the parts of a writer. Its methods are for one goroutine.
type Lake struct {
	Places *store.Places
	Log    *lsm.Writer
	Shop   *stage.Workshop
	// Now is the time that commits get. Only the test moves it.
	Now time.Time
	// Branch is where Catalog looks, and where a new Request goes. It is empty for the main line.
	Branch string

	t       testing.TB
	objects atomic.Uint64
	// rehearsal, while it is set, stands for the current catalog.
	rehearsal *catalog.Catalog
}

// New returns a lake that has only snapshot 0.
func New(t testing.TB) *Lake {
	t.Helper()
	return NewOn(t, &storetest.Memory{})
}

// NewOn is New over an empty back end of the test's own.
func NewOn(t testing.TB, backend store.Backend) *Lake {
	t.Helper()
	l := &Lake{Now: time.Now(), t: t}

	location, err := store.Parse(t.TempDir())
	rig.Check(t, err)
	l.Places, err = store.OpenPlaces(store.WithBackend(t.Context(), backend), location, 0, nil)
	rig.Check(t, err)
	t.Cleanup(func() { l.Places.Close() })

	cache, err := blockcache.New(blockcache.Options{Memory: 16 << 20})
	rig.Check(t, err)
	t.Cleanup(func() { cache.Close() })

	l.openLog(cache)
	l.openShop(cache)
	rig.Check(t, l.Commit(t.Context(), l.makeFirstSnapshot))
	return l
}

func (l *Lake) openLog(cache *blockcache.Cache) {
	ctx := l.t.Context()
	rig.Check(l.t, lsm.Create(ctx, l.Places.Root))
	reader, err := lsm.OpenReader(ctx, l.Places.Root, lsm.NewCaches(cache, 4<<20))
	rig.Check(l.t, err)

	l.Log, err = reader.Acquire(ctx, &records.WriterInfo{}, slog.New(slog.DiscardHandler))
	rig.Check(l.t, err)
	l.t.Cleanup(l.Log.Abandon)
}

func (l *Lake) openShop(cache *blockcache.Cache) {
	dir, err := scratch.New(l.t.TempDir())
	rig.Check(l.t, err)
	l.t.Cleanup(func() { dir.Close() })

	id := l.Log.View().Lake()
	read := func(_ context.Context, work func(*catalog.Catalog) error) error { return work(l.mainLine()) }
	newObject := func(extension string) string {
		return gc.ObjectKey(id, lsm.Serial{Epoch: l.Log.Epoch(), Count: l.objects.Add(1)}, extension)
	}
	l.Shop = stage.NewWorkshop(catalog.NewData(l.Places, cache, id, read), dir, 512<<20, newObject)
	l.t.Cleanup(l.Shop.Close)
}

func (l *Lake) makeFirstSnapshot(ctx context.Context, txn *catalog.Txn) error {
	change := &records.Change{Operations: []string{"init"}, Schema: names.DefaultSchema}
	txn.AddSnapshot(0, &records.Snapshot{Micros: l.Now.UnixMicro(), Changes: []*records.Change{change}})
	if err := txn.SetSchema(ctx, 0, names.DefaultSchema, &records.Name{Name: names.DefaultSchema}); err != nil {
		return err
	}
	return txn.Publish(ctx, 0)
}

// Catalog returns the current state.
func (l *Lake) Catalog() *catalog.Catalog {
	line, err := l.mainLine().Branch(l.Branch)
	rig.Check(l.t, err)
	return line
}

func (l *Lake) mainLine() *catalog.Catalog {
	if l.rehearsal != nil {
		return l.rehearsal
	}
	current, err := catalog.Open(l.t.Context(), l.Log.View())
	rig.Check(l.t, err)
	return current
}

// NextObject is the serial that the next data object will get.
func (l *Lake) NextObject() lsm.Serial {
	return lsm.Serial{Epoch: l.Log.Epoch(), Count: l.objects.Load() + 1}
}

// Commit makes an edit, as the commit loop would.
func (l *Lake) Commit(ctx context.Context, edit Edit) error {
	batch, release := l.Log.Begin()
	defer release()

	if _, err := transact(ctx, batch, edit); err != nil {
		return err
	}
	return l.Log.Commit(batch)
}

// Rehearse makes an edit that lasts only while look runs.
func (l *Lake) Rehearse(edit Edit, look func()) error {
	batch, release := l.Log.Begin()
	defer release()

	changed, err := transact(l.t.Context(), batch, edit)
	if err != nil {
		return err
	}

	l.rehearsal = changed
	defer func() { l.rehearsal = nil }()
	look()
	return nil
}

func transact(ctx context.Context, batch *lsm.Batch, edit Edit) (*catalog.Catalog, error) {
	txn, err := catalog.Begin(ctx, batch)
	if err != nil {
		return nil, err
	}
	if err := edit(ctx, txn); err != nil {
		return nil, err
	}
	if err := txn.Finish(); err != nil {
		return nil, err
	}
	return &txn.Catalog, nil
}

// Table returns the current state of a table that must exist.
func (l *Lake) Table(text string) *catalog.Table {
	l.t.Helper()
	current := l.Catalog()
	name, err := names.ParseTable(text)
	rig.Check(l.t, err)

	bound, err := current.Lookup(l.t.Context(), current.Head.Snapshot, name)
	rig.Check(l.t, err)
	if bound == nil {
		l.t.Fatalf("there is no table %s", name)
		return nil
	}

	state, err := current.Table(l.t.Context(), bound.TableId, current.Head.Snapshot)
	rig.Check(l.t, err)
	return state
}

// Parquet returns the rows of a query as the bytes of a file.
func (l *Lake) Parquet(query string) []byte {
	l.t.Helper()
	path := l.Shop.Scratch.Name()
	rig.Check(l.t, l.Shop.Engine.With(l.t.Context(), func(s *engine.Session) error {
		return s.Exec("COPY (" + query + ") TO " + names.Literal(path) + " (FORMAT parquet)")
	}))

	data, err := os.ReadFile(path)
	rig.Check(l.t, err)
	return data
}

// Put writes an object under the root, as a user's own tool would.
func (l *Lake) Put(key string, data []byte) {
	l.t.Helper()
	rig.Check(l.t, l.Places.Root.PutBytes(l.t.Context(), key, data))
}

// Keys lists the objects under a folder of the root.
func (l *Lake) Keys(folder string) (keys []string) {
	l.t.Helper()
	for info, err := range l.Places.Root.Walk(l.t.Context(), folder, "") {
		rig.Check(l.t, err)
		keys = append(keys, info.Key)
	}
	return keys
}

// CheckCatalog fails the test if the catalog's records contradict each other.
func (l *Lake) CheckCatalog() {
	l.t.Helper()
	rig.Check(l.t, l.mainLine().Check(l.t.Context(), func(_ *catalog.Table, problem error) {
		l.t.Errorf("the catalog is inconsistent: %v", problem)
	}))
}
