package snapshots

import "sync"

// A retirement is the moment when a snapshot or a file that was readable no longer is: an expiry, a
// deleted tag, a run of gc, or a change to the set of roots.

// listeners are those who wait for retirements.
type listeners struct {
	mu sync.Mutex
	// standing has the channels of OnRetired. Each has room for one value.
	standing map[chan struct{}]bool
}

// OnRetired returns a channel that receives a value after each retirement: when a snapshot or a file that was
// readable no longer is. Every caller gets a channel of its own. Retirements that happen while a value
// waits in it are told by that one value. After stop, no more is sent; the channel is never closed.
func (r *Roots) OnRetired() (events <-chan struct{}, stop func()) {
	l := &r.listeners
	own := make(chan struct{}, 1)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.standing == nil {
		l.standing = map[chan struct{}]bool{}
	}
	l.standing[own] = true

	return own, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.standing, own)
	}
}

// retire tells every listener of a retirement. It waits for none of them.
func (r *Roots) retire() {
	l := &r.listeners
	l.mu.Lock()
	defer l.mu.Unlock()

	for events := range l.standing {
		notify(events)
	}
	notify(r.Retired)
}

// notify sends a value unless one is waiting already.
func notify(events chan<- struct{}) {
	select {
	case events <- struct{}{}:
	default:
	}
}
