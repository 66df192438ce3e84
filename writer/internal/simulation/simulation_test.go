package simulation

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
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

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to simulate")
	firstSeed = flag.Uint64("first-seed", 1, "the first of them")
)

const root = "s3://simulated/lake"

var quiet = slog.New(slog.DiscardHandler)

func TestSimulation(t *testing.T) { simulate(t, *firstSeed, *seeds) }

func simulate(t *testing.T, first, count uint64) {
	lsm.Sizes.TailSlots, lsm.Sizes.Absorbed, lsm.Sizes.Block, lsm.Sizes.SST, lsm.Sizes.InlinePairs = 6, 600, 400, 2000, 900
	debug.SetMemoryLimit(512 << 20) // a closed cache outlives two collections, in ristretto's sync.Pool, so the heap would double with each
	dir, err := scratch.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	var total tally
	for seed := first; seed < first+count; seed++ {
		synctest.Test(t, func(t *testing.T) {
			w := &world{t: t, seed: seed, scratch: dir, tally: &total, random: rand.New(rand.NewPCG(seed, 0)), seen: map[int64]string{}}
			w.run()
		})
	}
	t.Logf("%d seeds: %d commits, %d unknown outcomes, %d reads, %d takeovers, %d crashes, %d pauses, %d objects deleted by gc", count,
		total.commits.Load(), total.unknowns.Load(), total.reads.Load(), total.takeovers.Load(), total.crashes.Load(), total.pauses.Load(), total.deleted.Load())
	if count >= 100 && min(total.commits.Load(), total.unknowns.Load(), total.reads.Load(), total.takeovers.Load(), total.deleted.Load()) < int64(count)/10 {
		t.Error("too little happened for the run to show anything")
	}
}

type tally struct{ commits, unknowns, reads, takeovers, crashes, pauses, deleted atomic.Int64 }

// world is one seed's store, and all that runs on it.
type world struct {
	t       *testing.T
	seed    uint64
	scratch *scratch.Dir
	*tally
	memory     storetest.Memory
	stragglers storetest.Stragglers
	// clock orders calls and returns, since fake time stands still between them.
	clock, lastID atomic.Int64
	faultRate     float64
	grace         time.Duration

	mu      sync.Mutex
	random  *rand.Rand
	healed  bool
	links   []*storetest.Faulty
	writers []*process
	history []porcupine.Operation
	// seen is what each snapshot held when it was first read.
	seen map[int64]string
}

func (w *world) fail(format string, args ...any) {
	w.t.Errorf("seed %d: %s", w.seed, fmt.Sprintf(format, args...))
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.IntN(n)
}

// upTo is a duration whose order of magnitude is random too.
func (w *world) upTo(longest time.Duration) time.Duration {
	return time.Duration(1 + w.intN(int(longest>>w.intN(8))))
}

// link returns a new process's way to the store, in a context for opening the root.
func (w *world) link(ctx context.Context) (context.Context, *storetest.Faulty) {
	w.mu.Lock()
	defer w.mu.Unlock()
	link := storetest.NewFaulty(&w.memory, w.random.Uint64(), w.faultRate, &w.stragglers)
	if w.links = append(w.links, link); w.healed {
		link.Heal()
	}
	return store.WithBackend(ctx, link), link
}

func (w *world) heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.healed = true
	for _, link := range w.links {
		link.Heal()
	}
}

func (w *world) run() {
	ctx := context.Background()
	w.create(ctx)
	w.faultRate, w.grace = []float64{0, 0.02, 0.1, 0.25}[w.intN(4)], []time.Duration{0, 0, 5 * time.Second}[w.intN(3)]
	stormy, calm := context.WithCancel(ctx)
	var storm, clients sync.WaitGroup
	readers := []*reader{w.newReader(ctx), w.newReader(ctx)}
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
	time.Sleep(2*time.Second + w.upTo(40*time.Second))
	calm()
	w.heal()
	storm.Wait()
	last := w.takeOver(ctx)
	clients.Wait()
	w.collect(ctx, last)
	w.stopWriters()
	w.stragglers.Wait()
	for _, r := range append(readers, w.newReader(ctx)) {
		r.catchUp(ctx)
	}
	w.check(ctx)
	w.stragglers.Wait()
}

// create makes the lake, with the empty table t at snapshot 1.
func (w *world) create(ctx context.Context) {
	location, _ := store.Parse(root)
	err := lsm.Create(ctx, store.New(location, &w.memory))
	p := w.takeOver(ctx)
	if err = cmp.Or(err, p.Init(ctx, "", "")); err == nil {
		_, err = p.Commit(ctx, service.Caller{}, &api.CommitRequest{Mutations: []*api.Mutation{{Kind: &api.Mutation_Create{Create: &api.Create{Table: "t", Columns: "id BIGINT"}}}}})
	}
	if err != nil {
		w.t.Fatal(err)
	}
	p.stop(true)
}

func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (w *world) keepPausing(ctx context.Context) {
	for sleep(ctx, w.upTo(20*time.Second)) {
		length, pick := w.upTo(storetest.LongestDelay), w.intN(5)
		w.mu.Lock()
		w.links[max(len(w.links)-1-pick, 0)].Pause(length)
		w.mu.Unlock()
		w.pauses.Add(1)
	}
}

// judge fails the run for an error that no fault can explain.
func (w *world) judge(what string, err error) {
	for _, inexcusable := range []error{lsm.ErrDamaged, lsm.ErrReplaced, lsm.ErrNoLake, blockcache.ErrDamaged} {
		if errors.Is(err, inexcusable) {
			w.fail("%s: %v", what, err)
		}
	}
}
