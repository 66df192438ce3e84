package storetest

import (
	"bytes"
	"context"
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
	// garbled has the keys of the objects that have been garbled once.
	garbled sync.Map

	// mu guards the rest. It is never held during a sleep.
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

// NewFaulty spoils a share of the requests: with a rate of 0.1, one in ten.
func NewFaulty(backend store.Backend, seed uint64, rate float64, stragglers *Stragglers) *Faulty {
	return &Faulty{Backend: backend, stragglers: stragglers, random: rand.New(rand.NewPCG(seed, 0)), rate: rate}
}

// Pause holds every request and every reply, as when the process is stopped.
func (f *Faulty) Pause(length time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pausedUntil = time.Now().Add(length)
}

// Cut lets no more requests out, as when the process has been killed.
func (f *Faulty) Cut() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cut = true
}

// Heal ends the faults.
func (f *Faulty) Heal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rate = 0
}

// Get implements store.Backend.
func (f *Faulty) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	got, drawn, err := send(ctx, f, func() (object, error) { return f.getAll(ctx, key, offset, length) })
	if err != nil {
		return nil, store.Info{}, err
	}

	middle := len(got.data) / 2
	if drawn == cutShort {
		got.data = got.data[:middle]
	}
	if drawn == garbled && len(got.data) > 0 {
		f.garbleOnce(key, &got.data[middle])
	}
	return io.NopCloser(bytes.NewReader(got.data)), got.Info, nil
}

func (f *Faulty) getAll(ctx context.Context, key string, offset, length int64) (object, error) {
	body, info, err := f.Backend.Get(ctx, key, offset, length)
	if err != nil {
		return object{}, err
	}
	defer body.Close()

	data, err := io.ReadAll(body)
	if err != nil {
		return object{}, err
	}
	return object{Info: info, data: data}, nil
}

// garbleOnce flips a bit only once for each object, since one that is bad every time is damaged.
func (f *Faulty) garbleOnce(key string, b *byte) {
	_, wasGarbled := f.garbled.LoadOrStore(key, true)
	if !wasGarbled {
		*b ^= 1
	}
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

	_, _, err = send(ctx, f, func() (any, error) { return nil, f.Backend.Put(ctx, key, section(data), ifAbsent) })
	return err
}

// Delete implements store.Backend.
func (f *Faulty) Delete(ctx context.Context, key string) error {
	_, _, err := send(ctx, f, func() (any, error) { return nil, f.Backend.Delete(ctx, key) })
	return err
}
