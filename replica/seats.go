package replica

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// A pool has Options.Attached seats, and only a replica that has one may be attached. A query claims the
// replicas that it reads. One that nobody has claimed is idle, and is evicted when its seat is needed.

// detachRest is how long a replica that could not be detached is left alone.
const detachRest = time.Second

// claim gives each file a seat, all at once so that two queries cannot each hold half of what they need.
// A claimed replica is never detached.
func (p *Pool) claim(ctx context.Context, files []string) ([]*replica, error) {
	seats := p.options.Attached
	if len(files) > seats {
		return nil, fault.Invalid.Errorf("the query reads %d tables, but only %d replicas may be attached; raise ‹replicas›", len(files), seats)
	}

	var patience <-chan time.Time
	var evictErr error
	for {
		p.mu.Lock()
		claimed, victim := p.tryClaim(files)
		changed := p.changed
		p.mu.Unlock()
		if claimed != nil {
			return claimed, nil
		}

		if victim != nil {
			evictErr = p.evict(victim)
			if evictErr == nil {
				continue
			}
		}

		if patience == nil { // a little less than the caller's, so that the message can say what was wrong
			patience = time.After(p.roots.Options.Timeout * 9 / 10)
		}
		select {
		case <-changed:
		case <-time.After(detachRest):
		case <-patience:
			busy := fmt.Errorf("all %d replicas stayed in use for too long; try again, or raise ‹replicas›", seats)
			return nil, markedError{error: errors.Join(busy, evictErr), sentinel: ErrBusy}
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for one of the %d replicas to fall idle: %w", seats, context.Cause(ctx))
		}
	}
}

// tryClaim returns the replicas if there is room for them, and otherwise perhaps one to evict. The caller holds p.mu.
func (p *Pool) tryClaim(files []string) (claimed []*replica, victim *replica) {
	missing := 0
	for _, file := range files {
		r := p.resident[file]
		if r == nil {
			missing++
		} else if r.leaving {
			return nil, nil
		}
	}
	if len(p.resident)+missing > p.options.Attached {
		return nil, p.chooseVictim(files)
	}

	claimed = make([]*replica, len(files))
	for i, file := range files {
		if p.resident[file] == nil {
			p.aliases++
			p.resident[file] = newReplica(file, p.aliases)
		}
		claimed[i] = p.resident[file]
		claimed[i].users++
	}
	return claimed, nil
}

// chooseVictim marks as leaving the idle replica that has been unused for longest, other than those of
// the spared files. It returns nil if there is none. The caller holds p.mu, and must then evict the victim.
func (p *Pool) chooseVictim(spared []string) *replica {
	var victim *replica
	for _, r := range p.resident {
		isIdle := r.users == 0 && !r.leaving
		isResting := time.Since(r.stuck) <= detachRest
		if !isIdle || isResting || slices.Contains(spared, r.file) {
			continue
		}
		if victim == nil || r.used.Before(victim.used) {
			victim = r
		}
	}

	if victim != nil {
		victim.leaving = true
	}
	return victim
}

func (p *Pool) unclaim(claimed []*replica) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, r := range claimed {
		r.users--
		r.used = time.Now()
	}
	p.announce()
}

// evict detaches a replica that is leaving. If that fails, it stays, and its file is left alone.
func (p *Pool) evict(r *replica) error {
	if err := p.opened.Load().engine.With(p.life, r.detach); err != nil {
		p.keepStuck(r)
		return err
	}

	_ = os.Chtimes(r.file, r.used, r.used) // the time only orders the files for deletion
	p.freeSeat(r)
	return nil
}

func (p *Pool) keepStuck(r *replica) {
	p.mu.Lock()
	defer p.mu.Unlock()

	r.leaving = false
	r.stuck = time.Now()
	p.announce()
}

func (p *Pool) freeSeat(r *replica) {
	p.mu.Lock()
	defer p.mu.Unlock()

	delete(p.resident, r.file)
	p.announce()
}

// announce wakes those who wait for a seat. The caller holds p.mu.
func (p *Pool) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}
