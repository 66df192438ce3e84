package plan

import (
	"bytes"
	"context"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Batch is rows of a stream, as files of its table.
type Batch struct {
	Table uint64
	// Definition is the table's, as it was when the rows were checked.
	Definition *schema.Definition
	Files      []*stage.File
	// Producer, if set, moves from position From to To.
	Producer string
	From, To int64
	// SealBefore, if set, is the value of the first partition key that the stream has reached.
	SealBefore scalar.Key
}

// streamedTable finds a table by its id, so that a stream follows it through a rename.
func (p *Plan) streamedTable(ctx context.Context, id uint64) (*table, error) {
	t, err := p.load(ctx, id)
	if err != nil {
		return nil, err
	}
	if t.dropped {
		return nil, fault.NotFound.Errorf("table %s has been dropped", t.name)
	}
	return t, nil
}

// Capture adds a batch to the plan.
func (p *Plan) Capture(ctx context.Context, batch Batch) error {
	t, err := p.streamedTable(ctx, batch.Table)
	if err != nil {
		return err
	}
	if path := replacedColumn(batch.Definition.Columns, t.definition.Columns); path != nil {
		return fault.Conflict.Errorf("column %s of table %s was replaced while rows for it were on their way; start the stream again", path, t.name)
	}

	files, err := remember(p.memory, p.catchUpKey(t), func() ([]*stage.File, error) {
		return p.catchUp(ctx, batch.Files, batch.Definition, t.definition, splitByPartition)
	})
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, files...)
	t.did("capture")
	if batch.Producer != "" {
		t.producers = []producer{{name: batch.Producer, from: batch.From, to: batch.To}}
	}

	if batch.SealBefore == nil {
		return nil
	}
	return p.sealBehind(ctx, t, batch)
}

// sealBehind moves a table's boundary up to where a stream has reached, and never back.
func (p *Plan) sealBehind(ctx context.Context, t *table, batch Batch) error {
	key, err := SealKey(t.name, t.definition)
	if err != nil {
		return err
	}
	batchKey := partitioning.KeysOf(batch.Definition)[0]
	if !partitioning.SameKey(key.PartitionKey, batchKey.PartitionKey) { // the batch's value says nothing of another key
		return nil
	}

	boundary, err := scalar.Widen(batchKey.Column, key.Column, batch.SealBefore)
	if err != nil {
		return err
	}
	if t.openFrom != nil && bytes.Compare(boundary, t.openFrom) <= 0 {
		return nil
	}
	return p.sealBefore(ctx, t, key, boundary)
}
