package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	// A captured partition never has more than crowdLimit small files: a batch waits rather than pass it.
	crowdLimit = 30
	// Merging begins at crowdedAt, which leaves it time to finish, and leaves at most thinnedTo.
	crowdedAt = 16
	thinnedTo = 8
	// One pass merges at most this much, so that no batch waits for long.
	passFiles = 4096
	passBytes = 256 << 20
)

// tidier merges a captured table's small files in the background.
type tidier struct {
	*Service
	table  uint64
	crowds plan.Crowds // the running pass's

	mu sync.Mutex
	// counted is the small files in each partition at the last look, and arrivals the batches since.
	counted  map[string]int
	arrivals map[*arrival]bool
	// pass, while one runs, is closed when it ends.
	pass chan struct{}
	err  error
}

// arrival is the files that a batch adds to each partition, at a snapshot once that is known.
type arrival struct {
	files    map[string]int
	snapshot int64
}

func (s *Service) tidier(table uint64) *tidier {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tidiers[table] == nil {
		s.tidiers[table] = &tidier{Service: s, table: table, arrivals: map[*arrival]bool{}}
	}
	return s.tidiers[table]
}

// awaitTidiers lets the passes under way finish, rather than leave their objects for gc.
func (s *Service) awaitTidiers(ctx context.Context) {
	s.mu.Lock()
	tidiers := slices.Collect(maps.Values(s.tidiers))
	s.mu.Unlock()
	for _, t := range tidiers {
		t.mu.Lock()
		pass := t.pass
		t.mu.Unlock()
		if pass != nil {
			select {
			case <-pass:
			case <-ctx.Done():
			}
		}
	}
}

// fullest returns the most small files that any of some partitions has. The caller holds t.mu.
func (t *tidier) fullest(partitions map[string]int) (most int) {
	for name := range partitions {
		count := t.counted[name]
		for a := range t.arrivals {
			count += a.files[name]
		}
		most = max(most, count)
	}
	return most
}

// makeRoom waits until a batch's partitions can take its files. The caller then reports the commit, or nil.
func (t *tidier) makeRoom(ctx context.Context, files []*stage.File) (landed func(*plan.Result), err error) {
	a, widest := &arrival{map[string]int{}, math.MaxInt64}, 0
	for _, f := range files {
		a.files[stage.PartitionName(f)]++
		widest = max(widest, a.files[stage.PartitionName(f)])
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.counted == nil || t.fullest(a.files) > max(crowdLimit-widest, crowdedAt) {
		pass := t.startPass()
		t.mu.Unlock()
		select {
		case <-pass:
		case <-ctx.Done():
		}
		if t.mu.Lock(); ctx.Err() != nil || t.err != nil {
			return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("merging the table's small files: %w", t.err))
		}
	}
	t.arrivals[a] = true
	return func(result *plan.Result) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if result == nil {
			delete(t.arrivals, a)
		} else if a.snapshot = result.Snapshot; t.fullest(a.files) >= crowdedAt || len(t.arrivals) > 4*crowdLimit {
			t.startPass()
		}
	}, nil
}

// startPass starts a pass unless one is running. The caller holds t.mu.
func (t *tidier) startPass() chan struct{} {
	if t.pass == nil {
		t.pass = make(chan struct{})
		t.background.Go(func() {
			err := t.tidy(t.life)
			if err != nil && t.life.Err() == nil {
				t.Logger.Warn("a captured table's small files could not be merged", "error", err)
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			close(t.pass)
			t.pass, t.err = nil, err
		})
	}
	return t.pass
}

func (t *tidier) tidy(ctx context.Context) error {
	crowds, err := t.look(ctx)
	if err != nil {
		return err
	}
	var chosen []catalog.Entry
	var bytes int64
	for _, crowd := range slices.SortedFunc(maps.Values(crowds), func(a, b []catalog.Entry) int { return len(b) - len(a) }) {
		if len(crowd) < crowdedAt || len(chosen) >= passFiles || bytes >= passBytes {
			break
		}
		for _, e := range plan.Thin(crowd, thinnedTo) {
			chosen, bytes = append(chosen, e), bytes+e.Size
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	j, end := t.newJob("")
	defer end()
	_, err = t.runPlain(ctx, j, plan.Options{Author: "rlfs", Message: "Merge captured files"},
		func(ctx context.Context, p *plan.Plan) error { return p.Merge(ctx, t.table, chosen) })
	if err == nil {
		_, err = t.look(ctx)
	}
	return err
}

func (t *tidier) look(ctx context.Context) (crowds map[string][]catalog.Entry, err error) {
	err = t.Read(ctx, func(current *catalog.Catalog) error {
		state, err := current.Table(ctx, t.table, current.Head.Snapshot)
		if err == nil && state != nil {
			crowds, err = t.crowds.Look(ctx, current, state)
		}
		if err != nil {
			return err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.counted = make(map[string]int, len(crowds))
		for name, crowd := range crowds {
			t.counted[name] = len(crowd)
		}
		maps.DeleteFunc(t.arrivals, func(a *arrival, _ bool) bool { return a.snapshot <= current.Head.Snapshot })
		return nil
	})
	return crowds, err
}
