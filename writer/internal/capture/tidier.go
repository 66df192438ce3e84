package capture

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

// tidier merges a captured table's small files in the background, one pass at a time. A crowd is the
// small files of one partition.
type tidier struct {
	writer Writer
	passes *sync.WaitGroup
	table  uint64
	// crowds belongs to the running pass.
	crowds plan.Crowds

	mu sync.Mutex
	// counted is the size of each crowd at the last look, or nil if there must be a look first.
	counted map[string]int
	// arrivals are the batches that the last look did not see.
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

// finishPass waits, until ctx ends, for the pass that is under way.
func (t *tidier) finishPass(ctx context.Context) {
	t.mu.Lock()
	pass := t.pass
	t.mu.Unlock()
	if pass == nil {
		return
	}

	select {
	case <-pass:
	case <-ctx.Done():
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

// makeRoom waits until a batch's partitions can take its files. The caller then calls land or withdraw.
func (t *tidier) makeRoom(ctx context.Context, files []*stage.File) (*arrival, error) {
	a := &arrival{files: map[string]int{}, snapshot: math.MaxInt64}
	for _, f := range files {
		a.files[stage.PartitionName(f)]++
	}

	for {
		pass := t.admit(a)
		if pass == nil {
			return a, nil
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

// isResting reports whether a pass has failed lately. The caller holds t.mu.
func (t *tidier) isResting() bool { return time.Now().Before(t.restUntil) }

// withdraw forgets a batch whose commit failed.
func (t *tidier) withdraw(a *arrival) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.arrivals, a)
}

// land notes a batch's commit, and starts a pass if one is due.
func (t *tidier) land(a *arrival, snapshot int64) {
	t.mu.Lock()
	defer t.mu.Unlock()

	a.snapshot = snapshot
	isDue := t.fullest(a.files) >= crowdedAt || len(t.arrivals) > 4*crowdLimit
	if isDue && !t.isResting() {
		t.startPass()
	}
}

// startPass starts a pass unless one is running. The caller holds t.mu.
func (t *tidier) startPass() chan struct{} {
	if t.pass == nil {
		t.pass = make(chan struct{})
		t.passes.Go(t.runPass)
	}
	return t.pass
}

func (t *tidier) runPass() {
	began := time.Now()
	err := t.tidy(t.writer.Life)
	if err != nil && t.writer.Life.Err() == nil {
		t.writer.Logger.Warn("a captured table's small files could not be merged; rows are still taken, and merging will be tried again", "error", err)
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
	fullestFirst := slices.SortedFunc(maps.Values(crowds), func(a, b []catalog.Entry) int { return len(b) - len(a) })
	var bytes int64
	for _, crowd := range fullestFirst {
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

// merge commits the chosen files as fewer. It gives way to a compaction, whose work it would spoil.
func (t *tidier) merge(ctx context.Context, chosen []catalog.Entry) error {
	job, end := t.writer.NewJob()
	defer end()

	checkUnreserved := func() error {
		first := t.writer.FirstFreeFile(t.table)
		if slices.ContainsFunc(chosen, func(e catalog.Entry) bool { return e.Number < first }) {
			return errReserved
		}
		return nil
	}
	_, err := t.writer.Commit(ctx, Request{
		Job:     job,
		Options: plan.Options{Author: "rlfs", Message: "Merge captured files"},
		Draft:   func(ctx context.Context, p *plan.Plan) error { return p.Merge(ctx, t.table, chosen) },
		Check:   checkUnreserved,
	})
	return err
}

// look reads the table's crowds from the catalog, and counts from there on.
func (t *tidier) look(ctx context.Context) (map[string][]catalog.Entry, error) {
	var crowds map[string][]catalog.Entry
	var snapshot int64
	err := t.writer.Read(ctx, func(current *catalog.Catalog) error {
		snapshot = current.Head.Snapshot
		table, err := current.Table(ctx, t.table, snapshot)
		if err != nil {
			return err
		}
		if table == nil {
			return nil
		}
		crowds, err = t.crowds.Look(ctx, current, table, t.writer.FirstFreeFile(t.table))
		return err
	})
	if err != nil {
		return nil, err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.counted = make(map[string]int, len(crowds))
	for name, crowd := range crowds {
		t.counted[name] = len(crowd)
	}
	maps.DeleteFunc(t.arrivals, func(a *arrival, _ bool) bool { return a.snapshot <= snapshot })
	return crowds, nil
}
