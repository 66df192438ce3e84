package lsm

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// The root has slots 1 to 7, of which 2 is a fence, and three manifests an hour apart. Each has an SST of its own.
func TestWhatIsGarbageAtEachCutoff(t *testing.T) {
	sst := func(count uint64) string { return sstKey(Serial{Epoch: 2, Count: count}, []byte("abcdefgh")) }
	names := []manifestName{
		{Serial: Serial{Epoch: 2, Count: 10}, seq: 3},
		{Serial: Serial{Epoch: 2, Count: 20}, seq: 4},
		{Serial: Serial{Epoch: 2, Count: 30}, seq: 6},
	}
	unfinished := sst(31)

	synctest.Test(t, func(t *testing.T) {
		objects := newStore(t, &storetest.Memory{})
		keys := []string{sst(9), sst(19), sst(29), unfinished, "sst/notes.txt", "log/0.txt", "manifest/notes.txt"}
		for seq := uint64(1); seq <= 7; seq++ {
			keys = append(keys, slotKey(seq))
		}
		for _, key := range keys {
			check(t, objects.PutBytes(t.Context(), key, []byte("x")))
		}

		start := time.Now()
		var view *View
		for _, name := range names {
			time.Sleep(time.Hour)
			run := &records.Run{Ssts: []*records.Sst{{Key: sst(name.Count - 1)}}}
			manifest := &records.Manifest{Seq: name.seq, Fences: []uint64{2}, Runs: []*records.Run{run}}
			plant(t, objects, name.key(), frameManifest, manifest)
			view = newView(objects, nil, name, manifest)
		}

		for hour, want := range [][]string{
			0: nil,
			1: {slotKey(1)},
			2: {names[0].key(), sst(9), slotKey(1), slotKey(3)},
			3: {names[1].key(), names[0].key(), sst(9), sst(19), slotKey(1), slotKey(3), slotKey(4), slotKey(5)},
		} {
			var got []string
			check(t, view.Garbage(t.Context(), start.Add(time.Duration(hour)*time.Hour), func(info store.Info) error {
				got = append(got, info.Key)
				return nil
			}))
			if !slices.Equal(got, want) {
				t.Errorf("at hour %d, got %q, want %q", hour, got, want)
			}
		}
	})
}

func TestAPinKeepsItsSSTsUntilItIsReleased(t *testing.T) {
	w := takeOver(t, newRoot(t, &storetest.Memory{}))
	check(t, put(w, "a"))
	check(t, w.Purge(t.Context()))
	pinned, release := w.Pin()
	key := pinned.ssts()[0].Key
	check(t, put(w, "b"))
	check(t, w.Purge(t.Context()))

	collect(t, w)
	if _, err := pinned.store.Stat(t.Context(), key); err != nil {
		t.Errorf("while it is pinned: %v", err)
	}

	release()
	collect(t, w)
	if _, err := pinned.store.Stat(t.Context(), key); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("once it is released: %v", err)
	}
}

func TestADeposedWriterFindsNoGarbage(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	old := takeOver(t, objects)
	check(t, put(old, "a"))
	takeOver(t, objects)

	err := old.Garbage(t.Context(), time.Now(), func(info store.Info) error {
		t.Errorf("it would delete %s", info.Key)
		return nil
	})
	if !fault.Fenced.Is(err) {
		t.Errorf("got %v", err)
	}
}
