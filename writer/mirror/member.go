package mirror

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// member is a table of a warehouse. It knows which of its versions each of the warehouse's snapshots has.
type member struct {
	*followed
	warehouse *warehouse
	name      names.Table
	isGone    atomic.Bool

	// looking is held for a whole look, and guards the rest.
	looking        ctxlock.Mutex
	lastLookFailed bool
	sightings      []sighting
	// forgotten is the last snapshot of the sightings that have been dropped.
	forgotten int64
	// decided has the answers that came from the table's history, of which it may since have lost some.
	decided map[int64]lakes.Version
}

// sighting is a run of looks that found one version to be the newest.
type sighting struct {
	version lakes.Version
	// first and last are the newest snapshots when the first and the last of those looks began.
	first, last int64
	// began is the time of the first look.
	began int64
}

const mostSightings = 4096

func newMember(w *warehouse, name names.Table) *member {
	open := func(ctx context.Context) (lakes.Lake, error) { return w.source.Open(ctx, name) }
	return &member{
		followed:  newFollowed(w.shop, name.String(), lakes.NewReopening(nil, open)),
		warehouse: w,
		name:      name,
		looking:   ctxlock.New(),
		forgotten: -1,
		decided:   map[int64]lakes.Version{},
	}
}

func (m *member) at(ctx context.Context, snapshot int64) (foreign.Table, error) {
	version, err := m.versionAt(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	return m.withVersion(version), nil
}

func (m *member) withVersion(version lakes.Version) tableVersion {
	return tableVersion{table: m.table(lakes.OnlyTable), version: version, name: m.name, member: m}
}

// versionAt always gives the same answer for a snapshot, or an error.
func (m *member) versionAt(ctx context.Context, snapshot int64) (lakes.Version, error) {
	if err := m.looking.Lock(ctx); err != nil {
		return lakes.Version{}, err
	}
	defer m.looking.Unlock()

	if snapshot <= m.forgotten {
		return lakes.Version{}, fault.NotFound.Errorf("for table %s, snapshot %d %w; read its @version instead", m.name, snapshot, catalog.ErrExpired)
	}
	if len(m.sightings) == 0 || m.sightings[len(m.sightings)-1].last < snapshot {
		if err := m.lookAgain(ctx); err != nil {
			return lakes.Version{}, err
		}
	}

	at, _ := slices.BinarySearchFunc(m.sightings, snapshot, func(s sighting, n int64) int { return cmp.Compare(s.last, n) })
	seen := m.sightings[at]
	if seen.includes(snapshot) {
		return seen.version, nil
	}
	return m.decide(ctx, snapshot, at)
}

// includes reports whether a snapshot, which is later than the sighting before, has this one's version.
func (s sighting) includes(snapshot int64) bool {
	if snapshot > s.first || s.version.Micros <= instantOf(snapshot) {
		return true
	}
	// A time that is later than the look itself comes from a clock that is ahead, or from a lake that keeps none.
	return snapshot == s.first && s.version.Micros >= s.began
}

func (m *member) lookAgain(ctx context.Context) error {
	seen := sighting{first: m.warehouse.head.Load(), began: time.Now().UnixMicro()}
	err := m.look(ctx)
	if err != nil {
		return m.noteFailure(err)
	}
	m.isGone.Store(false)
	if m.lastLookFailed { // a mirror may have the version already, and then nothing else would clear the failure
		m.board.settle(m.name.String(), nil)
		m.lastLookFailed = false
	}

	seen.version = m.latest().newest
	seen.last = seen.first
	last := len(m.sightings) - 1
	if last >= 0 && m.sightings[last].version.Is(seen.version) {
		m.sightings[last].last = seen.last
		return nil
	}

	m.sightings = append(m.sightings, seen)
	if len(m.sightings) > mostSightings {
		m.forgotten = m.sightings[0].last
		m.sightings = m.sightings[1:]
		maps.DeleteFunc(m.decided, func(snapshot int64, _ lakes.Version) bool { return snapshot <= m.forgotten })
	}
	return nil
}

// noteFailure takes the error of a look, and returns that for the reader.
func (m *member) noteFailure(err error) error {
	m.isGone.Store(fault.NotFound.Is(err))
	if fault.NotFound.Is(err) {
		m.board.settle(m.name.String(), nil)
		return err
	}

	err = explain(m.name.String(), err)
	m.board.settle(m.name.String(), err)
	m.lastLookFailed = true
	return err
}

// decide finds the version of a snapshot that was made before the version of a sighting.
func (m *member) decide(ctx context.Context, snapshot int64, at int) (lakes.Version, error) {
	if version, isDecided := m.decided[snapshot]; isDecided {
		return version, nil
	}
	seen := m.sightings[at].version
	now := m.latest()

	version, err := now.asOf(ctx, instantOf(snapshot), seen)
	if err != nil && !fault.NotFound.Is(err) {
		return lakes.Version{}, err
	}
	switch {
	case at > 0 && (err != nil || version.ID < m.sightings[at-1].version.ID):
		version = m.sightings[at-1].version
	case at == 0 && now.summary.HasNoHistory && snapshot >= m.warehouse.began:
		version = seen
	case err != nil:
		return lakes.Version{}, fmt.Errorf("table %s: %w", m.name, err)
	}

	m.decided[snapshot] = version
	return version, nil
}

// changes returns where a mirror has the table's changes between two snapshots.
func (m *member) changes(ctx context.Context, from, to int64) (foreign.Range, error) {
	last, err := m.versionAt(ctx, to)
	if err != nil {
		return foreign.Range{}, err
	}
	first, err := m.versionAt(ctx, from)
	if err != nil {
		return foreign.Range{}, err
	}
	if first.ID > last.ID {
		return foreign.Range{}, fault.NotFound.Errorf("table %s was replaced in between, so its changes are not on record", m.name)
	}
	return m.withVersion(last).rangeFrom(ctx, first)
}
