package presence

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// A heartbeat older than this is stale whatever the skew between this clock and the store's.
const surelyStale = 15 * time.Minute

// State is what a Watch can say of a writer.
type State int

// The states.
const (
	Alive State = iota
	// Doubtful means that the heartbeat looks stale, but has not been watched for long enough to rule out a skewed clock.
	Doubtful
	Dead
)

// Watch follows the heartbeat of whichever writer holds a root. The zero value has not looked yet.
type Watch struct {
	epoch uint64
	// beat is the time of the last heartbeat by the store's clock, and seen when this process first saw that one.
	beat, seen time.Time
	// moved is set if the last look found a new heartbeat.
	moved bool
	// excused is set while an old heartbeat is no sign of death.
	excused bool
}

// Restart is for after an outage. The writer may have been cut off too, so only its silence from now on counts.
func (watch *Watch) Restart() { *watch = Watch{excused: true} }

// Check looks at a writer once more.
func (watch *Watch) Check(ctx context.Context, objects *store.Store, epoch uint64, w *records.WriterInfo) (State, error) {
	if HasExited(w) {
		return Dead, nil
	}
	beat, err := LastBeat(ctx, objects, epoch, w)
	if err != nil {
		return Doubtful, err
	}

	watch.note(epoch, beat)
	return watch.judge(), nil
}

func (watch *Watch) note(epoch uint64, beat time.Time) {
	watch.moved = watch.epoch == epoch && beat.After(watch.beat)
	if watch.moved {
		watch.excused = false
	}

	if watch.epoch != epoch || !beat.Equal(watch.beat) {
		watch.epoch = epoch
		watch.beat = beat
		watch.seen = time.Now()
	}
}

// judge weighs two measures. A heartbeat's age compares two clocks, so it may be wrong. The silence since
// it was first seen is measured by one clock, but takes time to observe.
func (watch *Watch) judge() State {
	age := time.Since(watch.beat)
	silence := time.Since(watch.seen)
	looksStale := age > Expiry
	hasMissedABeat := silence > Interval*3/2

	switch {
	case watch.moved:
		return Alive
	case silence > Expiry:
		return Dead
	case watch.excused:
		return Doubtful
	case age > surelyStale:
		return Dead
	case looksStale && hasMissedABeat:
		return Dead
	case looksStale:
		return Doubtful
	}
	return Alive
}

// Follow returns when a heartbeat is overdue, or at once unless the last look found a new one. It makes one
// request a heartbeat. A writer that closes removes its heartbeat, which counts as overdue.
func (watch *Watch) Follow(ctx context.Context, objects *store.Store, w *records.WriterInfo) error {
	for watch.moved {
		if err := watch.awaitNextBeat(ctx, w); err != nil {
			return err
		}

		state, err := watch.Check(ctx, objects, watch.epoch, w)
		if err != nil {
			return err
		}
		if state == Dead {
			return nil
		}
	}
	return nil
}

// awaitNextBeat waits until the next heartbeat should be in the store, or the writer's process has gone.
func (watch *Watch) awaitNextBeat(ctx context.Context, w *records.WriterInfo) error {
	const leeway, glance = Interval / 10, 100 * time.Millisecond
	for time.Since(watch.seen) < Interval+leeway && !HasExited(w) {
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
