package service

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

func TestCommitsThatWaitShareOnePutAndFailAlone(t *testing.T) {
	withFixture(t, func(x *fixture) {
		before := x.store.logPuts.Load()
		release := x.holdLog()
		x.beginCommit(rig.Request(x, create("a")))

		b := x.beginCommit(rig.Request(x, create("b")))
		halfway := errors.New("it failed half way")
		failing := begin(x, func(ctx context.Context) (any, error) {
			return nil, x.s.submit(ctx, func(_ context.Context, txn *catalog.Txn) error {
				txn.SetReceipt("left behind", &records.Receipt{Micros: 1})
				return halfway
			})
		})
		c := x.beginCommit(rig.Request(x, create("c")))
		release()

		x.wantTables("a 0, b 0, c 0")
		if puts := x.store.logPuts.Load() - before; puts != 2 {
			x.Errorf("there were %d puts, want one for the first commit and one for the rest", puts)
		}
		if b.result.GetSnapshot() != 2 || !errors.Is(failing.err, halfway) || c.result.GetSnapshot() != 3 {
			x.Errorf("got %v, %v and %v", b.result, failing.err, c.result)
		}

		receipt, err := catalog.Ask(x.Context(), x.s.Read, func(current *catalog.Catalog) (*records.Receipt, error) {
			return current.Receipt(x.Context(), "left behind")
		})
		if receipt != nil || err != nil {
			x.Errorf("the failed change left %v and %v", receipt, err)
		}
	})
}

func TestOnlyACommitThatTheLoopHasTakenMayLandAfterItsCallerLeaves(t *testing.T) {
	withFixture(t, func(x *fixture) {
		release := x.holdLog()
		taken := x.beginCommit(rig.Request(x, create("taken")))
		queued := x.beginCommit(rig.Request(x, create("queued")))
		taken.cancel()
		queued.cancel()

		_, err := taken.wait()
		x.wantError(err, fault.Unknown, "it is not known whether the commit landed")
		_, err = queued.wait()
		if !errors.Is(err, context.Canceled) || fault.Unknown.Is(err) {
			x.Errorf("got %v, want a plain cancellation", err)
		}

		release()
		x.wantTables("taken 0")
	})
}

func TestCallersDoNotWaitForEverBehindAStalledPut(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.holdLog()
		taken := x.beginCommit(rig.Request(x, create("taken")))
		queued := x.beginCommit(rig.Request(x, create("queued")))

		time.Sleep(patience)
		if taken.hasEnded() || queued.hasEnded() || x.s.Stalled() != patience {
			x.Fatalf("they should both still wait, after a stall of %s", x.s.Stalled())
		}

		time.Sleep(patience / 2)
		if !taken.hasEnded() || !queued.hasEnded() {
			x.Fatal("they should both have given up")
		}
		x.wantError(taken.err, fault.Unknown, "the store has not taken a write")
		x.wantError(queued.err, fault.Failed, "the store has not taken a write")
	})
}

func TestAFailedPutReplacesEveryResultOfItsGroup(t *testing.T) {
	refusal := fault.Conflict.Errorf("it exists")
	for _, c := range []struct{ put, accepted, refused fault.Kind }{
		{put: fault.Fenced, accepted: fault.Fenced, refused: fault.Fenced},
		{put: fault.Unknown, accepted: fault.Unknown, refused: fault.Failed},
	} {
		results := []error{nil, refusal}
		failGroup(results, c.put.Errorf("the put failed"))
		if !c.accepted.Is(results[0]) || !c.refused.Is(results[1]) {
			t.Errorf("%+v: got %v", c, results)
		}
	}
}

func TestABusyWriterPausesOnceWhenItIsAskedToYield(t *testing.T) {
	withFixture(t, func(x *fixture) {
		rig.Check(x, presence.AskToYield(x.Context(), x.s.Places.Root, x.s.log.Epoch()))

		var paused time.Duration
		for range 20 {
			time.Sleep(150 * time.Millisecond)
			start := time.Now()
			rig.Check(x, x.s.submit(x.Context(), func(context.Context, *catalog.Txn) error { return nil }))
			paused += time.Since(start)
		}
		if paused != yieldPause {
			x.Errorf("it paused for %s", paused)
		}
	})
}
