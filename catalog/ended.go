package catalog

import (
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// The index of ended files lets a listing of an old snapshot find the files that were there and have ended
// since, without reading those that came and went later.
//
// Each file is put in a level: the position of the highest bit in which its first and last snapshots differ.
// So a file of level L lives wholly within one block of 2^L snapshots that starts at a multiple of 2^L. A file that
// is in snapshots 5 and 6 (binary 101 and 110) has level 2, and lives within 4 to 7. One that is only in 6 has level 0.
//
// To list snapshot N, it is then enough to read, at each level, the files that ended after N and no later than the
// block that holds N. For N = 5, those are the ones with end 6 at levels 0 and 1, and with ends 6 to 8 at level 2.

// level returns the level of a file that is visible from begin up to, but not including, end.
func level(begin, end int64) int {
	last := max(end-1, begin)
	return bits.Len64(uint64(begin ^ last))
}

// blockEnd returns the first snapshot after the block that holds n at a level.
func blockEnd(n int64, level int) int64 { return (n>>level + 1) << level }

// endedQuery picks some of a table's ended files.
type endedQuery struct {
	table uint64
	// A file must have ended after one snapshot, and no later than another, which may depend on its level.
	after int64
	upTo  func(level int) int64
	// begunBy is the last snapshot at which it may have begun.
	begunBy int64
	// onlyRowsDeleted leaves out the files whose rows went on in other files.
	onlyRowsDeleted bool
}

// endedFiles reads all levels side by side. The entries are in no order.
func (c *Catalog) endedFiles(ctx context.Context, query endedQuery) ([]Entry, error) {
	highestLevel := bits.Len64(uint64(c.newest() + 1)) // a Txn's snapshot is one past the newest
	found := make([][]Entry, highestLevel+1)

	var group errgroup.Group
	for level := range found {
		group.Go(func() (err error) {
			found[level], err = c.endedAtLevel(ctx, query, level)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

func (c *Catalog) endedAtLevel(ctx context.Context, query endedQuery, level int) ([]Entry, error) {
	var entries []Entry
	it := c.kv.Scan(ctx, endedKey(query.table, level, query.after+1), endedKey(query.table, level, query.upTo(level)+1))
	for it.Next() {
		entry, rowsDeleted, err := decodeEntry(it.Key(), it.Value())
		if err != nil {
			return nil, err
		}

		if entry.Begin > query.begunBy {
			// Files with one end are in the order of their beginnings, so the rest of them began too late as well.
			it.Seek(lsm.PrefixEnd(withoutLastNumber(it.Key())))
			continue
		}
		if rowsDeleted || !query.onlyRowsDeleted {
			entries = append(entries, entry)
		}
	}
	if it.Err() != nil {
		return nil, it.Err()
	}
	return entries, nil
}
