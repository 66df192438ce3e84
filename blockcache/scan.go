package blockcache

import (
	"context"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/internal/platform/loan"
)

// Upcoming returns, in order, up to count files that follow one in the listing that a reader is going through.
type Upcoming func(ctx context.Context, after uint64, count int) []*ScanFile

// Scan fetches ahead of the readers of one table. It learns which columns they read, and fetches those
// in the row groups and the files that come next. How far ahead grows with how much they have read,
// so a glance at one file costs little.
type Scan struct {
	cache    *Cache
	upcoming Upcoming

	// mu guards the rest. Every read takes it, so the planner lets go of it before it calls upcoming.
	mu      sync.Mutex
	pattern *pattern
	// planning is set while the planner runs. There is never more than one.
	planning bool
}

// NewScan returns a scan for one table.
func (c *Cache) NewScan(upcoming Upcoming) *Scan { return &Scan{cache: c, upcoming: upcoming} }

// Read is [File.Read], and asks at once for what surely follows the range.
func (s *Scan) Read(ctx context.Context, f *ScanFile, offset, length int64) ([][]byte, error) {
	reads, err := f.start(offset, length, loan.From(ctx))
	if err != nil {
		return nil, err
	}

	missed := slices.ContainsFunc(reads, pending.needsStore)
	s.observe(f, offset, min(length, f.Size()-offset), missed)
	return s.cache.finish(ctx, reads)
}

// observe learns from a read, queues what the read suggests, and starts the planner if there is news for it.
func (s *Scan) observe(f *ScanFile, offset, length int64, missed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pattern == nil || s.pattern.isStale() {
		s.pattern = newPattern(s.cache)
	}

	guessed := s.pattern.learn(f, offset, length, missed)
	if !s.pattern.missed {
		return
	}

	s.cache.ahead.addUrgent(guessed.next)
	s.cache.ahead.add(guessed.later)
	if s.pattern.changed && !s.planning {
		s.planning = s.cache.spawn(s.plan)
	}
}
