package service

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

func (x *fixture) beginOpen(claim Claim) *call[*Service] {
	return begin(x, func(ctx context.Context) (*Service, error) { return x.tryOpen(ctx, claim, "") })
}

// outcome says what has become of a claim.
func outcome(opening *call[*Service]) string {
	switch {
	case !opening.hasEnded():
		return "waits"
	case opening.err == nil:
		return "opens"
	case errors.As(opening.err, &LiveError{}) && fault.Fenced.Is(opening.err):
		return "gives way"
	}
	return opening.err.Error()
}

func TestWhatEachClaimDoesAboutALiveWriter(t *testing.T) {
	for _, c := range []struct {
		name string
		// socket is the live writer's.
		socket string
		claim  Claim
		want   string
	}{
		{name: "polite, to a server", socket: "a.sock", claim: Polite, want: "gives way"},
		{name: "polite, to a command", claim: Polite, want: "waits"},
		{name: "a standby", socket: "a.sock", claim: Standby, want: "waits"},
		{name: "a takeover", socket: "a.sock", claim: Takeover, want: "opens"},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFixture(t, func(x *fixture) {
				rig.Check(x, x.s.Close(x.Context()))
				live := x.open(Polite, c.socket)

				opening := x.beginOpen(c.claim)
				time.Sleep(time.Minute)
				if got := outcome(opening); got != c.want {
					x.Errorf("it %s", got)
				}

				// Though it is idle, its heartbeat tells it of a takeover.
				if isDeposed := live.Life().Err() != nil; isDeposed != (c.want == "opens") {
					x.Errorf("the live writer's life gives %v", context.Cause(live.Life()))
				}
				opening.cancel()
				<-opening.done
			})
		})
	}
}

func TestAStandbyTakesOverWhenTheWriterHasGone(t *testing.T) {
	for _, c := range []struct {
		name string
		stop func(x *fixture)
		// The standby must still wait after early, and be the writer after late.
		early, late time.Duration
	}{
		{name: "it closes", stop: func(x *fixture) { rig.Check(x, x.s.Close(x.Context())) }, late: 2 * presence.Interval},
		{name: "it crashes", stop: func(x *fixture) { x.s.Abandon() }, early: 2 * presence.Interval, late: 2 * presence.Expiry},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFixture(t, func(x *fixture) {
				x.commit(create("a"))
				standby := x.beginOpen(Standby)
				time.Sleep(time.Minute + time.Second)
				c.stop(x)

				time.Sleep(c.early)
				if got := outcome(standby); c.early > 0 && got != "waits" {
					x.Errorf("after %s it %s", c.early, got)
				}
				time.Sleep(c.late - c.early)
				if got := outcome(standby); got != "opens" {
					x.Fatalf("after %s it %s", c.late, got)
				}
				x.s = standby.result
				x.wantTables("a 0")
			})
		})
	}
}

func TestAStandbyOutlastsAnOutageAndSparesTheWriter(t *testing.T) {
	withFixture(t, func(x *fixture) {
		standby := x.beginOpen(Standby)
		time.Sleep(time.Minute)

		x.store.isDown.Store(true)
		time.Sleep(20 * time.Minute) // after which the last heartbeat looks stale beyond doubt

		// The standby reaches the store again before the writer does.
		x.store.losesBeats.Store(true)
		x.store.isDown.Store(false)
		time.Sleep(8 * time.Second)
		x.store.losesBeats.Store(false)
		time.Sleep(time.Minute)

		if got := outcome(standby); got != "waits" {
			x.Errorf("it %s", got)
		}
		x.commit(create("a"))
		standby.cancel()
		<-standby.done
	})
}

func TestAWriterThatClosesLeavesNoHeartbeat(t *testing.T) {
	withFixture(t, func(x *fixture) {
		heartbeats := func() int {
			listed, err := x.store.List(x.Context(), presence.Folder, "", 10)
			rig.Check(x, err)
			return len(listed)
		}

		time.Sleep(presence.Interval + time.Second)
		before := heartbeats()
		rig.Check(x, x.s.Close(x.Context()))
		if after := heartbeats(); before != 1 || after != 0 {
			x.Errorf("there were %d heartbeats, and then %d", before, after)
		}
	})
}
