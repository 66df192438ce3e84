package storetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Faulty is one process's way to a store. Every request takes time, and some fail, are answered
// wrongly, or take effect long after the caller has given up. It is meant for testing/synctest.
type Faulty struct {
	store.Backend
	stragglers *Stragglers
	garbled    sync.Map

	mu          sync.Mutex
	random      *rand.Rand
	rate        float64
	pausedUntil time.Time
	cut         bool
}

// Stragglers are the requests that are still on their way. Unlike with a WaitGroup, more may start during a Wait.
type Stragglers struct{ count atomic.Int64 }

// Wait returns at a moment when there are none.
func (s *Stragglers) Wait() {
	for s.count.Load() > 0 {
		time.Sleep(time.Second / 3)
	}
}

// LongestDelay is longer than every timeout and grace period that a simulation has.
const LongestDelay = 90 * time.Second

// NewFaulty fails about one request in 1/rate.
func NewFaulty(backend store.Backend, seed uint64, rate float64, stragglers *Stragglers) *Faulty {
	return &Faulty{Backend: backend, stragglers: stragglers, random: rand.New(rand.NewPCG(seed, 0)), rate: rate}
}

// Pause holds every request and every reply, as when the process is stopped.
func (f *Faulty) Pause(length time.Duration) {
	f.set(func() { f.pausedUntil = time.Now().Add(length) })
}

// Cut lets no more requests out, as when the process has been killed.
func (f *Faulty) Cut() { f.set(func() { f.cut = true }) }

// Heal ends the faults.
func (f *Faulty) Heal() { f.set(func() { f.rate = 0 }) }

func (f *Faulty) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

type fate int

const (
	answered  fate = iota
	refused        // as with 409 or 503
	replyLost      // it took effect
	straggles      // it fails, and takes effect later
	repeated       // a proxy sent it twice
	cutShort       // the reply's body ends early
	garbled        // a bit of that is flipped
	fates
)

func (f *Faulty) draw() (_ fate, there, back time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delay := func() time.Duration {
		if f.random.Float64() < f.rate/8 {
			return time.Duration(f.random.Int64N(int64(LongestDelay >> f.random.IntN(8))))
		}
		return time.Duration(1 + f.random.Int64N(int64(30*time.Millisecond)))
	}
	switch {
	case f.cut:
		return refused, delay(), 0
	case f.random.Float64() >= f.rate:
		return answered, delay(), delay()
	}
	drawn := 1 + fate(f.random.IntN(int(fates-1)))
	if drawn == straggles {
		return drawn, time.Duration(f.random.Int64N(int64(LongestDelay >> f.random.IntN(12)))), 0
	}
	return drawn, delay(), delay()
}

// wait sleeps, and then sits out any pause.
func (f *Faulty) wait(delay time.Duration) {
	for delay > 0 {
		time.Sleep(delay)
		f.set(func() { delay = time.Until(f.pausedUntil) })
	}
}

var errInjected = fmt.Errorf("%w: an injected fault", store.ErrUnavailable)

// send carries a request out. Like a real one, it goes on when its caller has stopped waiting.
func send[V any](ctx context.Context, f *Faulty, request func() (V, error)) (none V, _ fate, _ error) {
	type reply struct {
		value V
		err   error
	}
	if ctx.Err() != nil {
		return none, refused, fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
	}
	drawn, there, back := f.draw()
	replies := make(chan reply, 1)
	f.stragglers.count.Add(1)
	go func() {
		defer f.stragglers.count.Add(-1)
		r := reply{err: errInjected}
		if f.wait(there); drawn != refused {
			r.value, r.err = request()
		}
		if f.wait(back); drawn == repeated {
			r.value, r.err = request()
		} else if drawn == replyLost {
			r.err = errInjected
		}
		replies <- r
	}()
	if drawn == straggles {
		return none, drawn, errInjected
	}
	select {
	case r := <-replies:
		return r.value, drawn, r.err
	case <-ctx.Done():
		return none, drawn, fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
	}
}

// Get implements store.Backend.
func (f *Faulty) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	got, drawn, err := send(ctx, f, func() (o object, err error) {
		body, info, err := f.Backend.Get(ctx, key, offset, length)
		if o.Info = info; err == nil {
			o.data, err = io.ReadAll(body)
		}
		return o, err
	})
	if drawn == cutShort {
		got.data = got.data[:len(got.data)/2]
	} else if drawn == garbled && len(got.data) > 0 && f.mayGarble(key) {
		got.data[len(got.data)/2] ^= 1
	}
	return io.NopCloser(bytes.NewReader(got.data)), got.Info, err
}

// mayGarble allows it once for each object, since one that is bad every time is damaged.
func (f *Faulty) mayGarble(key string) bool {
	_, before := f.garbled.LoadOrStore(key, true)
	return !before
}

// List implements store.Backend.
func (f *Faulty) List(ctx context.Context, folder, after string, limit int) ([]store.Info, error) {
	found, _, err := send(ctx, f, func() ([]store.Info, error) { return f.Backend.List(ctx, folder, after, limit) })
	return found, err
}

// Put implements store.Backend.
func (f *Faulty) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	_, _, err = send(ctx, f, func() (any, error) {
		return nil, f.Backend.Put(ctx, key, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), ifAbsent)
	})
	return err
}

// Delete implements store.Backend.
func (f *Faulty) Delete(ctx context.Context, key string) error {
	_, _, err := send(ctx, f, func() (any, error) { return nil, f.Backend.Delete(ctx, key) })
	return err
}
