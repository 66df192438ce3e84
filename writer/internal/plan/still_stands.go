package plan

import (
	"bytes"
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// validate checks that what the plan read still stands, and returns the current state of each of its tables.
func (p *Plan) validate(ctx context.Context, txn *catalog.Txn) ([]*catalog.Table, error) {
	if err := p.checkPublishedUnchanged(txn); err != nil {
		return nil, err
	}
	for _, n := range p.snapshotsRead {
		if err := txn.CheckKept(ctx, n); err != nil {
			return nil, err
		}
	}
	for _, read := range p.pastsRead {
		if err := txn.CheckTableKept(ctx, read.table, read.snapshot); err != nil {
			return nil, err
		}
	}
	for _, b := range p.bindings {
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

		isWritten := len(t.operations) > 0
		if now.Changed != t.base.Changed && (t.restsOnItsState || t.isRead && isWritten) {
			return nil, ErrRedo
		}
		if !isWritten {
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
	if !sameName(now, b.was) {
		return ErrRedo
	}
	return nil
}

// sameName reports whether two lookups of a name both found it free, or found the record that one snapshot wrote.
func sameName(a, b *catalog.Name) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Begin == b.Begin
}

func (t *table) validate(ctx context.Context, txn *catalog.Txn, now *catalog.Table) error {
	base := t.base
	renamed := now.Dropped != base.Dropped || now.FullName() != base.FullName()
	redefined := now.Definition != base.Definition || !bytes.Equal(now.OpenFrom, base.OpenFrom)
	missesFiles := t.restsOnAllFiles && now.FilesChanged != base.FilesChanged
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

	for _, moved := range t.producers {
		position, err := txn.Position(ctx, base.ID, moved.name)
		if err != nil {
			return err
		}
		if position != moved.from {
			return fault.Conflict.Errorf("another stream has moved producer %q of table %s on to row %d; run one stream for each producer", moved.name, t.name, position)
		}
	}
	return nil
}
