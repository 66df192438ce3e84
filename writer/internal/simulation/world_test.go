package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/writer/internal/service"
)

const root = "s3://simulated/lake"

var (
	rootLocation, _ = store.Parse(root)
	quiet           = slog.New(slog.DiscardHandler)
)

// world is one seed's store, and all that runs on it.
type world struct {
	t       *testing.T
	seed    uint64
	scratch *scratch.Dir
	*tally

	memory     storetest.Memory
	stragglers storetest.Stragglers
	faultRate  float64
	// grace is gc's.
	grace time.Duration
	// isCollected is set at the end, if gc has then freed all that it can.
	isCollected bool

	// clock orders calls and returns, since fake time stands still between them.
	clock  atomic.Int64
	lastID atomic.Int64

	// mu guards the rest.
	mu      sync.Mutex
	random  *rand.Rand
	healed  bool
	links   []*storetest.Faulty
	writers []*process
	history []porcupine.Operation
	// seen is the ids that each snapshot held when it was first read.
	seen map[int64][]int64
	// clones has the ids in each clone that has been published.
	clones map[string][]int64
}

func newWorld(t *testing.T, seed uint64, dir *scratch.Dir, total *tally) *world {
	return &world{t: t, seed: seed, scratch: dir, tally: total, random: rand.New(rand.NewPCG(seed, 0)), seen: map[int64][]int64{}, clones: map[string][]int64{}}
}

func (w *world) run() {
	ctx := context.Background()
	w.create(ctx)
	w.faultRate = pick(w, 0, 0.02, 0.1, 0.25)
	w.grace = pick(w, 0, 0, 5*time.Second)
	readers := []*reader{w.newReader(ctx), w.newReader(ctx)}

	stormy, calm := context.WithCancel(ctx)
	var storm, clients sync.WaitGroup
	for _, r := range readers {
		storm.Go(func() { r.keepReading(stormy) })
	}
	for range 2 {
		storm.Go(func() { w.keepStartingWriters(stormy) })
	}
	storm.Go(func() { w.keepCollecting(stormy) })
	storm.Go(func() { w.keepPausing(stormy) })
	for range 3 {
		clients.Go(func() { w.keepCommitting(stormy) })
	}
	stager := w.newReader(ctx)
	clients.Go(func() { stager.keepStaging(stormy) })
	time.Sleep(2*time.Second + w.upTo(40*time.Second))

	// The storm ends, and a last writer tells the clients that are in doubt what became of their commits.
	calm()
	w.heal()
	storm.Wait()
	last := w.takeOver(ctx)
	clients.Wait()
	w.collect(ctx, last)
	w.isCollected = w.grace == 0 && last.Life().Err() == nil // a straggling takeover may have fenced it
	w.stopWriters()
	w.stragglers.Wait()

	readers = append(readers, w.newReader(ctx))
	for _, r := range readers {
		r.catchUp(ctx)
	}
	w.check(ctx)
	w.stragglers.Wait()
}

// create makes the lake, with the empty table t at snapshot 1.
func (w *world) create(ctx context.Context) {
	if err := lsm.Create(ctx, store.New(rootLocation, &w.memory)); err != nil {
		w.t.Fatal(err)
	}
	p := w.takeOver(ctx)
	if err := p.Init(ctx, "", ""); err != nil {
		w.t.Fatal(err)
	}

	create := &api.Mutation{Kind: &api.Mutation_Create{Create: &api.Create{Table: "t", Columns: "id BIGINT"}}}
	if _, err := p.Commit(ctx, service.Caller{}, &api.CommitRequest{Mutations: []*api.Mutation{create}}); err != nil {
		w.t.Fatal(err)
	}
	p.close()
}

func (w *world) fail(format string, args ...any) {
	w.t.Errorf("seed %d: %s", w.seed, fmt.Sprintf(format, args...))
}

// judge fails the run for an error that no fault can explain.
func (w *world) judge(what string, err error) {
	for _, inexcusable := range []error{lsm.ErrDamaged, lsm.ErrReplaced, lsm.ErrNoLake, blockcache.ErrDamaged} {
		if errors.Is(err, inexcusable) {
			w.fail("%s: %v", what, err)
		}
	}
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.IntN(n)
}

func (w *world) oneIn(n int) bool { return w.intN(n) == 0 }

func pick[T any](w *world, choices ...T) T { return choices[w.intN(len(choices))] }

// upTo is a duration whose order of magnitude is random too.
func (w *world) upTo(longest time.Duration) time.Duration {
	limit := longest >> w.intN(8)
	return time.Duration(1 + w.intN(int(limit)))
}

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// fromEnd returns the item that is some places before the last, or else the first.
func fromEnd[T any](items []T, places int) T { return items[max(len(items)-1-places, 0)] }

// link returns a new process's way to the store, and a context in which opening the root uses it.
func (w *world) link(ctx context.Context) (context.Context, *storetest.Faulty) {
	w.mu.Lock()
	defer w.mu.Unlock()

	link := storetest.NewFaulty(&w.memory, w.random.Uint64(), w.faultRate, &w.stragglers)
	if w.healed {
		link.Heal()
	}
	w.links = append(w.links, link)
	return store.WithBackend(ctx, link), link
}

// keepPausing stops one of the newest processes now and then, as a swapping or suspended machine would.
func (w *world) keepPausing(ctx context.Context) {
	for sleep(ctx, w.upTo(20*time.Second)) {
		length := w.upTo(storetest.LongestDelay)
		age := w.intN(5)

		w.mu.Lock()
		fromEnd(w.links, age).Pause(length)
		w.mu.Unlock()
		w.pauses.Add(1)
	}
}

func (w *world) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()

	w.healed = true
	for _, link := range w.links {
		link.Heal()
	}
}

func (w *world) isHealed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.healed
}
