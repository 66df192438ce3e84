package lsm

import (
	"context"

	"github.com/rlfs/rlfs/internal/records"
)

// A run is merged with all newer ones once they reach 1/mergeRatio of it, in bytes or as tombstones
// against its pairs. That keeps the runs logarithmic in number.
const mergeRatio = 4

// Purge merges everything into one run, so that no SST in use still holds a deleted value.
func (w *Writer) Purge(ctx context.Context) error {
	resume, err := w.pauseMaintenance(ctx)
	if err != nil {
		return err
	}
	defer resume()

	if err := w.flush(ctx); err != nil {
		return err
	}
	_, err = w.mergeRuns(ctx, allRuns)
	return err
}

func (w *Writer) mergeIfDue(ctx context.Context) (bool, error) {
	if err := w.merging.Lock(ctx); err != nil {
		return false, err
	}
	defer w.merging.Unlock()
	return w.mergeRuns(ctx, dueRuns)
}

// dueRuns is how many of some runs, newest first, are due to be merged. For runs of 1, 3, 20 and 500 MB
// it is two: 1 is at least a quarter of 3, but 4 is less than a quarter of 20, and 24 of 500.
func dueRuns(runs []layer) (count int) {
	var newerBytes, newerTombstones int64
	for i, l := range runs {
		isOutgrown := newerBytes*mergeRatio >= l.run.size
		isMuchDeleted := newerTombstones*mergeRatio >= l.run.pairs
		isDue := isOutgrown || isMuchDeleted
		if i > 0 && isDue {
			count = i + 1
		}
		newerBytes += l.run.size
		newerTombstones += l.run.tombstones
	}
	return count
}

func allRuns(runs []layer) int {
	if len(runs) < 2 {
		return 0
	}
	return len(runs)
}

// mergeRuns merges as many of the newest runs as choose says, and reports whether there were any. The
// caller holds w.merging.
func (w *Writer) mergeRuns(ctx context.Context, choose func(runs []layer) int) (bool, error) {
	inputs, older := w.reserveRuns(choose)
	if len(inputs) == 0 {
		return false, nil
	}
	defer w.unreserve(inputs)

	outputs, err := w.merge(ctx, inputs, tombstonesAbove(older))
	if err != nil {
		return false, err
	}
	if err := w.publish(ctx, replacement{inputs: inputs, outputs: outputs}); err != nil {
		return false, err
	}
	return true, nil
}

// reserveRuns returns the runs to merge, and those below them. It passes over those that a flush has taken.
func (w *Writer) reserveRuns(choose func(runs []layer) int) (chosen, older []layer) {
	w.mu.Lock()
	defer w.mu.Unlock()

	runs := w.view.layers[w.view.tail:]
	for len(runs) > 0 && w.inMerge[runs[0].run] {
		runs = runs[1:]
	}
	count := choose(runs)
	w.reserve(runs[:count])
	return runs[:count], runs[count:]
}

// tombstones says what a merge does with the pairs that delete a key.
type tombstones bool

const (
	keepTombstones tombstones = true
	dropTombstones tombstones = false
)

// tombstonesAbove keeps them if there are older layers, which may hold the keys that they hide.
func tombstonesAbove(older []layer) tombstones {
	if len(older) > 0 {
		return keepTombstones
	}
	return dropTombstones
}

// merge writes layers as one run, or as none if nothing is left of them.
func (w *Writer) merge(ctx context.Context, layers []layer, t tombstones) ([]layer, error) {
	pairs := newIterator(ctx, layers, "", lastKey)
	pairs.keepDeletes = t == keepTombstones
	record, err := w.writeRun(ctx, pairs)
	if err != nil {
		return nil, err
	}
	if len(record.Ssts) == 0 {
		return nil, nil
	}
	return []layer{w.View().runLayer(record)}, nil
}

func (w *Writer) writeRun(ctx context.Context, pairs *Iterator) (*records.Run, error) {
	out := runWriter{save: w.saveSST}
	for pairs.Next() {
		if err := out.add(ctx, pairs.current); err != nil {
			return nil, err
		}
	}
	if err := pairs.Err(); err != nil {
		return nil, err
	}
	return out.finish(ctx)
}

func (w *Writer) saveSST(ctx context.Context, data []byte) (key string, err error) {
	view := w.View()
	key = sstKey(w.nextSerial(), random(sstSuffix))
	// Cached as it is written, or the next commit would wait to read it back.
	view.caches.Bytes.Remember(sstObject(view.store, view.lake, key, int64(len(data))), data)
	if err := view.store.PutBytes(ctx, key, data); err != nil {
		return "", err
	}
	return key, nil
}
