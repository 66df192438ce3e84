package replica

import (
	"sync/atomic"

	"github.com/rlfs/rlfs/snapshots"
)

// How a replica was found.
const (
	hit      = "hit"      // attached already
	reattach = "reattach" // on the disk
	rebuild  = "rebuild"  // missing, or of no use
)

// Counts say how replicas were found when they were needed.
type Counts struct {
	Hit       int64 `json:"hit"`
	Reattach  int64 `json:"reattach"`
	Rebuild   int64 `json:"rebuild"`
	Syncs     int64 `json:"syncs"`
	Reindexes int64 `json:"reindexes"`
	Attached  int   `json:"attached"`
}

type counters struct {
	hits, reattaches, rebuilds, syncs, reindexes atomic.Int64
}

// addUse counts one use of a replica, by how it was found.
func (c *counters) addUse(found string) {
	switch found {
	case hit:
		c.hits.Add(1)
	case reattach:
		c.reattaches.Add(1)
	case rebuild:
		c.rebuilds.Add(1)
	}
}

// Counts returns the counts so far.
func (p *Pool) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Counts{
		Hit:       p.counters.hits.Load(),
		Reattach:  p.counters.reattaches.Load(),
		Rebuild:   p.counters.rebuilds.Load(),
		Syncs:     p.counters.syncs.Load(),
		Reindexes: p.counters.reindexes.Load(),
		Attached:  len(p.resident),
	}
}

// Sample reports the counts as metrics. It is plumbing.
func (p *Pool) Sample(sample snapshots.Sample) {
	counts := p.Counts()
	uses := func(found string, count int64) {
		sample("replica_uses_total", "Uses of a replica, by how it was found.", float64(count), "outcome", found)
	}

	uses(hit, counts.Hit)
	uses(reattach, counts.Reattach)
	uses(rebuild, counts.Rebuild)
	sample("replica_syncs_total", "Times that changes were applied to a replica.", float64(counts.Syncs))
	sample("replica_reindexes_total", "Times that a replica's indexes were rebuilt.", float64(counts.Reindexes))
	sample("replicas_attached", "Replicas that are attached.", float64(counts.Attached))
}
