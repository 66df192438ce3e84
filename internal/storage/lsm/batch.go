package lsm

import (
	"slices"

	"github.com/rlfs/rlfs/internal/records"
)

// maxBatchMemory is the size past which a batch's pairs go to SSTs before it is complete.
const maxBatchMemory = 16 << 20

// Batch is changes on top of a view. Its own reads see them. It is not safe for concurrent use,
// except that reads may run beside each other.
type Batch struct {
	view    View
	changes *memtable
	// runs hold the earlier changes that have been moved to the store, oldest first.
	runs []*records.Run
	// writer is nil for a batch that cannot be committed.
	writer *Writer
}

// NewBatch starts a batch on top of v that can be read but not committed.
func (v *View) NewBatch() *Batch {
	b := &Batch{view: *v, changes: newMemtable()}
	b.view.push(layer{mem: b.changes})
	return b
}

// Fork returns a copy. Changes to either do not show in the other.
func (b *Batch) Fork() *Batch {
	fork := *b
	fork.changes = b.changes.clone()
	fork.runs = slices.Clip(b.runs)
	fork.view.layers = slices.Clone(b.view.layers)
	fork.view.layers[0].mem = fork.changes
	return &fork
}

// View reads the batch's changes over its base. To walk it while changing the batch, walk a fork.
func (b *Batch) View() *View { return &b.view }

// Require moves the root to a format, for good, with this batch. Releases that do not know the format then refuse the root.
func (b *Batch) Require(format uint32) { b.view.format = max(b.view.format, format) }

// Put sets a key.
func (b *Batch) Put(key string, value []byte) {
	b.changes.apply(pair{key: key, value: value, op: opPut})
}

// Insert sets a key that is known to have no value.
func (b *Batch) Insert(key string, value []byte) {
	b.changes.apply(pair{key: key, value: value, op: opInsert})
}

// Delete removes a key.
func (b *Batch) Delete(key string) { b.changes.apply(pair{key: key, op: opDelete}) }

// Relieve moves the changes so far to the store if they take much memory. Call it between changes.
func (b *Batch) Relieve() error { return b.spill(maxBatchMemory) }

// spill writes the changes in memory as a run, if they have more bytes than threshold.
func (b *Batch) spill(threshold int) error {
	if b.writer == nil || b.changes.bytes <= threshold {
		return nil
	}
	spilled, err := b.writer.merge(b.writer.life, b.view.layers[:1], keepTombstones)
	if err != nil {
		return err
	}

	b.changes = newMemtable()
	b.runs = append(b.runs, spilled[0].run.Run)
	b.view.layers = slices.Concat([]layer{{mem: b.changes}}, spilled, b.view.layers[1:])
	return nil
}
