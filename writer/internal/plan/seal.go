package plan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// A sealed table has a boundary, a value of its first partition key. No row before it may be added or deleted.

// SealKey returns the partition key by which a table is sealed.
func SealKey(name names.Table, definition *schema.Definition) (partitioning.Key, error) {
	keys := partitioning.KeysOf(definition)
	if len(keys) == 0 || keys[0].Transform == partitioning.Bucket {
		return partitioning.Key{}, fault.Invalid.Errorf("table %s cannot be sealed: its first partition key must be a column or a period, such as day(ts)", name)
	}
	return keys[0], nil
}

func (p *Plan) seal(ctx context.Context, m *api.Seal) error {
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	key, err := SealKey(t.name, t.definition)
	if err != nil {
		return err
	}

	boundary, err := key.Parse(m.Before)
	if err != nil {
		return fault.Invalid.Errorf("‹before›: %w", err)
	}
	if bytes.Compare(boundary, t.openFrom) < 0 && !p.Reopen {
		return fault.Conflict.Errorf("table %s is sealed before %s already; to move that back, pass ‹reopen›", t.name, key.Format(t.openFrom))
	}
	return p.sealBefore(ctx, t, key, boundary)
}

// sealBefore sets a table's boundary, if no file has rows on both sides of it.
func (p *Plan) sealBefore(ctx context.Context, t *table, key partitioning.Key, boundary scalar.Key) error {
	sealed := &scalar.Condition{Column: key.Column, Range: scalar.Range{High: boundary, HighOpen: true}}
	open := &scalar.Condition{Any: []*scalar.Condition{
		{Column: key.Column, Range: scalar.Range{Low: boundary}},
		{Column: key.Column, IsNull: true},
	}}
	files, err := p.draftFiles(ctx, t, &scalar.Condition{All: []*scalar.Condition{sealed, open}})
	if err != nil {
		return err
	}

	for _, f := range files {
		before, after := key.Side(boundary, f.file.Partition, f.file.Stats, f.file.Rows)
		if before && after {
			return fault.Invalid.Errorf("table %s has a file with rows on both sides of %s; run rlfs compact first", t.name, key.Format(boundary))
		}
	}

	t.openFrom = boundary
	t.did("seal")
	return nil
}

// carrySeal keeps a table's boundary across a change of its definition, if the first key stays.
func (p *Plan) carrySeal(t *table, definition *schema.Definition) (err error) {
	if t.openFrom == nil {
		return nil
	}

	old := partitioning.KeysOf(t.definition)[0]
	keys := partitioning.KeysOf(definition)
	if len(keys) > 0 && partitioning.SameKey(old.PartitionKey, keys[0].PartitionKey) {
		t.openFrom, err = scalar.Widen(old.Column, keys[0].Column, t.openFrom)
		return err
	}

	if !p.Reopen {
		return fault.Conflict.Errorf("it is sealed by %s; to change its first partition key, which reopens every partition, pass ‹reopen›", old)
	}
	t.openFrom = nil
	return nil
}

// checkSeal refuses a draft that adds rows to a sealed partition, or deletes rows from one. The boundary that
// counts is the one from before the request.
func (p *Plan) checkSeal(ctx context.Context, t *table) error {
	wasSealed := exists(t.base) && t.base.OpenFrom != nil
	if !wasSealed || p.Reopen || !t.changesFiles() {
		return nil
	}

	// The request may have widened the key's column. Stored files have the old type, and added files the new.
	oldKey := partitioning.KeysOf(t.baseDefinition)[0]
	newKey := partitioning.KeysOf(t.definition)[0]
	newBoundary, err := scalar.Widen(oldKey.Column, newKey.Column, t.base.OpenFrom)
	if err != nil {
		return fmt.Errorf("the boundary of table %s: %w", t.name, err)
	}

	slices.SortFunc(t.deleted, func(a, b catalog.Entry) int { return cmp.Compare(a.Number, b.Number) })
	deleted, err := p.storedFiles(ctx, t.base.ID, t.deleted, nil)
	if err != nil {
		return err
	}
	for _, f := range deleted {
		if mayHoldRowsBefore(f.file, oldKey, t.base.OpenFrom) {
			return SealedError(t.name, oldKey, t.base.OpenFrom)
		}
	}

	for _, f := range t.added {
		changesRows := f.origin != records.Origin_ORIGIN_CARRIED
		if changesRows && mayHoldRowsBefore(f.file, newKey, newBoundary) {
			return SealedError(t.name, newKey, newBoundary)
		}
	}
	return nil
}

func mayHoldRowsBefore(file *stage.File, key partitioning.Key, boundary scalar.Key) bool {
	before, _ := key.Side(boundary, file.Partition, file.Stats, file.Rows)
	return before
}

// SealedError is the refusal of a change to a sealed partition.
func SealedError(name names.Table, key partitioning.Key, boundary scalar.Key) error {
	return fault.Conflict.Errorf("table %s is sealed where %s is before %s; to change rows there, pass ‹reopen›", name, key, key.Format(boundary))
}
