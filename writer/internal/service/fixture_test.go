package service

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

const patience = 8 * time.Second

// fixture is a root in memory, with its writer. Its clock moves only while everything waits, so
// synctest.Wait returns when each request has come as far as it can.
type fixture struct {
	*testing.T
	store *backend
	// s has made snapshot 0. It has a socket, and seems to be on another machine than any other writer.
	s *Service
	// daysAhead is added to the clock of commits.
	daysAhead atomic.Int64
}

func withFixture(t *testing.T, test func(x *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		x := &fixture{T: t, store: &backend{}}
		rig.Check(t, lsm.Create(t.Context(), store.New(store.Location{}, x.store)))
		x.s = x.open(Polite, "first.sock")
		rig.Check(t, x.s.Init(t.Context(), "", ""))
		test(x)
	})
}

// tryOpen starts another writer. One without a socket is of the kind that lasts one command.
func (x *fixture) tryOpen(ctx context.Context, claim Claim, socket string) (*Service, error) {
	location, err := store.Parse("s3://in-memory/lake")
	if err != nil {
		return nil, err
	}
	places, err := store.OpenPlaces(store.WithBackend(ctx, x.store), location, patience, nil)
	if err != nil {
		return nil, err
	}
	dir, err := scratch.New(x.TempDir())
	if err != nil {
		return nil, err
	}
	x.Cleanup(func() { dir.Close() })

	s, err := Open(ctx, places, Options{
		Self:    &records.WriterInfo{Host: "elsewhere", Socket: socket},
		Claim:   claim,
		Scratch: dir,
		Logger:  slog.New(slog.DiscardHandler),
		Now:     func() time.Time { return time.Now().AddDate(0, 0, int(x.daysAhead.Load())) },
	})
	if err != nil {
		return nil, err
	}
	x.Cleanup(s.Abandon)
	return s, nil
}

func (x *fixture) open(claim Claim, socket string) *Service {
	x.Helper()
	s, err := x.tryOpen(x.Context(), claim, socket)
	rig.Check(x, err)
	return s
}

func create(table string) string {
	return fmt.Sprintf(`{"create": {"table": %q, "columns": "id INT"}}`, table)
}

// keyed is a request with an idempotency key.
func (x *fixture) keyed(key string, mutations ...string) *api.CommitRequest {
	r := rig.Request(x, mutations...)
	r.IdempotencyKey = key
	return r
}

func (x *fixture) try(r *api.CommitRequest) (*api.CommitResponse, error) {
	return x.s.Commit(x.Context(), Caller{}, r)
}

func (x *fixture) send(r *api.CommitRequest) *api.CommitResponse {
	x.Helper()
	response, err := x.try(r)
	rig.Check(x, err)
	return response
}

func (x *fixture) commit(mutations ...string) *api.CommitResponse {
	x.Helper()
	return x.send(rig.Request(x, mutations...))
}

// call is something that runs in the background.
type call[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	result T
	err    error
}

// begin starts work, and returns when that has ended or must wait.
func begin[T any](x *fixture, work func(context.Context) (T, error)) *call[T] {
	ctx, cancel := context.WithCancel(x.Context())
	c := &call[T]{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.result, c.err = work(ctx)
	}()
	synctest.Wait()
	return c
}

func (c *call[T]) wait() (T, error) {
	<-c.done
	return c.result, c.err
}

func (c *call[T]) hasEnded() bool {
	synctest.Wait()
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (x *fixture) beginCommit(r *api.CommitRequest) *call[*api.CommitResponse] {
	return begin(x, func(ctx context.Context) (*api.CommitResponse, error) { return x.s.Commit(ctx, Caller{}, r) })
}

// wantTables checks the tables at the head, each as its name and its number of rows, such as "a 2, b 0".
func (x *fixture) wantTables(want string) {
	x.Helper()
	synctest.Wait()
	tables, err := catalog.Ask(x.Context(), x.s.Read, func(current *catalog.Catalog) ([]*catalog.Table, error) {
		return current.Tables(x.Context(), current.Head.Snapshot)
	})
	rig.Check(x, err)

	var got []string
	for _, table := range tables {
		got = append(got, fmt.Sprint(table.Name, " ", table.Rows))
	}
	if strings.Join(got, ", ") != want {
		x.Errorf("got the tables %q, want %q", got, want)
	}
}

func (x *fixture) wantError(err error, kind fault.Kind, words string) {
	x.Helper()
	if !kind.Is(err) || !strings.Contains(err.Error(), words) {
		x.Errorf("got %v (kind %v), want kind %v with %q", err, fault.KindOf(err), kind, words)
	}
}

// backend is a store in memory whose puts to the log can be counted and held up, and which can fail.
type backend struct {
	storetest.Memory
	logPuts atomic.Int64
	// While isDown is set, every put and listing fails. While losesBeats is, only heartbeats do.
	isDown, losesBeats atomic.Bool
	gate               atomic.Pointer[chan struct{}]
}

// holdLog makes puts to the log wait until release is called.
func (x *fixture) holdLog() (release func()) {
	gate := make(chan struct{})
	x.store.gate.Store(&gate)
	release = sync.OnceFunc(func() { close(gate) })
	x.Cleanup(release)
	return release
}

func (b *backend) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	isLostBeat := b.losesBeats.Load() && strings.HasPrefix(key, presence.Folder)
	if b.isDown.Load() || isLostBeat {
		return store.ErrUnavailable
	}
	if !strings.HasPrefix(key, lsm.LogFolder) {
		return b.Memory.Put(ctx, key, body, ifAbsent)
	}

	b.logPuts.Add(1)
	if gate := b.gate.Load(); gate != nil {
		select {
		case <-*gate:
		case <-ctx.Done():
			return store.ErrUnavailable
		}
	}
	return b.Memory.Put(ctx, key, body, ifAbsent)
}

func (b *backend) List(ctx context.Context, folder, after string, limit int) ([]store.Info, error) {
	if b.isDown.Load() {
		return nil, store.ErrUnavailable
	}
	return b.Memory.List(ctx, folder, after, limit)
}
