package presence

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
)

func newStore() *store.Store { return store.New(store.Location{}, &storetest.Memory{}) }

// openedAgo is a writer on another machine, so that only its heartbeat tells of it.
func openedAgo(age time.Duration) *records.WriterInfo {
	return &records.WriterInfo{OpenedMicros: time.Now().Add(-age).UnixMicro()}
}

func TestEpochOf(t *testing.T) {
	for key, want := range map[string]bool{
		"writer/000000000000002a":       true,
		"writer/000000000000002a-yield": true,
		"writer/000000000000002a.bak":   false,
		"writer/2a":                     false,
		"writer/notes":                  false,
		"log/000000000000002a":          false,
	} {
		epoch, ok := EpochOf(key)
		if ok != want {
			t.Errorf("%s: got %t", key, ok)
		}
		if ok && epoch != 42 {
			t.Errorf("%s: got epoch %d", key, epoch)
		}
	}
}

func TestLastBeatIsThatOfTheEpochAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, ctx := newStore(), t.Context()
		writer := openedAgo(time.Minute)
		wantAge := func(when string, want time.Duration) {
			t.Helper()
			beat, err := LastBeat(ctx, objects, 2, writer)
			rig.Check(t, err)
			if age := time.Since(beat); age != want {
				t.Errorf("%s: the last sign is %s old, want %s", when, age, want)
			}
		}

		rig.Check(t, NewHeart(objects, 1).Beat(ctx))
		rig.Check(t, AskToYield(ctx, objects, 1))
		rig.Check(t, AskToYield(ctx, objects, 2))
		rig.Check(t, NewHeart(objects, 3).Beat(ctx))
		wantAge("before its first heartbeat", time.Minute)

		rig.Check(t, NewHeart(objects, 2).Beat(ctx))
		wantAge("after it", 0)

		rig.Check(t, Leave(ctx, objects, 2))
		wantAge("when it has left", time.Minute)
	})
}

func TestARequestToYieldIsTakenOnceAndByItsEpoch(t *testing.T) {
	objects, ctx := newStore(), t.Context()
	rig.Check(t, AskToYield(ctx, objects, 2))

	if TakeYield(ctx, objects, 1) {
		t.Error("another epoch took it")
	}
	if !TakeYield(ctx, objects, 2) {
		t.Error("its epoch did not find it")
	}
	if TakeYield(ctx, objects, 2) {
		t.Error("it was still there")
	}
}
