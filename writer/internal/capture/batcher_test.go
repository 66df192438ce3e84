package capture

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

const interval = 800 * time.Millisecond

func TestHowLongABatchMayStillFill(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name            string
		age, idle, want time.Duration
	}{
		{name: "young", age: 300 * ms, want: 500 * ms},
		{name: "due, with a feed that keeps up", age: 800 * ms, idle: 200 * ms, want: 0},
		{name: "due, with a backlog", age: 800 * ms, idle: 199 * ms, want: 100 * ms},
		{name: "nearly four intervals old", age: 3199 * ms, want: 100 * ms},
		{name: "four intervals old", age: 3200 * ms, want: -2400 * ms},
	} {
		if got := timeLeft(c.age, c.idle, interval); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWhenABatchIsHandedOver(t *testing.T) {
	before, after := &schema.Definition{}, &schema.Definition{}
	small := batchItem{definition: before, row: []byte("{}\n")}
	half := batchItem{definition: before, row: make([]byte, maxBatch/2)}
	altered := batchItem{definition: after, row: small.row}

	for _, c := range []struct {
		name  string
		items []batchItem
		// then is what the reader does after the items.
		then func(*batcher, io.Reader)
		// The first batch has so many lines, and comes after so long on the test's own clock.
		lines int64
		wait  time.Duration
	}{
		{
			name: "the feed is quiet", items: []batchItem{small, small}, lines: 2, wait: interval,
			then: func(b *batcher, quiet io.Reader) { _, _ = io.ReadAll(timedFeed{feed: quiet, batches: b}) },
		},
		{name: "the reader never waits for the feed", items: []batchItem{small, small}, lines: 2, wait: 4 * interval},
		{name: "the feed ends", items: []batchItem{small, small}, lines: 2, then: func(b *batcher, _ io.Reader) { b.end(nil) }},
		{name: "the batch is full", items: []batchItem{half, half, small}, lines: 2},
		{name: "the table has been altered", items: []batchItem{small, altered}, lines: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBatcher()
				quiet, _ := io.Pipe()
				defer quiet.Close()
				go func() {
					for i, item := range c.items {
						item.line = int64(i + 1)
						if err := b.add(item); err != nil {
							t.Error(err)
						}
					}
					if c.then != nil {
						c.then(b, quiet)
					}
				}()

				start := time.Now()
				first, err := b.next(t.Context(), interval)
				rig.Check(t, err)
				if first.lastLine != c.lines || first.tally.Rows != c.lines || time.Since(start) != c.wait {
					t.Errorf("got %d rows, up to line %d, after %s", first.tally.Rows, first.lastLine, time.Since(start))
				}
				if !b.startsAnother() || b.startsAnother() {
					t.Error("the reader should be told once that the batch was taken")
				}
			})
		})
	}
}

func TestTheRowsBeforeAFailureAreHandedOverFirst(t *testing.T) {
	b := newBatcher()
	rig.Check(t, b.add(batchItem{line: 1}))
	b.end(io.ErrUnexpectedEOF)

	first, err := b.next(t.Context(), time.Hour)
	if first == nil || err != nil {
		t.Fatalf("got %v and %v", first, err)
	}
	second, err := b.next(t.Context(), time.Hour)
	if second != nil || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("then got %v and %v", second, err)
	}
}

func TestAReaderThatWaitsIsReleasedWhenTheCommitterStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBatcher()
		rig.Check(t, b.add(batchItem{row: make([]byte, maxBatch)}))
		time.AfterFunc(time.Minute, b.close)

		if err := b.add(batchItem{}); !errors.Is(err, errStreamEnded) {
			t.Errorf("got %v", err)
		}
	})
}
