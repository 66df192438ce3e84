package plan

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/records"
)

// StoredFile is what the catalog has of one file, its layout aside. Stats may be nil.
type StoredFile struct {
	Entry  catalog.Entry
	Record *records.File
	Stats  *records.Stats
}

// EachStoredFile calls visit for those of a table's entries whose stats allow a condition, or with nil for all
// of them. It reads no record of the others. The entries must be in order.
func EachStoredFile(ctx context.Context, current *catalog.Catalog, table uint64, entries []catalog.Entry, condition *scalar.Condition, visit func(StoredFile)) error {
	var matching []catalog.Entry
	var stats []*records.Stats
	err := current.EachStats(ctx, table, entries, func(i int, s *records.Stats) error {
		if condition.MayHold(s, entries[i].Rows) {
			matching = append(matching, entries[i])
			stats = append(stats, s)
		}
		return nil
	})
	if err != nil {
		return err
	}

	return current.EachFile(ctx, table, matching, func(i int, record *records.File) error {
		visit(StoredFile{Entry: matching[i], Record: record, Stats: stats[i]})
		return nil
	})
}
