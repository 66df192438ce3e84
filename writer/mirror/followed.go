package mirror

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// followed is a lake with one line of versions, and what has been seen of it.
type followed struct {
	*shop
	// key tells it from the other lakes of its source.
	key string
	// Only look and close use lake, one at a time.
	lake lakes.Lake
	past past

	// sights has the last few that differed, the newest first. Readers who began a moment ago still want the others.
	sights atomic.Pointer[[]*sight]

	mu     sync.Mutex
	tables map[int64]*table
}

const sightsKept = 4

// lineages numbers the histories that this process has seen. A lake that is replaced begins another.
var lineages atomic.Uint64

func newFollowed(shop *shop, key string, lake lakes.Lake) *followed {
	return &followed{shop: shop, key: key, lake: lake, tables: map[int64]*table{}}
}

// latest is the newest sight. There must have been one.
func (f *followed) latest() *sight { return (*f.sights.Load())[0] }

// look asks the source. One call runs at a time.
func (f *followed) look(ctx context.Context) error {
	state, err := f.lake.Look(ctx)
	if err != nil {
		return f.scratch.Hide(err)
	}
	if state.Summary().HasNoHistory {
		state = f.past.remember(ctx, state, f.table(lakes.OnlyTable).folder)
	}

	var earlier []*sight
	if known := f.sights.Load(); known != nil {
		earlier = *known
	}
	if len(earlier) > 0 && earlier[0].state == state {
		return nil
	}

	next := newSight(f.shop, state)
	earlier, err = relate(ctx, earlier, next)
	if err != nil {
		return err
	}
	next.remember(next.newest)
	f.sights.Store(new(slices.Concat([]*sight{next}, earlier[:min(len(earlier), sightsKept-1)])))
	return nil
}

// relate gives a new sight its lineage, and returns those of the earlier ones that still hold beside it.
func relate(ctx context.Context, earlier []*sight, next *sight) ([]*sight, error) {
	if len(earlier) == 0 {
		next.lineage = lineages.Add(1)
		return nil, nil
	}
	before := earlier[0].newest
	next.lineage = earlier[0].lineage
	if before.Is(next.newest) {
		return earlier[1:], nil
	}

	goesOn, err := continues(ctx, before, next)
	if err != nil || goesOn {
		return earlier, err
	}
	next.lineage = lineages.Add(1)
	return nil, nil
}

// continues reports whether the ids that a lake had up to a version still mean the same.
func continues(ctx context.Context, before lakes.Version, next *sight) (bool, error) {
	if before.ID >= next.newest.ID {
		return false, nil
	}
	if before.IsNumberedByTime() && next.newest.IsNumberedByTime() { // such an id is never used again
		return true, nil
	}

	now, err := next.state.Describe(ctx, []int64{before.ID})
	if fault.NotFound.Is(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return now[0].Stamp == before.Stamp, nil
}

// isRecent reports whether a version is the newest, or was so a moment ago.
func (f *followed) isRecent(version lakes.Version) bool {
	return f.sightOf(version).newest.Is(version)
}

// sightOf returns the sight from which a version is best opened. A lake may have forgotten what was its newest.
func (f *followed) sightOf(version lakes.Version) *sight {
	sights := *f.sights.Load()
	for _, s := range sights {
		if s.newest.Is(version) {
			return s
		}
	}
	return sights[0]
}

func (f *followed) table(id int64) *table {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tables[id] == nil {
		f.tables[id] = &table{
			followed:   f,
			id:         id,
			folder:     newFolder(f.shelf, fmt.Sprintf("%q %d", f.key, id)),
			newestLane: ctxlock.New(),
			pastLane:   ctxlock.New(),
			tasks:      map[wantKey]*task{},
		}
	}
	return f.tables[id]
}

func (f *followed) close() { f.lake.Close(context.Background()) }
