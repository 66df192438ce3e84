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
)

// SealKey returns the partition key by which a table is sealed.
func SealKey(name names.Table, definition *schema.Definition) (partitioning.Key, error) {
	partitions := partitioning.KeysOf(definition)
	if len(partitions) == 0 || partitions[0].Transform == partitioning.Bucket {
		return partitioning.Key{}, fault.Invalid.Errorf("table %s cannot be sealed: its first partition key must be a column or a period, such as day(ts)", name)
	}
	return partitions[0], nil
}

func (p *Plan) seal(ctx context.Context, m *api.Seal) error {
	t, err := p.table(ctx, m.Table)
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

func (p *Plan) sealBefore(ctx context.Context, t *table, key partitioning.Key, boundary scalar.Key) error {
	members, err := p.members(ctx, t, &scalar.Condition{All: []*scalar.Condition{
		{Column: key.Column, Range: scalar.Range{High: boundary, HighOpen: true}},
		{Any: []*scalar.Condition{{Column: key.Column, Range: scalar.Range{Low: boundary}}, {Column: key.Column, IsNull: true}}},
	}})
	for _, m := range members {
		if before, after := key.Side(boundary, m.file.Partition, m.file.Stats, m.file.Rows); before && after {
			return fault.Invalid.Errorf("table %s has a file with rows on both sides of %s; run rlfs compact first", t.name, key.Format(boundary))
		}
	}
	t.openFrom = boundary
	t.did("seal")
	return err
}

// carrySeal keeps a table's boundary across a change of its definition, if the first key stays.
func (p *Plan) carrySeal(t *table, definition *schema.Definition) (err error) {
	if t.openFrom == nil {
		return nil
	}
	before, after := partitioning.KeysOf(t.definition), partitioning.KeysOf(definition)
	if len(after) > 0 && partitioning.SameKey(before[0].PartitionKey, after[0].PartitionKey) {
		t.openFrom, err = scalar.Widen(before[0].Column, after[0].Column, t.openFrom)
		return err
	}
	if !p.Reopen {
		return fault.Conflict.Errorf("it is sealed by %s; to change its first partition key, which reopens every partition, pass ‹reopen›", before[0])
	}
	t.openFrom = nil
	return nil
}

// checkSeal refuses a draft that adds rows to a sealed partition, or deletes rows from one.
func (p *Plan) checkSeal(ctx context.Context, t *table) error {
	if p.Reopen || t.base == nil || t.base.OpenFrom == nil || t.base.Dropped || !t.changesFiles() {
		return nil
	}
	old, now := partitioning.KeysOf(t.baseDefinition)[0], partitioning.KeysOf(t.definition)[0]
	refuse := func(key partitioning.Key, boundary scalar.Key, members []*member) error {
		for _, m := range members {
			if before, _ := key.Side(boundary, m.file.Partition, m.file.Stats, m.file.Rows); before && (m.isStored() || m.origin != records.Origin_ORIGIN_CARRIED) {
				return SealedError(t.name, key, boundary)
			}
		}
		return nil
	}
	boundary, err := scalar.Widen(old.Column, now.Column, t.base.OpenFrom)
	if err != nil {
		return fmt.Errorf("the boundary of table %s: %w", t.name, err)
	}
	slices.SortFunc(t.deleted, func(a, b catalog.Entry) int { return cmp.Compare(a.Number, b.Number) })
	deleted, err := p.storedMembers(ctx, t.base.ID, t.deleted, nil)
	return cmp.Or(err, refuse(old, t.base.OpenFrom, deleted), refuse(now, boundary, t.added))
}

// SealedError is the refusal of a change to a sealed partition.
func SealedError(name names.Table, key partitioning.Key, boundary scalar.Key) error {
	return fault.Conflict.Errorf("table %s is sealed where %s is before %s; to change rows there, pass ‹reopen›", name, key, key.Format(boundary))
}
