package plan

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Tags and expiry say which snapshots are kept. They make no snapshot, and do all their work in the commit loop.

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
	if n := p.IfSnapshot; n != nil && !result.Committed && *n != txn.Head.Snapshot {
		return fault.Conflict.Errorf("the lake has changed since snapshot %d; the newest is %d", *n, txn.Head.Snapshot)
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

func (p *Plan) expire(m *api.Expire) error {
	if m.KeepLast == nil && m.OlderThan == nil {
		return fault.Usage.Errorf("say what to keep, with ‹keep_last› or ‹older_than›")
	}
	keepsNone := m.KeepLast != nil && *m.KeepLast < 1
	if keepsNone || m.OlderThan.AsDuration() < 0 {
		return fault.Usage.Errorf("‹keep_last› must be at least 1, since the head never expires, and ‹older_than› cannot be negative")
	}

	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		return applyExpire(ctx, txn, m, result.Micros)
	})
	return nil
}

// applyExpire lets a snapshot expire only if each rule that is given allows it.
func applyExpire(ctx context.Context, txn *catalog.Txn, m *api.Expire, nowMicros int64) error {
	oldestKept := txn.Head.Snapshot
	if m.KeepLast != nil {
		oldestKept = max(txn.Head.Snapshot-*m.KeepLast+1, 0)
	}

	if m.OlderThan != nil {
		cutoff := time.UnixMicro(nowMicros).Add(-m.OlderThan.AsDuration())
		lastOld, err := txn.AtTime(ctx, cutoff)
		if fault.NotFound.Is(err) { // no kept snapshot is that old
			return nil
		}
		if err != nil {
			return err
		}
		oldestKept = min(oldestKept, lastOld+1)
	}

	txn.Expire(oldestKept, nowMicros)
	return nil
}
