package lsm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func TestWhichEntryFollowsAView(t *testing.T) {
	someone := &records.WriterInfo{}
	opens := func(e *records.LogEntry) {
		e.Opened = someone
		e.Epoch = e.Seq
	}
	for _, c := range []struct {
		name   string
		closed bool
		edit   func(*records.LogEntry)
		want   bool
	}{
		{name: "the writer's next", edit: func(*records.LogEntry) {}, want: true},
		{name: "a takeover", edit: opens, want: true},
		{name: "an opening after a close", closed: true, edit: opens, want: true},
		{name: "a commit after a close", closed: true, edit: func(*records.LogEntry) {}},
		{name: "a skipped slot", edit: func(e *records.LogEntry) { e.Seq++ }},
		{name: "another history", edit: func(e *records.LogEntry) { e.PreviousNonce = []byte("other") }},
		{name: "another lake", edit: func(e *records.LogEntry) { e.LakeId = []byte("other") }},
		{name: "an earlier epoch", edit: func(e *records.LogEntry) { e.Epoch-- }},
		{name: "an opening that is misnumbered", edit: func(e *records.LogEntry) { e.Opened = someone }},
		{name: "an opening with changes", edit: func(e *records.LogEntry) {
			opens(e)
			e.Pairs = []byte{0}
		}},
	} {
		view := &View{lake: []byte("lake"), seq: 7, epoch: 3, nonce: []byte("seventh")}
		if !c.closed {
			view.writer = someone
		}
		entry := &records.LogEntry{LakeId: view.lake, Seq: 8, Epoch: 3, PreviousNonce: view.nonce}
		c.edit(entry)
		if got := view.isFollowedBy(entry); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestASyncThatFindsNothingCostsOneListing(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	check(t, put(w, "a"))
	w.Abandon()
	reader := openReader(t, objects)
	objects.Counts.Lists.Store(0)
	objects.Counts.Gets.Store(0)

	_, err := reader.Sync(t.Context())
	check(t, err)
	if lists, gets := objects.Counts.Lists.Load(), objects.Counts.Gets.Load(); lists != 1 || gets != 0 {
		t.Errorf("it made %d listings and %d reads", lists, gets)
	}
}

func TestAReaderRefusesAnotherHistory(t *testing.T) {
	for name, laterCommits := range map[string]int{"a shorter one": 0, "one as long": 1, "a longer one": 2} {
		t.Run(name, func(t *testing.T) {
			objects := newRoot(t, &storetest.Memory{})
			w := takeOver(t, objects)
			check(t, put(w, "lost"))
			w.Abandon()
			reader := openReader(t, objects)

			// The root is restored to before that commit, and a writer may then use its slot again.
			check(t, objects.Delete(t.Context(), slotKey(2)))
			for range laterCommits {
				takeOver(t, objects).Abandon()
			}
			if _, err := reader.Sync(t.Context()); !errors.Is(err, ErrReplaced) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// newBusyRoot has 42 keys, some in SSTs and some in the tail. It returns the last slot's key too.
func newBusyRoot(t *testing.T) (objects *store.Store, head string) {
	objects = newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	for i := range 42 {
		check(t, put(w, fmt.Sprintf("%d %x", i, random(10))))
		if i == 39 {
			check(t, w.Purge(t.Context()))
		}
	}
	w.Abandon()
	return objects, slotKey(w.View().seq)
}

func TestDamageIsAnErrorAndNeverAShorterHistory(t *testing.T) {
	ctx := t.Context()
	objects, head := newBusyRoot(t)
	noticed := 0
	expectAllOrDamage := func(key, damage string) {
		pairs, err := readAfresh(t, objects)
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrStale) {
			noticed++
		} else if len(pairs) != 42 {
			t.Errorf("with %s %s, there are %d keys: %v", key, damage, len(pairs), err)
		}
	}

	for info, err := range objects.Walk(ctx, "", "") {
		check(t, err)
		intact, err := objects.ReadAll(ctx, info.Key, maxFrame)
		check(t, err)

		for damage, data := range map[string][]byte{"garbled": flipBit(intact), "cut short": intact[:len(intact)-1], "empty": {}} {
			check(t, objects.PutBytes(ctx, info.Key, data))
			expectAllOrDamage(info.Key, damage)
		}
		if info.Key != head { // a log that has lost its end looks like one that never had it
			check(t, objects.Delete(ctx, info.Key))
			expectAllOrDamage(info.Key, "missing")
		}
		check(t, objects.PutBytes(ctx, info.Key, intact))
	}
	if noticed < 8 {
		t.Errorf("only %d damages mattered", noticed)
	}
}

func readAfresh(t *testing.T, objects *store.Store) (map[string]string, error) {
	reader, err := OpenReader(t.Context(), objects, newCaches(t))
	if err != nil {
		return nil, err
	}
	return scan(t.Context(), reader.View(), "", lastKey)
}

func flipBit(data []byte) []byte {
	flipped := bytes.Clone(data)
	flipped[len(flipped)/2] ^= 4
	return flipped
}

func TestCheckNamesWhatIsDamaged(t *testing.T) {
	ctx := t.Context()
	objects, _ := newBusyRoot(t)
	w := takeOver(t, objects)
	collect(t, w) // after which a reader no longer needs the fence
	collect(t, w)
	w.Abandon()
	fence := slotKey(w.Epoch())
	sst := w.View().ssts()[0].Key

	expectReported := func(want ...string) {
		t.Helper()
		var got []string
		_, err := Check(ctx, objects, newCaches(t), func(key string, _ error) { got = append(got, key) })
		check(t, err)
		if !slices.Equal(got, want) {
			t.Errorf("it reported %v, want %v", got, want)
		}
	}
	expectReported()

	check(t, objects.Delete(ctx, fence))
	expectReported(fence)

	intact, err := objects.ReadAll(ctx, sst, maxFrame)
	check(t, err)
	check(t, objects.PutBytes(ctx, sst, flipBit(intact)))
	expectReported(fence, sst)

	check(t, objects.Delete(ctx, sst))
	expectReported(fence, sst)
}
