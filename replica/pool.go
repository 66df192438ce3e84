// Package replica answers point lookups and SQL from indexed DuckDB copies of tables.
//
// A replica is a cache, never truth. It is one DuckDB file for one table, attached on demand to the
// [Pool]'s one instance. Before each use it is synced: if its watermark is not the table's current
// state, the changes since are applied, or failing that it is built again. So whatever happens to the
// file, the worst outcome is a rebuild.
package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/snapshots"
)

// The defaults of Options.
const (
	DefaultAttached     = 16
	DefaultDiskSize     = 10 << 30
	DefaultMemory       = 1 << 30
	DefaultConnections  = 24
	DefaultReindexFloor = 100_000
)

// Options configure a Pool. The replicas live under the roots' cache folder.
type Options struct {
	// Attached is how many replicas may be attached at once, and DiskSize the bytes that all may take.
	Attached int
	DiskSize int64
	// Memory is DuckDB's budget, and Connections the size of the process's one pool of them.
	Memory      int64
	Connections int
	// Indexes are TABLE.COLUMN. A table that has none here is indexed by its column id, if it has one.
	Indexes []string
	// ReindexFloor is how many rows must have changed, besides a quarter of the table, before its indexes are rebuilt.
	ReindexFloor int64
}

// Counts say how replicas were found when they were needed.
type Counts struct {
	Hit       int64 `json:"hit"`
	Reattach  int64 `json:"reattach"`
	Rebuild   int64 `json:"rebuild"`
	Syncs     int64 `json:"syncs"`
	Reindexes int64 `json:"reindexes"`
	Attached  int   `json:"attached"`
}

// Pool is a process's replicas. It touches the disk, and starts DuckDB, only once one is needed.
type Pool struct {
	options Options
	roots   *snapshots.Roots
	logger  *slog.Logger
	indexes []indexRule
	// open gives the pool its folder and its engine.
	open    func() (*home, error)
	opened  atomic.Pointer[home]
	life    context.Context
	stop    context.CancelFunc
	syncing sync.WaitGroup
	// statements holds parsed queries and the columns of their results.
	statements *memo.Cache[string, any]

	hits, reattaches, rebuilds, syncs, reindexes atomic.Int64
	// declaring orders the making of views, which DuckDB would otherwise report as conflicts.
	declaring sync.Mutex
	declared  map[string]string

	mu       sync.Mutex
	resident map[string]*replica
	// changed is closed, and replaced, when a replica becomes idle or leaves.
	changed chan struct{}
	aliases int
	// tooBig holds, for tables that did not fit, the bytes that they had in the lake then.
	tooBig map[string]int64
}

type indexRule struct {
	root   string
	table  names.Table
	column string
}

// New returns a pool over some roots.
func New(roots *snapshots.Roots, options Options) (*Pool, error) {
	options.Attached, options.DiskSize = cmp.Or(options.Attached, DefaultAttached), cmp.Or(options.DiskSize, DefaultDiskSize)
	options.Memory, options.Connections = cmp.Or(options.Memory, DefaultMemory), cmp.Or(options.Connections, DefaultConnections)
	options.ReindexFloor = cmp.Or(options.ReindexFloor, DefaultReindexFloor)
	if options.Attached < 0 || options.Connections < 0 {
		return nil, fault.Usage.Errorf("‹replicas› and ‹pool_size› cannot be negative")
	}
	p := &Pool{
		options: options, roots: roots, logger: roots.Options.Logger, statements: memo.New[string, any](8 << 20), declared: map[string]string{},
		resident: map[string]*replica{}, changed: make(chan struct{}), tooBig: map[string]int64{},
	}
	for _, text := range options.Indexes {
		parts, err := names.Split(text, '.')
		if err != nil || len(parts) < 2 || len(parts) > 4 {
			return nil, fault.Usage.Errorf("‹index› %s is not of the form TABLE.COLUMN", text)
		}
		parts = slices.Concat([]string{"", names.DefaultSchema}[:min(4-len(parts), 2)], parts)
		p.indexes = append(p.indexes, indexRule{parts[0], names.Table{Schema: parts[1], Name: parts[2]}.Fold(), parts[3]})
	}
	p.life, p.stop = context.WithCancel(context.Background())
	var opening sync.Mutex
	p.open = func() (h *home, err error) {
		opening.Lock()
		defer opening.Unlock()
		if h = p.opened.Load(); h == nil {
			if h, err = openHome(roots.Options.CacheDir, options); err == nil {
				p.opened.Store(h)
			}
		}
		return h, err
	}
	return p, nil
}

