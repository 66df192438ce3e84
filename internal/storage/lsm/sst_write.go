package lsm

import (
	"context"
	"encoding/binary"

	"github.com/rlfs/rlfs/internal/records"
)

// An SST is a frame for each block of pairs, then one for the index. The index is a block too: it maps
// each block's last key to the block's offset and length, as varints. The manifest has its offset.

// runWriter writes pairs, given in key order, to as many SSTs as they need.
type runWriter struct {
	save func(ctx context.Context, data []byte) (key string, err error)
	ssts []*records.Sst

	// The rest is the SST under way: its record, its finished frames, and the pairs of its next block and of its index.
	sst                *records.Sst
	data, block, index []byte
	lastKey            string
}

func (w *runWriter) add(ctx context.Context, p pair) error {
	if w.sst == nil {
		w.sst = &records.Sst{FirstKey: []byte(p.key)}
	}
	w.sst.Pairs++
	if p.op == opDelete {
		w.sst.Tombstones++
	}
	w.block = appendPair(w.block, p)
	w.lastKey = p.key

	if len(w.block) >= Sizes.Block {
		w.endBlock()
	}
	if len(w.data) >= Sizes.SST {
		return w.endSST(ctx)
	}
	return nil
}

func (w *runWriter) endBlock() {
	if len(w.block) == 0 {
		return
	}
	offset := len(w.data)
	w.data = appendFrame(w.data, frameBlock, w.block)
	w.block = w.block[:0]

	place := binary.AppendUvarint(nil, uint64(offset))
	place = binary.AppendUvarint(place, uint64(len(w.data)-offset))
	w.index = appendPair(w.index, pair{key: w.lastKey, value: place, op: opPut})
}

func (w *runWriter) endSST(ctx context.Context) error {
	if w.sst == nil {
		return nil
	}
	w.endBlock()
	data := appendFrame(w.data, frameIndex, w.index)
	key, err := w.save(ctx, data)
	if err != nil {
		return err
	}

	w.sst.Key = key
	w.sst.LastKey = []byte(w.lastKey)
	w.sst.IndexOffset = int64(len(w.data))
	w.sst.Size = int64(len(data))
	w.ssts = append(w.ssts, w.sst)

	w.sst = nil
	w.data = nil // not to be used again, since the cache may keep it
	w.index = nil
	return nil
}

func (w *runWriter) finish(ctx context.Context) (*records.Run, error) {
	if err := w.endSST(ctx); err != nil {
		return nil, err
	}
	return &records.Run{Ssts: w.ssts}, nil
}
