package store_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// switchable is a store whose deletes can be made to fail.
type switchable struct {
	storetest.Memory
	isOff bool
}

func (s *switchable) Delete(context.Context, string) error {
	if s.isOff {
		return store.ErrUnavailable
	}
	return nil
}

func TestCallsFailFastOnceOneHasWaitedInVain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := &switchable{}
		objects := store.New(store.Location{}, backend)

		// A call may overrun its patience by its last pause, of up to a second.
		for _, step := range []struct {
			name           string
			after          time.Duration
			isOff          bool
			waits          time.Duration
			thenCountsDown bool
		}{
			{"the first call", 0, true, objects.Patience, true},
			{"the next", 0, true, 2 * time.Second, true},
			{"a while later", 20 * time.Second, true, 2 * time.Second, true},
			{"a probe for a slow store", 20 * time.Second, true, 10 * time.Second, true},
			{"after the probe", 0, true, 2 * time.Second, true},
			{"after a long silence", time.Hour, true, objects.Patience, true},
			{"an answer", 0, false, 0, false},
			{"the next outage", 0, true, objects.Patience, true},
		} {
			time.Sleep(step.after)
			backend.isOff = step.isOff

			start := time.Now()
			err := objects.Delete(t.Context(), "a")
			waited := time.Since(start).Truncate(time.Second)

			failed := err != nil
			if failed != step.isOff || waited != step.waits || objects.IsDown() != step.thenCountsDown {
				t.Errorf("%s gave %v after %v of fake time, and IsDown is %t", step.name, err, waited, objects.IsDown())
			}
		}
	})
}

func TestOneFailureIsNoOutage(t *testing.T) {
	objects := store.New(store.Location{}, &slowLink{rate: 1, breaks: 1})
	is(t, objects.Create(t.Context(), "a", nil), store.ErrUnavailable)
	if objects.IsDown() {
		t.Error("the store counts as down")
	}
}
