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

// resolver finds what a query reads, at the head.
type resolver func(context.Context) (*query.Inputs, error)

// use is one query's hold on the replicas of its tables.
type use struct {
	pool    *Pool
	home    *home
	resolve resolver
	inputs  *query.Inputs

	// These three are in the order of the files' paths, so that all queries lock replicas in one order.
	// Held is the weight with which each replica's lock is held.
	tables   []query.Table
	replicas []*replica
	held     []int64

	// reports say, by file, how each replica was found.
	reports map[string]*api.TableReport
	// distrusted holds the files that the query has failed on, and that must be built again.
	distrusted map[string]bool
}

// errMoved means that what a query holds is no longer what it needs.
var errMoved = errors.New("the tables kept changing")

// mostRetries bounds how often a query starts again.
const mostRetries = 32

// with runs work once the replicas of a query's tables all equal those tables at one snapshot.
// Work must be safe to repeat.
func (p *Pool) with(ctx context.Context, resolve resolver, work func(*engine.Session, *use) error) error {
	h, err := p.open()
	if err != nil {
		return err
	}
	u := &use{pool: p, home: h, resolve: resolve, reports: map[string]*api.TableReport{}, distrusted: map[string]bool{}}

	failures := 0
	for retries := 0; ; retries++ {
		suspectsDamage, err := u.try(ctx, work)
		if suspectsDamage {
			failures++
		}

		wasOvertaken := errors.Is(err, errMoved) || errors.Is(err, engine.ErrRestarted)
		isFirstFailure := suspectsDamage && failures == 1
		isRetryable := wasOvertaken || isFirstFailure
		if !isRetryable || retries == mostRetries {
			return err
		}
	}
}

// try runs work once. If that fails in a way that a damaged file could explain, the next try builds the replicas again.
func (u *use) try(ctx context.Context, work func(*engine.Session, *use) error) (suspectsDamage bool, err error) {
	if err := u.acquire(ctx); err != nil {
		return false, err
	}
	defer u.release()

	err = u.home.engine.With(ctx, func(s *engine.Session) error {
		for _, r := range u.replicas {
			if r.generation != s.Generation {
				return errMoved
			}
		}

		err := u.home.scratch.Hide(work(s, u))
		suspectsDamage = mayBeDamage(err) && ctx.Err() == nil
		return err
	})

	if suspectsDamage {
		for _, r := range u.replicas {
			u.distrusted[r.file] = true
		}
	}
	return suspectsDamage, err
}

// mayBeDamage reports whether an error is neither the query's own fault nor a known trouble of the engine.
func mayBeDamage(err error) bool { return fault.Failed.Is(err) && !isEngineTrouble(err) }

// isEngineTrouble reports whether an error says nothing about the file that was being read or written.
func isEngineTrouble(err error) bool {
	return errors.Is(err, engine.ErrMemory) || errors.Is(err, engine.ErrRestarted)
}

// acquire claims the replicas, brings them up to date and shares their locks. Unless it fails, the caller must release them.
func (u *use) acquire(ctx context.Context) error {
	files, err := u.look(ctx)
	if err != nil {
		return err
	}
	u.replicas, err = u.pool.claim(ctx, files)
	if err != nil {
		return err
	}

	if err := u.lockAsNeeded(ctx, files); err != nil {
		u.release()
		return err
	}
	u.reportHits()

	if !slices.Contains(u.held, wholeLock) {
		return nil
	}
	return u.syncInBackground(ctx)
}

// look resolves the query's tables at the head, and returns their files.
func (u *use) look(ctx context.Context) (files []string, err error) {
	u.inputs, err = u.resolve(ctx)
	if err != nil {
		return nil, err
	}

	u.tables = slices.Clone(u.inputs.Tables)
	slices.SortFunc(u.tables, func(a, b query.Table) int { return strings.Compare(u.home.fileOf(a), u.home.fileOf(b)) })
	for _, table := range u.tables {
		files = append(files, u.home.fileOf(table))
	}
	return files, nil
}

// lockAsNeeded takes the whole lock of the replicas that need a sync, and shares that of the others.
func (u *use) lockAsNeeded(ctx context.Context, files []string) error {
	weights := slices.Repeat([]int64{sharedLock}, len(files))
	if err := u.lock(ctx, weights); err != nil {
		return err
	}

	for {
		stale := u.staleAndShared()
		if len(stale) == 0 {
			return nil
		}
		for _, i := range stale {
			weights[i] = wholeLock
		}

		u.unlock()
		if err := u.lock(ctx, weights); err != nil {
			return err
		}

		// Meanwhile another query may have moved the replicas past the head that this one saw.
		filesNow, err := u.look(ctx)
		if err != nil {
			return err
		}
		if !slices.Equal(filesNow, files) {
			return errMoved
		}
	}
}

// staleAndShared returns the positions of the replicas that need a sync, and whose whole lock is not held.
func (u *use) staleAndShared() (positions []int) {
	for i, weight := range u.held {
		if weight == sharedLock && !u.isCurrent(u.replicas[i], u.tables[i]) {
			positions = append(positions, i)
		}
	}
	return positions
}

// isCurrent reports whether a replica can answer for a table as it is. The caller holds the replica's lock.
func (u *use) isCurrent(r *replica, table query.Table) bool {
	if r.version != table.Version() || r.generation != u.home.engine.Generation() {
		return false
	}
	return !u.distrusted[r.file] && r.isIntact()
}

func (u *use) lock(ctx context.Context, weights []int64) error {
	for i, weight := range weights {
		if err := u.replicas[i].lock.Acquire(ctx, weight); err != nil {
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
	u.pool.unclaim(u.replicas)
}

// reportHits reports the replicas that need no sync, unless an earlier try has reported them.
func (u *use) reportHits() {
	for i, table := range u.tables {
		file := u.replicas[i].file
		if u.held[i] != sharedLock || u.reports[file] != nil {
			continue
		}

		label := table.Point.Label()
		u.reports[file] = &api.TableReport{
			Table: table.Name.String(),
			Cache: hit,
			Sync:  &api.SyncResult{From: label, To: label, Skipped: true},
		}
		u.pool.counters.addUse(hit)
	}
}

// syncInBackground waits for syncStale. A rebuild can outlast its caller's patience, so it goes on without them,
// for the next to use. If this fails, the replicas have been released, or will be when the syncs end.
func (u *use) syncInBackground(ctx context.Context) error {
	// Decided is set by whichever comes first: the end of the syncs, or the caller's giving up.
	var decided atomic.Bool
	done := make(chan error, 1)

	started := u.pool.startSync(func() {
		err := u.syncStale()
		callerWaits := decided.CompareAndSwap(false, true)
		if err != nil || !callerWaits {
			u.release()
		}
		done <- err
	})
	if !started {
		u.release()
		return errors.New("the process is stopping")
	}

	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}

	stillSyncing := decided.CompareAndSwap(false, true)
	if stillSyncing {
		return fmt.Errorf("a replica is still being built, which goes on; try again shortly: %w", context.Cause(ctx))
	}
	return <-done
}

// syncStale brings the replicas whose whole lock is held up to date, and shares their locks again.
func (u *use) syncStale() error {
	for i, r := range u.replicas {
		if u.held[i] != wholeLock {
			continue
		}

		report, err := u.pool.sync(u.home, r, u.tables[i], u.distrusted[r.file])
		u.reports[r.file] = report
		delete(u.distrusted, r.file)

		r.lock.Release(wholeLock - sharedLock)
		u.held[i] = sharedLock
		if err != nil {
			return err
		}
	}
	return nil
}
