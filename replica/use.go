package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// How a replica was found.
const (
	hit      = "hit"
	reattach = "reattach"
	rebuild  = "rebuild"
)

// use is one query's hold on the replicas of its tables, in the order of their files.
type use struct {
	*Pool
	home    *home
	resolve func(context.Context) (*query.Inputs, error)

	inputs   *query.Inputs
	tables   []query.Table
	replicas []*replica
	held     []int64
	reports  map[string]*api.TableReport
	// distrusted holds the files that a query has failed on, and that must be built again.
	distrusted map[string]bool
}

// errMoved means that what a query holds is no longer what it needs.
var errMoved = errors.New("the tables kept changing")

// with runs work once the replicas of a query's tables all equal those tables at one snapshot.
func (p *Pool) with(ctx context.Context, resolve func(context.Context) (*query.Inputs, error), work func(*engine.Session, *use) error) error {
	h, err := p.open()
	if err != nil {
		return err
	}
	u := &use{Pool: p, home: h, resolve: resolve, reports: map[string]*api.TableReport{}, distrusted: map[string]bool{}}
	const mostTries = 32
	for tries, failures := 0, 0; ; tries++ {
		var failed bool
		if err = u.acquire(ctx); err == nil {
			err = h.engine.With(ctx, func(s *engine.Session) error {
				if slices.ContainsFunc(u.replicas, func(r *replica) bool { return r.generation != s.Generation }) {
					return errMoved
				}
				err := h.scratch.Hide(work(s, u))
				failed = err != nil && fault.Failed.Is(err) && ctx.Err() == nil && !errors.Is(err, engine.ErrMemory) && !errors.Is(err, engine.ErrRestarted)
				return err
			})
			for i := 0; failed && i < len(u.replicas); i++ { // DuckDB has found a file damaged, or has failed itself
				u.distrusted[u.replicas[i].file] = true
			}
			u.release()
		}
		if failed {
			failures++
		}
		if tries == mostTries || !errors.Is(err, errMoved) && !errors.Is(err, engine.ErrRestarted) && (!failed || failures > 1) {
			return err
		}
	}
}

func (u *use) look(ctx context.Context) (files []string, err error) {
	if u.inputs, err = u.resolve(ctx); err != nil {
		return nil, err
	}
	u.tables = slices.SortedFunc(slices.Values(u.inputs.Tables), func(a, b query.Table) int { return strings.Compare(u.home.fileOf(a), u.home.fileOf(b)) })
	for _, table := range u.tables {
		files = append(files, u.home.fileOf(table))
	}
	return files, nil
}

func (u *use) isCurrent(i int) bool {
	r := u.replicas[i]
	return r.version == u.tables[i].Version() && r.generation == u.home.engine.Generation() && !u.distrusted[r.file] && r.isIntact()
}

// acquire pins and locks the replicas. It takes the whole lock only of those that need a sync, and
// looks at the head again once it has them, since another query may have moved them past what it saw.
func (u *use) acquire(ctx context.Context) error {
	files, err := u.look(ctx)
	if err != nil {
		return err
	}
	if u.replicas, err = u.pin(ctx, files); err != nil {
		return err
	}
	weights := slices.Repeat([]int64{1}, len(files))
	for first := true; ; first = false {
		err := u.lock(ctx, weights)
		if err == nil && !first {
			var again []string
			if again, err = u.look(ctx); err == nil && !slices.Equal(again, files) {
				err = errMoved
			}
		}
		if err != nil {
			u.release()
			return err
		}
		ready := true
		for i := range files {
			if weights[i] != wholeLock && !u.isCurrent(i) {
				weights[i], ready = wholeLock, false
			}
		}
		if ready {
			return u.syncAll(ctx)
		}
		u.unlock()
	}
}

func (u *use) lock(ctx context.Context, weights []int64) error {
	for i, weight := range weights {
		if u.replicas[i].lock.Acquire(ctx, weight) != nil {
			return fmt.Errorf("waiting for the replica of %s, which is being built or read: %w", u.tables[i].Name, context.Cause(ctx))
		}
		u.held = append(u.held, weight)
	}
	return nil
}

func (u *use) unlock() {
	for i, weight := range u.held {
		u.replicas[i].lock.Release(weight)
	}
	u.held = nil
}

func (u *use) release() {
	u.unlock()
	u.unpin(u.replicas)
}

// syncAll brings the replicas whose whole lock is held up to date, and shares their locks again. A
// rebuild can outlast its caller's patience, so it goes on without them, for the next to use.
func (u *use) syncAll(ctx context.Context) error {
	for i, table := range u.tables {
		if file, label := u.replicas[i].file, table.Point.Label(); u.held[i] == 1 && u.reports[file] == nil {
			u.hits.Add(1)
			u.reports[file] = &api.TableReport{Table: table.Name.String(), Cache: hit, Sync: &api.SyncResult{From: label, To: label, Skipped: true}}
		}
	}
	if !slices.Contains(u.held, wholeLock) {
		return nil
	}
	var claimed atomic.Bool
	done := make(chan error, 1)
	u.mu.Lock()
	if u.life.Err() != nil {
		u.mu.Unlock()
		u.release()
		return errors.New("the process is stopping")
	}
	u.syncing.Go(func() {
		var err error
		for i := 0; err == nil && i < len(u.replicas); i++ {
			if r := u.replicas[i]; u.held[i] == wholeLock {
				u.reports[r.file], err = u.sync(r, u.tables[i], u.distrusted[r.file])
				delete(u.distrusted, r.file)
				r.lock.Release(wholeLock - 1)
				u.held[i] = 1
			}
		}
		if abandoned := !claimed.CompareAndSwap(false, true); abandoned || err != nil {
			u.release()
		}
		done <- err
	})
	u.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	if claimed.CompareAndSwap(false, true) {
		return fmt.Errorf("a replica is still being built, which goes on; try again shortly: %w", context.Cause(ctx))
	}
	return <-done
}
