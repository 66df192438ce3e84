package catalog

import (
	"context"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// TableExpiry returns the snapshot before which a table's own history has been expired, or zero.
func (c *Catalog) TableExpiry(ctx context.Context, table uint64) (int64, error) {
	if c.Head.LatestTableExpiry == 0 {
		return 0, nil
	}
	expiry, err := get[records.TableExpiry](ctx, c.kv, expiryKey(table))
	return expiry.GetOldest(), err
}

// CheckTableKept fails with ErrTableExpired if a table's own history has been expired past a snapshot.
func (c *Catalog) CheckTableKept(ctx context.Context, table uint64, snapshot int64) error {
	if snapshot >= c.Head.LatestTableExpiry {
		return nil
	}
	oldest, err := c.TableExpiry(ctx, table)
	if err != nil || snapshot >= oldest {
		return err
	}

	state, err := c.Table(ctx, table, snapshot)
	if err != nil {
		return err
	}
	if state == nil { // it was made later, but the changes since are asked for
		state, err = c.Table(ctx, table, oldest)
	}
	if err != nil || state == nil {
		return err
	}
	return fault.Invalid.Errorf("table %s cannot be read at snapshot %d: %w, up to snapshot %d", state.FullName(), snapshot, ErrTableExpired, oldest-1)
}

// ExpiredAt returns the tables that a snapshot has, but whose own history has been expired past it.
func (c *Catalog) ExpiredAt(ctx context.Context, snapshot int64) (expired []*Table, err error) {
	if snapshot >= c.Head.LatestTableExpiry {
		return nil, nil
	}

	for item, err := range scan[records.TableExpiry](ctx, c.kv, expiryPrefix, "") {
		if err != nil {
			return nil, err
		}
		if snapshot >= item.record.Oldest {
			continue
		}
		state, err := c.Table(ctx, readUnsigned(item.suffix), snapshot)
		if err != nil {
			return nil, err
		}
		if state != nil && !state.Dropped {
			expired = append(expired, state)
		}
	}
	return expired, nil
}

// ExpireTable makes one table unreadable at the snapshots before oldest, tagged or not, at the given time.
// A branch keeps the table as it was at its base.
func (t *Txn) ExpireTable(ctx context.Context, table uint64, oldest, micros int64) error {
	before, err := t.TableExpiry(ctx, table)
	if err != nil || oldest <= before {
		return err
	}

	t.stored.Require(secondFormat)
	t.put(expiryKey(table), &records.TableExpiry{Oldest: oldest})
	t.release(&records.Release{First: before, Last: oldest - 1, Table: table}, micros)
	t.Head.TableExpiries++
	t.Head.LatestTableExpiry = max(t.Head.LatestTableExpiry, oldest)
	return nil
}
