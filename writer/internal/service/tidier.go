package service

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	// While merging works, a batch waits rather than give a partition more than crowdLimit small files.
	crowdLimit = 30
	// Merging begins at crowdedAt, which leaves it time to finish, and leaves at most thinnedTo.
	crowdedAt = 16
	thinnedTo = 8
	// One pass merges at most this much, so that no batch waits for long.
	passFiles = 4096
	passBytes = 256 << 20
	// After a pass has failed, the next waits this long, or ten times as long as that one took.
	shortestRest = 10 * time.Second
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
	// restUntil is set by a pass that failed. Until then batches wait for no merge: the rows matter more.
	restUntil time.Time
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
	a := &arrival{files: map[string]int{}, snapshot: math.MaxInt64}
	for _, f := range files {
		a.files[stage.PartitionName(f)]++
	}

	for {
		pass := t.admit(a)
		if pass == nil {
			return func(result *plan.Result) { t.land(a, result) }, nil
		}
		select {
		case <-pass:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// admit counts a batch in, or else returns the pass that it must wait for.
func (t *tidier) admit(a *arrival) (pass chan struct{}) {
	widest := 0
	for _, count := range a.files {
		widest = max(widest, count)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isResting() {
		t.counted = nil // so the first batch after the rest waits for a fresh look
		return nil
	}
	if t.counted == nil || t.fullest(a.files) > max(crowdLimit-widest, crowdedAt) {
		return t.startPass()
	}
	t.arrivals[a] = true
	return nil
}

func (t *tidier) isResting() bool { return time.Now().Before(t.restUntil) }

func (t *tidier) land(a *arrival, result *plan.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if result == nil {
		delete(t.arrivals, a)
		return
	}

	a.snapshot = result.Snapshot
	isDue := t.fullest(a.files) >= crowdedAt || len(t.arrivals) > 4*crowdLimit
	if isDue && !t.isResting() {
		t.startPass()
	}
}

// startPass starts a pass unless one is running. The caller holds t.mu.
func (t *tidier) startPass() chan struct{} {
	if t.pass == nil {
		t.pass = make(chan struct{})
		t.background.Go(t.runPass)
	}
	return t.pass
}

func (t *tidier) runPass() {
	began := time.Now()
	err := t.tidy(t.life)
	if err != nil && t.life.Err() == nil {
		t.Logger.Warn("a captured table's small files could not be merged; rows are still taken, and merging will be tried again", "error", err)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.restUntil = time.Now().Add(max(shortestRest, 10*time.Since(began)))
	}
	close(t.pass)
	t.pass = nil
}

func (t *tidier) tidy(ctx context.Context) error {
	crowds, err := t.look(ctx)
	if err != nil {
		return err
	}
	chosen := choose(crowds)
	if len(chosen) == 0 {
		return nil
	}

	err = t.merge(ctx, chosen)
	if err != nil && !errors.Is(err, errReserved) {
		return err
	}
	_, err = t.look(ctx)
	return err
}

// choose picks the files for one pass, from the fullest partitions.
func choose(crowds map[string][]catalog.Entry) (chosen []catalog.Entry) {
	var bytes int64
	for _, crowd := range slices.SortedFunc(maps.Values(crowds), func(a, b []catalog.Entry) int { return len(b) - len(a) }) {
		if len(crowd) < crowdedAt || len(chosen) >= passFiles || bytes >= passBytes {
			break
		}
		for _, e := range plan.Thin(crowd, thinnedTo) {
			chosen = append(chosen, e)
			bytes += e.Size
		}
	}
	return chosen
}

var errReserved = errors.New("a compaction has reserved the files")

func (t *tidier) merge(ctx context.Context, chosen []catalog.Entry) error {
	j, end := t.newJob("")
	defer end()

	apply := func(ctx context.Context, txn *catalog.Txn, p *plan.Plan) error {
		first := t.firstFreeFile(t.table)
		if slices.ContainsFunc(chosen, func(e catalog.Entry) bool { return e.Number < first }) {
			return errReserved
		}
		_, err := p.Apply(ctx, txn, t.Now().UnixMicro())
		return err
	}
	return t.run(ctx, request{
		job:     j,
		options: plan.Options{Author: "rlfs", Message: "Merge captured files"},
		draft:   func(ctx context.Context, p *plan.Plan) error { return p.Merge(ctx, t.table, chosen) },
		commit: func(ctx context.Context, p *plan.Plan) error {
			return t.submit(ctx, func(ctx context.Context, txn *catalog.Txn) error { return apply(ctx, txn, p) })
		},
	})
}

func (t *tidier) look(ctx context.Context) (crowds map[string][]catalog.Entry, err error) {
	err = t.Read(ctx, func(current *catalog.Catalog) error {
		state, err := current.Table(ctx, t.table, current.Head.Snapshot)
		if err == nil && state != nil {
			crowds, err = t.crowds.Look(ctx, current, state, t.firstFreeFile(t.table))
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
