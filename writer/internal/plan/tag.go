package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// tag makes no snapshot, and does all its work in the commit loop.
func (p *Plan) tag(m *api.Tag) error {
	saysWhere := m.Move || m.Snapshot != nil
	if m.Delete && saysWhere {
		return fault.Usage.Errorf("‹delete› takes neither a snapshot nor ‹move›")
	}
	if err := names.Check("tag", m.Name, ""); err != nil {
		return err
	}

	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		return p.applyTag(ctx, txn, m, result)
	})
	return nil
}

// applyTag answers with the tag's snapshot, unless the request has made one.
func (p *Plan) applyTag(ctx context.Context, txn *catalog.Txn, m *api.Tag, result *Result) error {
	if err := p.checkLakeUnchanged(txn, result); err != nil {
		return err
	}

	change := setTag
	if m.Delete {
		change = deleteTag
	}
	snapshot, err := change(ctx, txn, m, result.Micros)
	if err != nil {
		return err
	}

	if !result.Committed {
		result.Snapshot = snapshot
	}
	return nil
}

// checkLakeUnchanged holds the whole lake to IfSnapshot, for a request that changes no table.
func (p *Plan) checkLakeUnchanged(txn *catalog.Txn, result *Result) error {
	if n := p.IfSnapshot; n != nil && !result.Committed && *n != txn.Head.Snapshot {
		return fault.Conflict.Errorf("the lake has changed since snapshot %d; the newest is %d", *n, txn.Head.Snapshot)
	}
	return nil
}

func setTag(ctx context.Context, txn *catalog.Txn, m *api.Tag, nowMicros int64) (snapshot int64, err error) {
	old, err := txn.Tag(ctx, m.Name)
	if err != nil {
		return 0, err
	}
	snapshot = txn.Head.Snapshot
	if m.Snapshot != nil {
		snapshot = *m.Snapshot
	}
	if _, err := txn.Snapshot(ctx, snapshot); err != nil {
		return 0, err
	}
	if branch := txn.BranchRecord(); branch != nil && snapshot < branch.Base { // nothing would keep it
		return 0, fault.Invalid.Errorf("snapshot %d is from before the branch began; tag it on the main line, without ‹branch›", snapshot)
	}

	if old != nil {
		isSame := old.Snapshot == snapshot && old.Name == m.Name
		if !isSame && !m.Move {
			return 0, fault.Conflict.Errorf("the tag %q is on snapshot %d already; pass ‹move› to move it", old.Name, old.Snapshot)
		}
		txn.DeleteTag(old, nowMicros)
	}
	txn.SetTag(&records.Tag{Name: m.Name, Snapshot: snapshot})
	return snapshot, nil
}

func deleteTag(ctx context.Context, txn *catalog.Txn, m *api.Tag, nowMicros int64) (snapshot int64, err error) {
	old, err := txn.Tag(ctx, m.Name)
	if err != nil {
		return 0, err
	}
	if old == nil {
		return 0, fault.NotFound.Errorf("there is no tag %q", m.Name)
	}

	txn.DeleteTag(old, nowMicros)
	return old.Snapshot, nil
}
