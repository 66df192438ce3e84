package lsm

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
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
		frame := append([]byte("RLFSB\x00\x01"), compressed...)
		payload, err := openFrame(frameBlock, binary.BigEndian.AppendUint32(frame, crc32.Checksum(frame, castagnoli)))
		if err != nil && !errors.Is(err, ErrDamaged) || len(payload) > maxFrame {
			t.Errorf("got %d bytes: %v", len(payload), err)
		}
	})
}

func FuzzSST(f *testing.F) {
	pairs := appendPair(appendPair(nil, pair{"a", []byte("1"), opPut}), pair{"b", nil, opDelete})
	f.Add(pairs, appendPair(nil, pair{"b", []byte{0, byte(len(appendFrame(nil, frameBlock, pairs)))}, opPut}), "a")
	f.Fuzz(func(t *testing.T, block, index []byte, from string) {
		objects, data := newRoot(t, &storetest.Memory{}), appendFrame(nil, frameBlock, block)
		record := &records.Sst{Key: "sst/a", FirstKey: []byte("a"), LastKey: []byte("b"), IndexOffset: int64(len(data))}
		data = appendFrame(data, frameIndex, index)
		record.Size = int64(len(data))
		check(t, objects.PutBytes(t.Context(), record.Key, data))
		readsOrIsDamaged(t, newView(objects, newCaches(t), manifestName{}, &records.Manifest{Runs: []*records.Run{{Ssts: []*records.Sst{record}}}}), from)
	})
}

func FuzzLogAndManifest(f *testing.F) {
	marshal := func(message proto.Message) []byte { data, _ := proto.Marshal(message); return data }
	run := &records.Run{Ssts: []*records.Sst{{Key: "sst/a", Size: 99, IndexOffset: 9, LastKey: []byte("z")}}}
	entry := marshal(&records.LogEntry{Seq: 1, Pairs: appendPair(nil, pair{"a", nil, opPut})})
	f.Add(marshal(&records.Manifest{Writer: &records.WriterInfo{}}), entry)
	f.Add(marshal(&records.Manifest{Runs: []*records.Run{run}}), marshal(&records.LogEntry{Seq: 1, Epoch: 1, Opened: &records.WriterInfo{}}))
	f.Fuzz(func(t *testing.T, manifest, entry []byte) {
		objects := newRoot(t, &storetest.Memory{})
		check(t, objects.PutBytes(t.Context(), manifestName{}.key(), appendFrame(nil, frameManifest, manifest)))
		check(t, objects.PutBytes(t.Context(), slotKey(1), appendFrame(nil, frameEntry, entry)))
		if reader, err := OpenReader(t.Context(), objects, newCaches(t)); err == nil {
			readsOrIsDamaged(t, reader.View(), "")
		} else if !errors.Is(err, ErrDamaged) {
			t.Error(err)
		}
	})
}

func readsOrIsDamaged(t *testing.T, view *View, from string) {
	_, err := scan(t.Context(), view, from, lastKey)
	if err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrStale) && !errors.Is(err, store.ErrRefused) {
		t.Error(err)
	}
}
