package plan

import (
	"bytes"
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// validate checks that what the plan read still stands, and returns the current state of each of its tables.
func (p *Plan) validate(ctx context.Context, txn *catalog.Txn) ([]*catalog.Table, error) {
	for _, n := range p.read {
		if err := txn.CheckKept(ctx, n); err != nil {
			return nil, err
		}
	}
	for _, b := range p.order {
		if err := b.validate(ctx, txn); err != nil {
			return nil, err
		}
	}

	current := make([]*catalog.Table, len(p.tables))
	for i, t := range p.tables {
		if t.base == nil {
			continue
		}
		now, err := txn.Table(ctx, t.base.ID, txn.Head.Snapshot)
		if err != nil {
			return nil, err
		}
		current[i] = now

		if len(t.operations) == 0 {
			continue
		}
		if err := p.checkUnchanged(now); err != nil {
			return nil, err
		}
		if err := t.validate(ctx, txn, now); err != nil {
			return nil, err
		}
	}
	return current, nil
}

func (b *binding) validate(ctx context.Context, txn *catalog.Txn) error {
	now, err := txn.Lookup(ctx, txn.Head.Snapshot, b.name)
	if err != nil {
		return err
	}

	stillFree := now == nil && b.was == nil
	stillBound := now != nil && b.was != nil && now.Begin == b.was.Begin
	if !stillFree && !stillBound {
		return ErrRedo
	}
	return nil
}

func (t *table) validate(ctx context.Context, txn *catalog.Txn, now *catalog.Table) error {
	base := t.base
	renamed := now.Dropped != base.Dropped || now.FullName() != base.FullName()
	redefined := now.Definition != base.Definition || !bytes.Equal(now.OpenFrom, base.OpenFrom)
	missesFiles := t.complete && now.FilesChanged != base.FilesChanged
	if renamed || redefined || missesFiles {
		return ErrRedo
	}

	for object, adoption := range t.adoptions {
		other, err := txn.Adoption(ctx, now, object)
		if err != nil {
			return err
		}
		if adoption != nil && other.GetSnapshot() > base.Since {
			return ErrRedo
		}
	}

	if t.producer == nil {
		return nil
	}
	position, err := txn.Position(ctx, base.ID, t.producer.name)
	if err != nil {
		return err
	}
	if position != t.producer.from {
		return fault.Conflict.Errorf("another stream has moved producer %q of table %s on to row %d; run one stream for each producer", t.producer.name, t.name, position)
	}
	return nil
}
