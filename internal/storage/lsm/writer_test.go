package lsm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func TestADeposedWriterStaysFencedAfterGC(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	old := takeOver(t, objects)
	check(t, put(old, "a"))
	sleeper := openReader(t, objects)
	current := takeOver(t, objects)
	for range 20 {
		check(t, put(current, "b"))
		collect(t, current)
	}

	if err := put(old, "c"); !fault.Fenced.Is(err) {
		t.Errorf("the deposed writer's commit gave %v", err)
	}
	if cause := context.Cause(old.Life()); !fault.Fenced.Is(cause) {
		t.Errorf("the deposed writer's end is %v", cause)
	}
	if _, err := sleeper.Acquire(t.Context(), &records.WriterInfo{}, quiet); !errors.Is(err, ErrLostRace) {
		t.Errorf("a takeover from a stale view gave %v", err)
	}
	view, err := sleeper.Sync(t.Context())
	check(t, err)
	expectPairs(t, view, "map[a:a b:b]")
}

func TestAFreedSlotOpensNoEpoch(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	current := takeOver(t, objects)
	sleeper := openReader(t, objects)
	for range 10 {
		check(t, put(current, "a"))
		collect(t, current)
	}

	if _, err := sleeper.Acquire(t.Context(), &records.WriterInfo{}, quiet); !errors.Is(err, ErrLostRace) {
		t.Errorf("a takeover in a freed slot gave %v", err)
	}
	check(t, put(current, "b"))
	expectPairs(t, openReader(t, objects).View(), "map[a:a b:b]")
}

func TestOnlyAnEpochOverAnOpenOneIsAFence(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	check(t, takeOver(t, objects).Close(t.Context())) // slots 1 and 2
	takeOver(t, objects).Abandon()                    // slot 3
	last := takeOver(t, objects)                      // slot 4

	if fences := last.View().fences; !slices.Equal(fences, []uint64{4}) {
		t.Errorf("the fences are %v", fences)
	}
}

func TestConfirmFindsOutWithoutAWrite(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	old := takeOver(t, objects)
	check(t, old.Confirm(t.Context()))

	current := takeOver(t, objects)
	if err := old.Confirm(t.Context()); !fault.Fenced.Is(err) {
		t.Errorf("after a takeover, got %v", err)
	}

	check(t, objects.Delete(t.Context(), slotKey(current.Epoch())))
	if err := current.Confirm(t.Context()); !fault.Fenced.Is(err) || !errors.Is(err, ErrReplaced) {
		t.Errorf("with its own slot gone, got %v", err)
	}
}

func TestNothingFollowsAClose(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	check(t, w.Close(t.Context()))

	if err := put(w, "late"); !errors.Is(err, ErrClosed) {
		t.Errorf("a commit gave %v", err)
	}
	view := openReader(t, objects).View()
	if _, holder := view.Holder(); holder != nil || view.Seq() != 2 {
		t.Errorf("the holder is %v, at slot %d", holder, view.Seq())
	}
}

func TestAForkOfABatchGoesItsOwnWay(t *testing.T) {
	w := takeOver(t, newRoot(t, &storetest.Memory{}))
	check(t, put(w, "a"))
	batch, release := w.Begin()
	defer release()
	batch.Put("b", []byte("1"))

	fork := batch.Fork()
	fork.Delete("a")
	batch.Put("b", []byte("2"))

	expectPairs(t, w.View(), "map[a:a]")
	expectPairs(t, batch.View(), "map[a:a b:2]")
	expectPairs(t, fork.View(), "map[b:1]")
}

func TestShortLivedWritersKeepTheTailAndTheRunsFew(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	for i := range 200 {
		w := takeOver(t, objects)
		check(t, put(w, fmt.Sprintf("%x", random(20)), fmt.Sprint(i)))
		check(t, w.Close(t.Context()))
	}

	view := openReader(t, objects).View()
	if len(view.layers) > 6 || view.tailWeight() > 2 {
		t.Errorf("there are %d layers, and a tail of weight %g", len(view.layers), view.tailWeight())
	}
}

func TestAWriterLetsGoOfWhatItHasFlushed(t *testing.T) {
	w := takeOver(t, newRoot(t, &storetest.Memory{}))
	check(t, put(w, "a"))
	first := weak.Make(w.View().layers[0].mem)
	for range 3 {
		check(t, w.Purge(t.Context()))
		check(t, put(w, "b"))
	}

	runtime.GC()
	if first.Value() != nil {
		t.Error("its first memtable is still in memory")
	}
	runtime.KeepAlive(w)
}

type overwriting struct{ storetest.Memory }

func (o *overwriting) Put(ctx context.Context, key string, body *io.SectionReader, _ bool) error {
	return o.Memory.Put(ctx, key, body, false)
}

func TestAStoreThatIgnoresPutIfAbsentIsRefused(t *testing.T) {
	reader := openReader(t, newRoot(t, &overwriting{}))
	_, err := reader.Acquire(t.Context(), &records.WriterInfo{}, quiet)
	if err == nil || !strings.Contains(err.Error(), "ignores put-if-absent") {
		t.Errorf("got %v", err)
	}
}
