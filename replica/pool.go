package replica

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/snapshots"
)

// Pool is a process's replicas. It touches the disk, and starts DuckDB, only once one is needed.
type Pool struct {
	options Options
	roots   *snapshots.Roots
	logger  *slog.Logger
	indexes []indexRule

	// life ends at Close. Syncs run under it, and not under the context of the query that began them.
	life    context.Context
	stop    context.CancelFunc
	syncing sync.WaitGroup

	// opening is held while the home is made, on first use.
	opening sync.Mutex
	opened  atomic.Pointer[home]

	// statements holds parsed queries and the columns of their results.
	statements *memo.Cache[string, any]
	declared   declarations
	counters   counters

	// mu guards the fields below. A replica's own lock is never waited for while it is held.
	mu sync.Mutex
	// resident holds the replicas that have a seat, by file.
	resident map[string]*replica
	// changed is closed, and replaced, when a replica becomes idle or leaves.
	changed chan struct{}
	// aliases counts the replicas that have ever had a seat, so that each gets a name of its own in DuckDB.
	aliases int
	// tooBig holds, for the files of tables that did not fit, the bytes that the tables had in the lake then.
	tooBig map[string]int64
}

// statementsBudget is the memory for Pool.statements.
const statementsBudget = 8 << 20

// New returns a pool over some roots.
func New(roots *snapshots.Roots, options Options) (*Pool, error) {
	options = options.withDefaults()
	if options.Attached < 0 || options.Connections < 0 {
		return nil, fault.Usage.Errorf("‹replicas› and ‹pool_size› cannot be negative")
	}
	indexes, err := parseIndexRules(options.Indexes)
	if err != nil {
		return nil, err
	}

	life, stop := context.WithCancel(context.Background())
	return &Pool{
		options:    options,
		roots:      roots,
		logger:     roots.Options.Logger,
		indexes:    indexes,
		life:       life,
		stop:       stop,
		statements: memo.New[string, any](statementsBudget),
		declared:   declarations{definitions: map[string]string{}},
		resident:   map[string]*replica{},
		changed:    make(chan struct{}),
		tooBig:     map[string]int64{},
	}, nil
}

// open returns the pool's folder and engine. After a failure, the next call tries again.
func (p *Pool) open() (*home, error) {
	p.opening.Lock()
	defer p.opening.Unlock()
	if h := p.opened.Load(); h != nil {
		return h, nil
	}

	h, err := openHome(p.roots.Options.CacheDir, p.options)
	if err != nil {
		return nil, err
	}
	p.opened.Store(h)
	return h, nil
}

// startSync runs work in the background, where Close waits for it. It reports false once Close has been called.
func (p *Pool) startSync(work func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return false
	}

	p.syncing.Go(work)
	return true
}

// Close ends the syncs under way, and detaches every replica.
func (p *Pool) Close() {
	p.mu.Lock() // so that startSync cannot add to the group once the wait has begun
	p.stop()
	p.mu.Unlock()
	p.syncing.Wait()

	if h := p.opened.Load(); h != nil {
		h.close()
	}
}
