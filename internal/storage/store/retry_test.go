package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
)

// slowLink moves so many bytes a second, in either direction.
type slowLink struct {
	storetest.Memory
	rate int
	// breaks is how many uploads fail just before their end.
	breaks int
}

type slowReader struct {
	io.Reader
	ctx  context.Context
	rate int
}

func (r slowReader) Read(p []byte) (int, error) {
	select {
	case <-time.After(time.Second):
		return r.Reader.Read(p[:min(len(p), r.rate)])
	case <-r.ctx.Done():
		return 0, fmt.Errorf("%w: %w", store.ErrUnavailable, r.ctx.Err())
	}
}

func (l *slowLink) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	body, info, err := l.Memory.Get(ctx, key, offset, length)
	return io.NopCloser(slowReader{body, ctx, l.rate}), info, err
}

func (l *slowLink) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	_, err := io.ReadFull(slowReader{body, ctx, l.rate}, make([]byte, body.Size()))
	if err != nil {
		return err
	}
	if l.breaks > 0 {
		l.breaks--
		return store.ErrUnavailable
	}
	return l.Memory.Put(ctx, key, io.NewSectionReader(body, 0, body.Size()), ifAbsent)
}

func TestAStalledCallEndsWithItsPatienceWhateverItsSize(t *testing.T) {
	for _, patience := range []time.Duration{3 * time.Second, 24 * time.Second, time.Minute} {
		for _, rate := range []int{0, 100} { // a trickle is no better than nothing
			synctest.Test(t, func(t *testing.T) {
				objects := store.New(store.Location{}, &slowLink{rate: rate})
				objects.Patience = patience

				start := time.Now()
				err := objects.PutBytes(t.Context(), "a", make([]byte, 8<<20))
				took := time.Since(start)

				if took < patience || took > patience+3*time.Second {
					t.Errorf("with a patience of %v, it gave up after %v", patience, took)
				}
				if !errors.Is(err, store.ErrUnavailable) || errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
				if objects.Counts.Failures.Load() != objects.Counts.Puts.Load() {
					t.Errorf("%d stalled attempts count as %d failures", objects.Counts.Puts.Load(), objects.Counts.Failures.Load())
				}
			})
		}
	}
}

func TestATransferThatMovesIsNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := store.New(store.Location{}, &slowLink{rate: 16 << 10, breaks: 1})
		data := make([]byte, 4<<20)

		rig.Check(t, objects.PutBytes(t.Context(), "a", data))
		holds(t, objects, "a", string(data))

		if puts, gets := objects.Counts.Puts.Load(), objects.Counts.Gets.Load(); puts != 2 || gets != 1 {
			t.Errorf("it took %d puts and %d gets", puts, gets)
		}
	})
}
