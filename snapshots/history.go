package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
)

// Kept returns the numbers of the snapshots that are kept now, up to this one, oldest first.
func (s Snapshot) Kept(ctx context.Context) ([]int64, error) {
	return askIndex(ctx, s.Root, func(c foreign.Index) ([]int64, error) { return c.Kept(ctx, s.Number) })
}

type keptKey struct {
	snapshot Snapshot
	version  string
}

// KeptUpTo is Kept, except that callers who give the same version get the same answer, while it is remembered.
func (s Snapshot) KeptUpTo(ctx context.Context, version string) ([]int64, error) {
	key := keptKey{snapshot: s, version: version}
	return remember(ctx, s.Root.roots, key, numbersCost, func() ([]int64, error) { return s.Kept(ctx) })
}

func numbersCost(numbers []int64) int64 { return 8 * int64(cap(numbers)) }

// Commits returns the records of snapshots, whose numbers must ascend, as Kept and History give them.
// It fails with catalog.ErrGone if they have expired since, and gc has deleted one.
func (r *Root) Commits(ctx context.Context, numbers []int64) ([]catalog.Snapshot, error) {
	return catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) ([]catalog.Snapshot, error) {
		commits, err := c.Commits(ctx, numbers)
		if errors.Is(err, catalog.ErrDamaged) {
			return nil, explainLostRecord(ctx, c, numbers, err)
		}
		return commits, err
	})
}

// explainLostRecord tells gc's work from damage: a record may be missing only if its snapshot has expired.
// Any of the snapshots may have, since a tag keeps an older one while later ones expire.
func explainLostRecord(ctx context.Context, c *catalog.Catalog, numbers []int64, damage error) error {
	for _, number := range numbers {
		err := c.CheckKept(ctx, number)
		if errors.Is(err, catalog.ErrExpired) {
			return fmt.Errorf("the history from snapshot %d on: %w", number, catalog.ErrGone)
		}
		if err != nil {
			return err
		}
	}
	return damage
}

type historyKey struct {
	snapshot Snapshot
	table    uint64
}

// History returns the numbers of the snapshots that changed a part. It begins where the root's kept
// snapshots did when the part's own was made, so that it never changes.
func (p Part) History(ctx context.Context) ([]int64, error) {
	key := historyKey{snapshot: p.Snapshot, table: p.State.ID}
	return remember(ctx, p.Root.roots, key, numbersCost, func() ([]int64, error) {
		return catalog.Ask(ctx, p.Read, func(c *catalog.Catalog) ([]int64, error) {
			snapshot, err := c.Snapshot(ctx, p.Number)
			if err != nil {
				return nil, err
			}
			return c.History(ctx, p.State.ID, snapshot.Oldest, p.Number)
		})
	})
}

// KeptHistory returns the numbers of the snapshots that changed the part and can still be read, oldest first.
func (p Part) KeptHistory(ctx context.Context) ([]int64, error) {
	return catalog.Ask(ctx, p.Read, func(c *catalog.Catalog) ([]int64, error) {
		kept, err := c.Kept(ctx, p.Number)
		if err != nil {
			return nil, err
		}
		oldest, err := c.TableExpiry(ctx, p.State.ID)
		if err != nil {
			return nil, err
		}
		history, err := c.History(ctx, p.State.ID, oldest, p.Number)
		if err != nil {
			return nil, err
		}

		return slices.DeleteFunc(history, func(n int64) bool {
			_, isKept := slices.BinarySearch(kept, n)
			return !isKept
		}), nil
	})
}

// Definitions returns every definition of the part's table that is still on record, oldest first.
// Those from after the part's snapshot are among them.
func (p Part) Definitions(ctx context.Context) ([]*catalog.DefinitionRecord, error) {
	return catalog.Ask(ctx, p.Read, func(c *catalog.Catalog) ([]*catalog.DefinitionRecord, error) {
		var definitions []*catalog.DefinitionRecord
		for definition, err := range c.Definitions(ctx, p.State.ID) {
			if err != nil {
				return nil, err
			}
			definitions = append(definitions, definition)
		}
		return definitions, nil
	})
}
