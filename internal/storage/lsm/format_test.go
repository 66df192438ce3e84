package lsm

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

func TestKeysOfObjects(t *testing.T) {
	serial := Serial{Epoch: 1, Count: 2}
	slot := "log/0000000000001/0000000000001234"
	manifest := "manifest/fffffffffffffffe-fffffffffffffffd-34"
	sst := "sst/000000000001-00000002-6162636465666768"

	got := []string{slotKey(1234), manifestName{Serial: serial, seq: 34}.key(), sstKey(serial, []byte("abcdefgh"))}
	if !slices.Equal(got, []string{slot, manifest, sst}) {
		t.Errorf("got %q", got)
	}

	// gc deletes only what parses, so another program's copy of an object must not.
	for key, want := range map[string]bool{
		slot:                                 true,
		manifest:                             true,
		sst:                                  true,
		slot + ".bak":                        false,
		manifest + " (1)":                    false,
		sst + "ff":                           false,
		"log/0000000000002/0000000000001234": false,
		"log/1/1234":                         false,
		"sst/.DS_Store":                      false,
	} {
		_, isSlot := parseSlotKey(key)
		_, isManifest := parseManifestKey(key)
		_, isSST := parseSSTKey(key)
		if got := isSlot || isManifest || isSST; got != want {
			t.Errorf("%s: got %t", key, got)
		}
	}
}

func TestALaterEpochsManifestComesFirst(t *testing.T) {
	keys := []string{
		manifestName{Serial: Serial{Epoch: 8, Count: 2}, seq: 9}.key(),
		manifestName{Serial: Serial{Epoch: 8, Count: 1}, seq: 9}.key(),
		manifestName{Serial: Serial{Epoch: 1, Count: 500}, seq: 7}.key(),
		manifestName{}.key(),
	}
	if !slices.IsSorted(keys) {
		t.Errorf("got %q", keys)
	}
}

func TestPrefixEnd(t *testing.T) {
	for prefix, want := range map[string]string{"ab": "ac", "a\xff": "b", "a\xff\xff": "b", "\xff": lastKey, "": lastKey} {
		if got := PrefixEnd(prefix); got != want {
			t.Errorf("%q: got %q, want %q", prefix, got, want)
		}
	}
}

func TestWhatIsLeftOfSeveralChangesToAKey(t *testing.T) {
	const nothing op = 0
	for _, c := range []struct {
		name string
		ops  []op
		want op
	}{
		{name: "a delete cancels an insert", ops: []op{opInsert, opDelete}, want: nothing},
		{name: "even after a put", ops: []op{opInsert, opPut, opDelete}, want: nothing},
		{name: "a put may hide an older value", ops: []op{opPut, opDelete}, want: opDelete},
		{name: "so may an insert after a delete", ops: []op{opDelete, opInsert}, want: opPut},
		{name: "whose delete must then stay", ops: []op{opDelete, opInsert, opDelete}, want: opDelete},
	} {
		table := newMemtable()
		for _, operation := range c.ops {
			table.apply(pair{key: "k", op: operation})
		}
		if got, _ := table.pairs.Get("k"); got.op != c.want {
			t.Errorf("%s: got op %d, want %d", c.name, got.op, c.want)
		}
	}
}

func TestAMalformedBlockIsDamage(t *testing.T) {
	const sound = "\x01\x01\x02" + "a" + "xy" // the op, the lengths, the key and the value
	if got := appendPair(nil, pair{key: "a", value: []byte("xy"), op: opPut}); string(got) != sound {
		t.Errorf("a pair is written as %q", got)
	}

	for name, data := range map[string]string{
		"an unknown op":     "\x04\x01\x00a",
		"an empty key":      "\x01\x00\x01x",
		"no lengths":        "\x01",
		"a value cut short": sound[:len(sound)-1],
		"a key twice":       sound + sound,
		"keys out of order": "\x01\x01\x00b" + sound,
	} {
		if _, err := parseBlock([]byte(data)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func withChecksum(frame []byte) []byte {
	return binary.BigEndian.AppendUint32(frame, crc32.Checksum(frame, castagnoli))
}

func TestALaterFormatIsRefusedByName(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	check(t, objects.PutBytes(t.Context(), manifestName{}.key(), withChecksum([]byte("RLFSM\x00\x03"))))

	_, err := OpenReader(t.Context(), objects, newCaches(t))
	if !errors.Is(err, VersionError{Version: 3}) || errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestARequiredFormatIsInEveryLaterEntryAndManifest(t *testing.T) {
	objects := newRoot(t, &storetest.Memory{})
	w := takeOver(t, objects)
	formatOf := func(key string) int {
		data, err := objects.ReadAll(t.Context(), key, maxFrame)
		check(t, err)
		return int(data[frameHeader-1])
	}
	commit := func(format uint32) int {
		batch, release := w.Begin()
		defer release()
		batch.Put("key", nil)
		batch.Require(format)
		check(t, w.Commit(batch))
		return formatOf(slotKey(w.View().seq))
	}

	got := []int{commit(0), commit(2), commit(0)}
	check(t, w.Purge(t.Context()))
	got = append(got, formatOf(w.View().manifest.key()))
	check(t, w.Close(t.Context()))
	w = takeOver(t, objects)
	got = append(got, formatOf(slotKey(w.Epoch())), commit(0), w.View().Format())

	if want := []int{1, 2, 2, 2, 2, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
