package lsm

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	Sizes.TailSlots = 4
	Sizes.Absorbed = 300
	Sizes.Block = 100
	Sizes.SST = 600
	Sizes.InlinePairs = 400
	m.Run()
}

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
	Context() context.Context
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newStore(t failer, backend store.Backend) *store.Store {
	location, err := store.Parse("s3://memory/lake")
	check(t, err)
	return store.New(location, backend)
}

func newRoot(t failer, backend store.Backend) *store.Store {
	objects := newStore(t, backend)
	check(t, Create(t.Context(), objects))
	return objects
}

func newCaches(t failer) *Caches {
	bytes, err := blockcache.New(blockcache.Options{})
	check(t, err)
	t.Cleanup(bytes.Close)
	return NewCaches(bytes, 1<<20)
}

func openReader(t failer, objects *store.Store) *Reader {
	t.Helper()
	reader, err := OpenReader(t.Context(), objects, newCaches(t))
	check(t, err)
	return reader
}

func takeOver(t failer, objects *store.Store) *Writer {
	t.Helper()
	w, err := openReader(t, objects).Acquire(t.Context(), &records.WriterInfo{Host: "here"}, quiet)
	check(t, err)
	t.Cleanup(w.Abandon)
	return w
}

// put commits keys, each with itself as its value.
func put(w *Writer, keys ...string) error {
	batch, release := w.Begin()
	defer release()
	for _, key := range keys {
		batch.Put(key, []byte(key))
	}
	return w.Commit(batch)
}

// collect deletes all the garbage that there is.
func collect(t failer, w *Writer) {
	remove := func(info store.Info) error { return w.View().store.Delete(t.Context(), info.Key) }
	check(t, w.Garbage(t.Context(), time.Now(), remove))
}

func scan(ctx context.Context, view *View, from, end string) (map[string]string, error) {
	pairs := map[string]string{}
	var previous string
	it := view.Scan(ctx, from, end)
	for it.Next() {
		if it.Key() <= previous {
			return nil, fmt.Errorf("%q comes after %q", it.Key(), previous)
		}
		previous = it.Key()
		pairs[it.Key()] = string(it.Value())
	}
	return pairs, it.Err()
}

func expectPairs(t failer, view *View, want string) {
	t.Helper()
	got, err := scan(t.Context(), view, "", lastKey)
	check(t, err)
	if fmt.Sprint(got) != want {
		t.Fatalf("got %v, want %s", got, want)
	}
}

// plant writes a log entry or a manifest behind every writer's back.
func plant(t failer, objects *store.Store, key string, kind frameKind, message formatted) {
	data, err := marshalFrame(kind, message)
	check(t, err)
	check(t, objects.PutBytes(t.Context(), key, data))
}

// meddler is a store in memory whose requests a test can step into.
type meddler struct {
	storetest.Memory
	// put, if set, stands in for each put. It may call land, which does the real one.
	put func(land func() error) error
	// beforeList, if set, can fail a listing.
	beforeList func(folder string) error
}

func (m *meddler) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	land := func() error { return m.Memory.Put(ctx, key, io.NewSectionReader(body, 0, body.Size()), ifAbsent) }
	if m.put == nil {
		return land()
	}
	return m.put(land)
}

func (m *meddler) List(ctx context.Context, folder, after string, limit int) ([]store.Info, error) {
	if m.beforeList != nil {
		if err := m.beforeList(folder); err != nil {
			return nil, err
		}
	}
	return m.Memory.List(ctx, folder, after, limit)
}
