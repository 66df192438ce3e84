package catalog

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// ChangedFile is a file whose rows a snapshot inserted or deleted.
type ChangedFile struct {
	Entry
	Snapshot int64
	// Definition is the snapshot whose columns the file has.
	Definition int64
}

// CheckChanges fails, with kind fault.NotFound, unless the changes of the snapshots after one, up to
// another, are on record.
func (c *Catalog) CheckChanges(ctx context.Context, after, upTo int64) error {
	if err := c.CheckKept(ctx, upTo); err != nil || after >= upTo {
		return err
	}
	if c.Head.Import != nil && after < c.Head.Import.Snapshot {
		return fault.NotFound.Errorf("the snapshots up to %d were imported, and which rows they changed is not on record", c.Head.Import.Snapshot)
	}
	if max(after, 0) < c.Head.Oldest {
		return fault.NotFound.Errorf("the history after snapshot %d %w; it is whole only from %d on", after, ErrExpired, c.Head.Oldest)
	}
	return nil
}

// Changes returns the files of the rows that the snapshots after one, up to another, inserted into a
// table and deleted from it. Nothing is cancelled out.
func (c *Catalog) Changes(ctx context.Context, table uint64, after, upTo int64) (inserted, deleted []ChangedFile, err error) {
	if err := c.CheckChanges(ctx, after, upTo); err != nil {
		return nil, nil, err
	}
	var firstFile uint64
	if before, err := c.Table(ctx, table, after); err != nil {
		return nil, nil, err
	} else if before != nil {
		firstFile = before.NextFile
	}
	for item, err := range scan[records.File](ctx, c.kv, tableKey(table, filePart), ascending(firstFile)) {
		if err != nil {
			return nil, nil, err
		}
		if file := item.record; file.Begin > upTo {
			break
		} else if file.Origin == records.Origin_ORIGIN_INSERTED {
			inserted = append(inserted, ChangedFile{EntryOf(uint64(readAscending(item.suffix)), file), file.Begin, file.Definition})
		}
	}
	entries, err := c.ended(ctx, table, after, func(int) int64 { return upTo }, func(_ Entry, rowsDeleted bool) (bool, bool) { return rowsDeleted, false })
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(entries, byNumber)
	err = c.EachFile(ctx, table, entries, func(i int, file *records.File) error {
		deleted = append(deleted, ChangedFile{entries[i], file.End, file.Definition})
		return nil
	})
	return inserted, deleted, err
}
