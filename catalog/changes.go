package catalog

import (
	"context"
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ChangedFile is a file whose rows a snapshot inserted or deleted.
type ChangedFile struct {
	Entry
	Snapshot int64
	// Definition is the snapshot whose columns the file has.
	Definition int64
}

// CheckChanges fails with ErrNotFound unless the changes of the snapshots after one, up to another, are on record.
func (c *Catalog) CheckChanges(ctx context.Context, after, upTo int64) error {
	if err := c.CheckKept(ctx, upTo); err != nil {
		return err
	}
	if after >= upTo { // there are no such snapshots
		return nil
	}

	if unknown := c.unknownChangesUpTo(); after < unknown {
		return fault.NotFound.Errorf("the snapshots up to %d were imported, and which rows they changed is not on record", unknown)
	}
	if max(after, 0) < c.Head.Oldest {
		return fault.NotFound.Errorf("the history after snapshot %d %w; it is whole only from %d on", after, ErrExpired, c.Head.Oldest)
	}
	return nil
}

// unknownChangesUpTo is the last snapshot that was imported without its changes. It is below any if there is none.
func (c *Catalog) unknownChangesUpTo() int64 {
	imported := c.Head.Import
	switch {
	case imported == nil:
		return math.MinInt64
	case imported.ChangesAfter != nil:
		return *imported.ChangesAfter
	default:
		return imported.Snapshot
	}
}

// Changes returns the files of the rows that the snapshots after one, up to another, inserted into a
// table and deleted from it. Nothing is cancelled out.
func (c *Catalog) Changes(ctx context.Context, table uint64, after, upTo int64) (inserted, deleted []ChangedFile, err error) {
	if err := c.CheckChanges(ctx, after, upTo); err != nil {
		return nil, nil, err
	}
	if err := c.CheckTableKept(ctx, table, after); err != nil {
		return nil, nil, err
	}

	inserted, err = c.insertedFiles(ctx, table, after, upTo)
	if err != nil {
		return nil, nil, err
	}
	deleted, err = c.deletedFiles(ctx, table, after, upTo)
	if err != nil {
		return nil, nil, err
	}
	return inserted, deleted, nil
}

// insertedFiles reads one run of records, since files are numbered in the order of their commits.
func (c *Catalog) insertedFiles(ctx context.Context, table uint64, after, upTo int64) ([]ChangedFile, error) {
	before, err := c.Table(ctx, table, after)
	if err != nil {
		return nil, err
	}
	var firstFile uint64
	if before != nil {
		firstFile = before.NextFile
	}

	var inserted []ChangedFile
	for item, err := range scan[FileRecord](ctx, c.kv, tableKey(table, filePart), ascending(firstFile)) {
		if err != nil {
			return nil, err
		}
		file := item.record
		if file.Begin > upTo {
			break
		}
		if file.Origin == OriginInserted {
			entry := EntryOf(readUnsigned(item.suffix), file)
			inserted = append(inserted, ChangedFile{Entry: entry, Snapshot: file.Begin, Definition: file.Definition})
		}
	}
	return inserted, nil
}

func (c *Catalog) deletedFiles(ctx context.Context, table uint64, after, upTo int64) ([]ChangedFile, error) {
	entries, err := c.endedFiles(ctx, endedQuery{
		table:           table,
		after:           after,
		upTo:            func(int) int64 { return upTo },
		begunBy:         upTo,
		onlyRowsDeleted: true,
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, byNumber)

	var deleted []ChangedFile
	err = c.EachFile(ctx, table, entries, func(i int, file *FileRecord) error {
		deleted = append(deleted, ChangedFile{Entry: entries[i], Snapshot: file.End, Definition: file.Definition})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return deleted, nil
}
