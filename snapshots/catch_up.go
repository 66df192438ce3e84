package snapshots

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
)

// These are what a copy of a table, such as a replica, asks in order to catch up with it.

// EarlierState returns the state of the part's table at a snapshot, or nil if it did not exist yet.
// If the root's oldest snapshot, tags aside, is a later one, it returns the state at that one.
func (p Part) EarlierState(ctx context.Context, snapshot int64) (*catalog.Table, error) {
	return catalog.Ask(ctx, p.Root.Read, func(c *catalog.Catalog) (*catalog.Table, error) {
		return c.Table(ctx, p.State.ID, max(snapshot, c.Head.Oldest))
	})
}

// PartChanges are the files of the rows that were inserted into a part, and deleted from it, after a snapshot.
type PartChanges struct {
	After             int64
	Inserted, Deleted []catalog.ChangedFile
}

// ChangesAfter returns the part's changes after a snapshot, up to its own. Like EarlierState, it starts at
// the root's oldest snapshot if that is later; the caller must know that the table did not change in between.
func (p Part) ChangesAfter(ctx context.Context, snapshot int64) (PartChanges, error) {
	return catalog.Ask(ctx, p.Root.Read, func(c *catalog.Catalog) (PartChanges, error) {
		after := max(snapshot, c.Head.Oldest)
		inserted, deleted, err := c.Changes(ctx, p.State.ID, after, p.Number)
		if err != nil {
			return PartChanges{}, err
		}
		return PartChanges{After: after, Inserted: inserted, Deleted: deleted}, nil
	})
}
