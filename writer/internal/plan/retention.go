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
	if m.Delete && (m.Move || m.Snapshot != nil) {
		return fault.Usage.Errorf("‹delete› takes neither a snapshot nor ‹move›")
	}
	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		if n := p.IfSnapshot; n != nil && !result.Committed && *n != txn.Head.Snapshot {
			return fault.Conflict.Errorf("the lake has changed since snapshot %d; the newest is %d", *n, txn.Head.Snapshot)
		}
		target := txn.Head.Snapshot
		if m.Snapshot != nil {
			target = *m.Snapshot
		}
		old, err := txn.Tag(ctx, m.Name)
		if err == nil {
			_, err = txn.Snapshot(ctx, target)
		}
		switch {
		case err != nil:
			return err
		case old == nil && m.Delete:
			return fault.NotFound.Errorf("there is no tag %q", m.Name)
		case old != nil && !m.Delete && !m.Move && (old.Snapshot != target || old.Name != m.Name):
			return fault.Conflict.Errorf("the tag %q is on snapshot %d already; pass ‹move› to move it", old.Name, old.Snapshot)
		case old != nil:
			txn.DeleteTag(old, result.Micros)
		}
		if m.Delete {
			target = old.Snapshot
		} else {
			txn.SetTag(&records.Tag{Name: m.Name, Snapshot: target})
		}
		if !result.Committed {
			result.Snapshot = target
		}
		return nil
	})
	return names.Check("tag", m.Name, "")
}

func (p *Plan) expire(m *api.Expire) error {
	switch {
	case m.KeepLast == nil && m.OlderThan == nil:
		return fault.Usage.Errorf("say what to keep, with ‹keep_last› or ‹older_than›")
	case m.KeepLast != nil && *m.KeepLast < 1, m.OlderThan.AsDuration() < 0:
		return fault.Usage.Errorf("‹keep_last› must be at least 1, since the head never expires, and ‹older_than› cannot be negative")
	}
	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		oldest := txn.Head.Snapshot
		if m.KeepLast != nil {
			oldest -= min(*m.KeepLast-1, oldest)
		}
		if m.OlderThan != nil {
			last, err := txn.AtTime(ctx, time.UnixMicro(result.Micros).Add(-m.OlderThan.AsDuration()))
			if fault.NotFound.Is(err) {
				return nil
			} else if err != nil {
				return err
			}
			oldest = min(oldest, last+1)
		}
		txn.Expire(oldest, result.Micros)
		return nil
	})
	return nil
}
