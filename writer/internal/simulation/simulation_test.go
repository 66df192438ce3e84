package simulation

import (
	"flag"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds to simulate")
	firstSeed = flag.Uint64("first-seed", 1, "the first of them")
)

func TestMain(m *testing.M) {
	// These are so small that a short history is flushed, merged and collected many times.
	lsm.Sizes.TailSlots = 6
	lsm.Sizes.Absorbed = 600
	lsm.Sizes.Block = 400
	lsm.Sizes.SST = 2000
	lsm.Sizes.InlinePairs = 900

	// A closed cache outlives two collections, in ristretto's sync.Pool, so the heap would double with each.
	debug.SetMemoryLimit(512 << 20)
	m.Run()
}

func TestSimulation(t *testing.T) { simulate(t, *firstSeed, *seeds) }

// simulate stops at the first seed that fails.
func simulate(t *testing.T, first, count uint64) {
	dir, err := scratch.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()

	total := &tally{}
	for seed := first; seed < first+count; seed++ {
		synctest.Test(t, func(t *testing.T) { newWorld(t, seed, dir, total).run() })
	}

	t.Logf("%d seeds: %s", count, total)
	if count >= 100 && total.rarest() < int64(count)/10 {
		t.Error("too little happened for the run to show anything")
	}
}

// tally counts what happened, over all seeds.
type tally struct{ commits, unknowns, reads, takeovers, crashes, pauses, deleted, published atomic.Int64 }

func (t *tally) String() string {
	return fmt.Sprintf("%d commits, %d unknown outcomes, %d reads, %d takeovers, %d crashes, %d pauses, %d objects deleted by gc, %d branches published",
		t.commits.Load(), t.unknowns.Load(), t.reads.Load(), t.takeovers.Load(), t.crashes.Load(), t.pauses.Load(), t.deleted.Load(), t.published.Load())
}

// rarest is the least of the counts that a fault in the code could bring to nothing.
func (t *tally) rarest() int64 {
	return min(t.commits.Load(), t.unknowns.Load(), t.reads.Load(), t.takeovers.Load(), t.deleted.Load(), t.published.Load())
}
