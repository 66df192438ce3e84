package presence

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

func TestWhenAWriterCountsAsDead(t *testing.T) {
	const second = time.Second
	// look is a wait, then perhaps a heartbeat, and then a check.
	type look struct {
		wait  time.Duration
		beats bool
		want  State
	}

	for _, c := range []struct {
		name string
		// age is how old the writer's last sign seems at the start.
		age         time.Duration
		afterOutage bool
		looks       []look
	}{
		{
			name:  "it has just fallen silent",
			looks: []look{{want: Alive}, {wait: 15 * second, want: Alive}, {wait: second, want: Dead}},
		},
		{
			name:  "each heartbeat starts the silence anew",
			looks: []look{{want: Alive}, {wait: 20 * second, beats: true, want: Alive}, {wait: 15 * second, want: Alive}},
		},
		{
			name: "a stale sign, and then one missed heartbeat", age: time.Minute,
			looks: []look{{want: Doubtful}, {wait: 7 * second, want: Doubtful}, {wait: second, want: Dead}},
		},
		{
			name: "a sign that only looked stale", age: time.Minute,
			looks: []look{{want: Doubtful}, {wait: 5 * second, beats: true, want: Alive}},
		},
		{
			name: "a sign too old for any skew", age: 16 * time.Minute,
			looks: []look{{want: Dead}},
		},
		{
			name: "a sign from the future", age: -time.Hour,
			looks: []look{{want: Alive}, {wait: 16 * second, want: Dead}},
		},
		{
			name: "an old sign is no death after an outage", age: time.Hour, afterOutage: true,
			looks: []look{{want: Doubtful}, {wait: 15 * second, want: Doubtful}, {wait: second, want: Dead}},
		},
		{
			name: "a heartbeat ends the doubt after an outage", age: time.Hour, afterOutage: true,
			looks: []look{{want: Doubtful}, {wait: second, beats: true, want: Alive}, {wait: second, want: Alive}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects, writer := newStore(), openedAgo(c.age)
				var watch Watch
				if c.afterOutage {
					watch.Restart()
				}

				for i, l := range c.looks {
					time.Sleep(l.wait)
					if l.beats {
						rig.Check(t, NewHeart(objects, 1).Beat(t.Context()))
					}
					got, err := watch.Check(t.Context(), objects, 1, writer)
					if got != l.want || err != nil {
						t.Errorf("look %d: got state %d and %v, want %d", i, got, err, l.want)
					}
				}
			})
		})
	}
}

func TestANewEpochIsNotBlamedForTheSilenceOfTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := newStore()
		writer := openedAgo(-time.Hour) // its clock is ahead, so only silence can count against it
		var watch Watch
		_, err := watch.Check(t.Context(), objects, 1, writer)
		rig.Check(t, err)

		time.Sleep(2 * Expiry)
		got, err := watch.Check(t.Context(), objects, 2, writer)
		if got != Alive || err != nil {
			t.Errorf("got state %d and %v", got, err)
		}
	})
}

func TestFollowMakesOneRequestAHeartbeatUntilTheyStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, ctx := newStore(), t.Context()
		writer, heart := openedAgo(time.Second), NewHeart(objects, 1)
		var watch Watch
		for range 2 { // so that it has seen a heartbeat arrive
			_, err := watch.Check(ctx, objects, 1, writer)
			rig.Check(t, err)
			rig.Check(t, heart.Beat(ctx))
		}

		const beats = 9
		go func() {
			for range beats {
				time.Sleep(Interval)
				if err := heart.Beat(ctx); err != nil {
					t.Error(err)
				}
			}
		}()
		start, before := time.Now(), objects.Counts.Lists.Load()
		rig.Check(t, watch.Follow(ctx, objects, writer))

		if silence := time.Since(start) - beats*Interval; silence < Interval || silence > Expiry {
			t.Errorf("it returned %s after the last heartbeat", silence)
		}
		if lists := objects.Counts.Lists.Load() - before; lists != beats+1 {
			t.Errorf("it made %d requests for %d heartbeats", lists, beats)
		}
	})
}
