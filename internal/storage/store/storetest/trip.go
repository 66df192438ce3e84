package storetest

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// fate is what becomes of a request.
type fate int

const (
	answered  fate = iota
	refused        // as with 409 or 503
	replyLost      // it took effect
	straggles      // it fails, and takes effect later
	repeated       // a proxy sent it twice
	cutShort       // the reply's body ends early
	garbled        // a bit of the body is flipped
	fateCount
)

// trip is a request's fate, with how long it takes to reach the store, and its reply to come back.
type trip struct {
	fate        fate
	there, back time.Duration
}

// drawTrip decides a request's trip. A change to the order of its draws changes what every seed does.
func (f *Faulty) drawTrip() trip {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cut {
		return trip{fate: refused, there: f.drawDelay()}
	}

	drawn := answered
	isFaulty := f.random.Float64() < f.rate
	if isFaulty {
		drawn = refused + fate(f.random.IntN(int(fateCount-refused)))
	}
	if drawn == straggles {
		return trip{fate: drawn, there: f.drawLongDelay(12)}
	}

	there := f.drawDelay()
	back := f.drawDelay()
	return trip{fate: drawn, there: there, back: back}
}

// drawDelay is seldom long. The caller holds f.mu.
func (f *Faulty) drawDelay() time.Duration {
	isLong := f.random.Float64() < f.rate/8
	if isLong {
		return f.drawLongDelay(8)
	}
	return time.Duration(1 + f.random.Int64N(int64(30*time.Millisecond)))
}

// drawLongDelay first draws a bound from so many scales, each half the last, so that delays of every size are common.
// The caller holds f.mu.
func (f *Faulty) drawLongDelay(scales int) time.Duration {
	bound := LongestDelay >> f.random.IntN(scales)
	return time.Duration(f.random.Int64N(int64(bound)))
}

// wait sleeps, and then sits out any pause.
func (f *Faulty) wait(delay time.Duration) {
	for delay > 0 {
		time.Sleep(delay)

		f.mu.Lock()
		delay = time.Until(f.pausedUntil)
		f.mu.Unlock()
	}
}

var errInjected = fmt.Errorf("%w: an injected fault", store.ErrUnavailable)

type reply[V any] struct {
	value V
	err   error
}

// send carries a request out. Like a real one, it goes on when its caller has stopped waiting.
func send[V any](ctx context.Context, f *Faulty, request func() (V, error)) (V, fate, error) {
	var none V
	if ctx.Err() != nil {
		return none, refused, fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
	}

	drawn := f.drawTrip()
	replies := make(chan reply[V], 1)
	f.stragglers.count.Add(1)
	go func() {
		defer f.stragglers.count.Add(-1)
		replies <- travel(f, drawn, request)
	}()
	if drawn.fate == straggles {
		return none, drawn.fate, errInjected
	}

	select {
	case r := <-replies:
		return r.value, drawn.fate, r.err
	case <-ctx.Done():
		return none, drawn.fate, fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
	}
}

// travel takes a request to the store, and its reply back.
func travel[V any](f *Faulty, t trip, request func() (V, error)) reply[V] {
	r := reply[V]{err: errInjected}
	f.wait(t.there)
	if t.fate != refused {
		r.value, r.err = request()
	}

	f.wait(t.back)
	switch t.fate {
	case repeated:
		r.value, r.err = request()
	case replyLost:
		r.err = errInjected
	}
	return r
}
