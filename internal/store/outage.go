package store

import (
	"sync"
	"time"
)

// outage is a run of attempts that have all found a store unavailable.
type outage struct {
	mu sync.Mutex
	// began is when the first of them began, and seen when the last ended. Both are zero if there is none.
	began, seen time.Time
}

func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.began, o.seen = time.Time{}, time.Time{}
}

// extend adds an attempt. After a gap, what came before says nothing of the present.
func (o *outage) extend(attemptBegan time.Time, gap time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if attemptBegan.Sub(o.seen) > gap {
		o.began = attemptBegan
	}
	o.seen = time.Now()
}

// IsDown reports whether the store has answered nothing for most of its Patience, and was still failing
// lately. Calls then give up after a short try, since someone has already waited in vain.
func (s *Store) IsDown() bool {
	s.outage.mu.Lock()
	defer s.outage.mu.Unlock()
	isRecent := time.Since(s.outage.seen) < s.Patience
	return isRecent && s.outage.seen.Sub(s.outage.began) >= s.Patience*3/4
}
