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
	w.block, w.lastKey = appendPair(w.block, p), p.key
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
	w.data, w.block = appendFrame(w.data, frameBlock, w.block), w.block[:0]
	place := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(offset)), uint64(len(w.data)-offset))
	w.index = appendPair(w.index, pair{w.lastKey, place, opPut})
}

func (w *runWriter) endSST(ctx context.Context) (err error) {
	if w.sst == nil {
		return nil
	}
	w.endBlock()
	sst := w.sst
	sst.LastKey, sst.IndexOffset = []byte(w.lastKey), int64(len(w.data))
	data := appendFrame(w.data, frameIndex, w.index)
	sst.Size = int64(len(data))
	w.sst, w.data, w.index = nil, nil, nil
	sst.Key, err = w.save(ctx, data)
	w.ssts = append(w.ssts, sst)
	return err
}

func (w *runWriter) finish(ctx context.Context) (*records.Run, error) {
	err := w.endSST(ctx)
	return &records.Run{Ssts: w.ssts}, err
}
