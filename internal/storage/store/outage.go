package store

import (
	"sync"
	"time"
)

// outage is a run of attempts that have all found a store unavailable.
type outage struct {
	// mu guards the rest.
	mu sync.Mutex
	// began is when the first of them began, and seen when the last ended. Both are zero if there is none.
	began, seen time.Time
	// probed is when a call last had the time for a whole attempt.
	probed time.Time
}

func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.began = time.Time{}
	o.seen = time.Time{}
}

// extend adds an attempt that has waited in vain. After a gap, what came before says nothing of the present.
func (o *outage) extend(waited, gap time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Sub(o.seen) > waited+gap {
		o.began = now.Add(-waited)
		o.probed = now
	}
	o.seen = now
}

// patienceWhileDown is short, so that calls fail fast. Now and then one call gets the time for a whole attempt,
// or a store that has come back but is slow would never be seen to answer.
func (s *Store) patienceWhileDown() time.Duration {
	s.outage.mu.Lock()
	defer s.outage.mu.Unlock()
	if time.Since(s.outage.probed) < 2*s.Patience {
		return shortestStall
	}
	s.outage.probed = time.Now()
	return s.stall
}

// IsDown reports whether the store has answered nothing for most of its Patience, and was still failing
// lately. Calls then give up after a short try, since someone has already waited in vain.
func (s *Store) IsDown() bool {
	s.outage.mu.Lock()
	defer s.outage.mu.Unlock()
	isRecent := time.Since(s.outage.seen) < s.Patience
	return isRecent && s.outage.seen.Sub(s.outage.began) >= s.Patience*3/4
}