// Close ends the syncs under way, and detaches every replica.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.syncing.Wait()
	if h := p.opened.Load(); h != nil {
		h.close()
	}
}

// Counts returns the counts so far.
func (p *Pool) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Counts{p.hits.Load(), p.reattaches.Load(), p.rebuilds.Load(), p.syncs.Load(), p.reindexes.Load(), len(p.resident)}
}

// Sample reports the counts.
func (p *Pool) Sample(sample telemetry.Sample) {
	counts := p.Counts()
	for outcome, count := range map[string]int64{hit: counts.Hit, reattach: counts.Reattach, rebuild: counts.Rebuild} {
		sample("replica_uses_total", "Uses of a replica, by how it was found.", float64(count), "outcome", outcome)
	}
	sample("replica_syncs_total", "Times that changes were applied to a replica.", float64(counts.Syncs))
	sample("replica_reindexes_total", "Times that a replica's indexes were rebuilt.", float64(counts.Reindexes))
	sample("replicas_attached", "Replicas that are attached.", float64(counts.Attached))
}

// announce wakes those who wait for a slot. The caller holds p.mu.
func (p *Pool) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// pin gives each file a slot, all at once so that two queries cannot each hold half of what they need.
// A pinned replica is never detached.
func (p *Pool) pin(ctx context.Context, files []string) (pinned []*replica, err error) {
	if len(files) > p.options.Attached {
		return nil, fault.Invalid.Errorf("the query reads %d tables, but only %d replicas may be attached; raise ‹replicas›", len(files), p.options.Attached)
	}
	var patience <-chan time.Time
	for {
		p.mu.Lock()
		pinned, victim := p.tryPin(files)
		changed := p.changed
		p.mu.Unlock()
		if pinned != nil {
			return pinned, nil
		}
		if victim != nil {
			if err = p.evict(victim); err == nil {
				continue
			}
		}
		if patience == nil {
			patience = time.After(p.roots.Options.Timeout * 9 / 10)
		}
		select {
		case <-changed:
		case <-time.After(detachRest):
		case <-patience:
			return nil, errors.Join(fmt.Errorf("all %d replicas stayed in use for too long; try again, or raise ‹replicas›", p.options.Attached), err)
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for one of the %d replicas to fall idle: %w", p.options.Attached, context.Cause(ctx))
		}
	}
}

// detachRest is how long a replica that could not be detached is left alone.
const detachRest = time.Second

// tryPin returns the replicas if there is room for them, and otherwise perhaps one to evict. The caller holds p.mu.
func (p *Pool) tryPin(files []string) (pinned []*replica, victim *replica) {
	missing := 0
	for _, file := range files {
		if r := p.resident[file]; r == nil {
			missing++
		} else if r.leaving {
			return nil, nil
		}
	}
	if len(p.resident)+missing > p.options.Attached {
		return nil, p.takeIdlest(files)
	}
	pinned = make([]*replica, len(files))
	for i, file := range files {
		if p.resident[file] == nil {
			p.aliases++
			p.resident[file] = newReplica(file, p.aliases)
		}
		pinned[i] = p.resident[file]
		pinned[i].users++
	}
	return pinned, nil
}

// takeIdlest marks the idle replica that has been unused for longest as leaving. The caller holds p.mu.
func (p *Pool) takeIdlest(spare []string) (victim *replica) {
	for _, r := range p.resident {
		if r.users == 0 && !r.leaving && !slices.Contains(spare, r.file) && time.Since(r.stuck) > detachRest && (victim == nil || r.used.Before(victim.used)) {
			victim = r
		}
	}
	if victim != nil {
		victim.leaving = true
	}
	return victim
}

func (p *Pool) unpin(pinned []*replica) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range pinned {
		r.users, r.used = r.users-1, time.Now()
	}
	p.announce()
}

// evict detaches a replica that is leaving. If that fails, it stays, and its file is left alone.
func (p *Pool) evict(r *replica) error {
	err := p.opened.Load().engine.With(p.life, func(s *engine.Session) error { return r.detach(s) })
	if err == nil {
		_ = os.Chtimes(r.file, r.used, r.used) // which orders the files for deletion
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.leaving = false; err != nil {
		r.stuck = time.Now()
	} else {
		delete(p.resident, r.file)
	}
	p.announce()
	return err
}
