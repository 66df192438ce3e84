package lsm

import (
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
)

// Each target frames its input, since a fuzzer would never get past the checksum.

func FuzzFrame(f *testing.F) {
	f.Add(compressor.EncodeAll([]byte("payload"), nil))
	f.Fuzz(func(t *testing.T, compressed []byte) {
		frame := withChecksum(append([]byte("RLFSB\x00\x01"), compressed...))
		payload, err := openFrame(frameBlock, frame)
		if errors.Is(err, ErrDamaged) {
			return
		}
		check(t, err)
		if len(payload) > maxFrame {
			t.Errorf("got %d bytes", len(payload))
		}
	})
}

func FuzzSST(f *testing.F) {
	pairs := appendPair(nil, pair{key: "a", value: []byte("1"), op: opPut})
	pairs = appendPair(pairs, pair{key: "b", op: opDelete})
	place := []byte{0, byte(len(appendFrame(nil, frameBlock, pairs)))}
	f.Add(pairs, appendPair(nil, pair{key: "b", value: place, op: opPut}), "a")

	f.Fuzz(func(t *testing.T, block, index []byte, from string) {
		data := appendFrame(nil, frameBlock, block)
		record := &records.Sst{Key: "sst/a", FirstKey: []byte("a"), LastKey: []byte("b"), IndexOffset: int64(len(data))}
		data = appendFrame(data, frameIndex, index)
		record.Size = int64(len(data))
		objects := newRoot(t, &storetest.Memory{})
		check(t, objects.PutBytes(t.Context(), record.Key, data))

		manifest := &records.Manifest{Runs: []*records.Run{{Ssts: []*records.Sst{record}}}}
		readsOrIsDamaged(t, newView(objects, newCaches(t), manifestName{}, manifest), from)
	})
}

func FuzzLogAndManifest(f *testing.F) {
	marshal := func(message proto.Message) []byte {
		data, err := proto.Marshal(message)
		check(f, err)
		return data
	}
	commit := &records.LogEntry{Seq: 1, Pairs: appendPair(nil, pair{key: "a", op: opPut})}
	f.Add(marshal(&records.Manifest{Writer: &records.WriterInfo{}}), marshal(commit))
	run := &records.Run{Ssts: []*records.Sst{{Key: "sst/a", Size: 99, IndexOffset: 9, LastKey: []byte("z")}}}
	opening := &records.LogEntry{Seq: 1, Epoch: 1, Opened: &records.WriterInfo{}}
	f.Add(marshal(&records.Manifest{Runs: []*records.Run{run}}), marshal(opening))

	f.Fuzz(func(t *testing.T, manifest, entry []byte) {
		objects := newRoot(t, &storetest.Memory{})
		check(t, objects.PutBytes(t.Context(), manifestName{}.key(), appendFrame(nil, frameManifest, manifest)))
		check(t, objects.PutBytes(t.Context(), slotKey(1), appendFrame(nil, frameEntry, entry)))

		reader, err := OpenReader(t.Context(), objects, newCaches(t))
		if errors.Is(err, ErrDamaged) {
			return
		}
		check(t, err)
		readsOrIsDamaged(t, reader.View(), "")
	})
}

func readsOrIsDamaged(t *testing.T, view *View, from string) {
	_, err := scan(t.Context(), view, from, lastKey)
	isRefusal := errors.Is(err, ErrDamaged) || errors.Is(err, ErrStale) || errors.Is(err, store.ErrRefused)
	if err != nil && !isRefusal {
		t.Error(err)
	}
}
