package catalog

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
)

// mostPreallocated keeps a damaged count of files from exhausting memory.
const mostPreallocated = 1 << 22

// Files lists a table in one of its states, in the order of commits.
func (c *Catalog) Files(ctx context.Context, table *Table) ([]Entry, error) {
	return c.FirstFiles(ctx, table, math.MaxInt)
}

// FirstFiles returns the start of what Files would, up to a number of files. It reads no more of the live files than
// that, but all of those that have ended since the state.
func (c *Catalog) FirstFiles(ctx context.Context, table *Table, most int) ([]Entry, error) {
	var ended []Entry
	var beside errgroup.Group
	beside.Go(func() (err error) {
		ended, err = c.filesEndedSince(ctx, table)
		return err
	})
	entries, err := c.filesStillLive(ctx, table, most)
	endedErr := beside.Wait()
	if err != nil {
		return nil, err
	}
	if endedErr != nil {
		return nil, endedErr
	}

	if len(ended) > 0 {
		entries = append(entries, ended...)
		slices.SortFunc(entries, byNumber)
	}
	entries = entries[:min(len(entries), most)]

	if int64(len(entries)) != min(table.Files, int64(most)) {
		return nil, damaged("table %s lists %d files at snapshot %d, not the %d on record",
			table.FullName(), len(entries), table.Since, table.Files)
	}
	return entries, nil
}

// filesStillLive returns the first files of a state that the table has to this day, in a slice with room for the others.
func (c *Catalog) filesStillLive(ctx context.Context, table *Table, most int) ([]Entry, error) {
	entries := make([]Entry, 0, min(max(table.Files, 0), int64(most), mostPreallocated))
	prefix := tableKey(table.ID, livePart)
	it := c.kv.Scan(ctx, prefix, prefix+ascending(table.NextFile))
	for len(entries) < most && it.Next() {
		entry, _, err := decodeEntry(it.Key(), it.Value())
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if it.Err() != nil {
		return nil, it.Err()
	}
	return entries, nil
}

// filesEndedSince returns the files of a state that later snapshots have ended.
func (c *Catalog) filesEndedSince(ctx context.Context, table *Table) ([]Entry, error) {
	latest, err := c.Table(ctx, table.ID, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	if latest == nil || latest.FilesChanged <= table.Since {
		return nil, nil
	}

	return c.endedFiles(ctx, endedQuery{
		table:   table.ID,
		after:   table.Since,
		upTo:    func(level int) int64 { return blockEnd(table.Since, level) },
		begunBy: table.Since,
	})
}

// FilesEver lists the files that a table has at any snapshot that is on record, in the order of commits.
func (c *Catalog) FilesEver(ctx context.Context, table uint64) ([]Entry, error) {
	return c.filesWhere(ctx, table, func(file *FileRecord) bool { return !IsOnlyInFeed(file) })
}

// FilesOnRecord is FilesEver with the files that are only in the change feed.
func (c *Catalog) FilesOnRecord(ctx context.Context, table uint64) ([]Entry, error) {
	return c.filesWhere(ctx, table, func(*FileRecord) bool { return true })
}

func (c *Catalog) filesWhere(ctx context.Context, table uint64, isWanted func(*FileRecord) bool) (entries []Entry, err error) {
	for item, err := range scan[FileRecord](ctx, c.kv, tableKey(table, filePart), "") {
		if err != nil {
			return nil, err
		}
		if isWanted(item.record) {
			entries = append(entries, EntryOf(readUnsigned(item.suffix), item.record))
		}
	}
	return entries, nil
}

// IsOnlyInFeed reports whether a file only says which rows a snapshot inserted or deleted, and is in no snapshot itself.
func IsOnlyInFeed(file *FileRecord) bool { return file.End != 0 && file.End == file.Begin }

// File returns a file's record, whatever snapshots it is in. It fails with ErrGone if there is none.
func (c *Catalog) File(ctx context.Context, table, number uint64) (*FileRecord, error) {
	file, err := get[FileRecord](ctx, c.kv, fileKey(table, filePart, number))
	if err != nil {
		return nil, err
	}
	if file == nil {
		return nil, gone(number)
	}
	return file, nil
}

// Layout returns where a file's chunks are, or nil for a tiny file, or a small one that an earlier release added.
func (c *Catalog) Layout(ctx context.Context, table, number uint64) (*LayoutRecord, error) {
	return get[LayoutRecord](ctx, c.kv, fileKey(table, layoutPart, number))
}

// EachFile calls visit with the record of each entry. The entries must be in order.
func (c *Catalog) EachFile(ctx context.Context, table uint64, entries []Entry, visit func(int, *FileRecord) error) error {
	return each(ctx, c.kv, tableKey(table, filePart), numbersOf(entries), func(i int, file *FileRecord) error {
		if file == nil {
			return gone(entries[i].Number)
		}
		return visit(i, file)
	})
}

// EachStats calls visit with the stats of each entry, which may be nil. The entries must be in order.
func (c *Catalog) EachStats(ctx context.Context, table uint64, entries []Entry, visit func(int, *StatsRecord) error) error {
	return each(ctx, c.kv, tableKey(table, statsPart), numbersOf(entries), visit)
}

// EachLayout calls visit with the layout of each entry, which may be nil. The entries must be in order.
func (c *Catalog) EachLayout(ctx context.Context, table uint64, entries []Entry, visit func(int, *LayoutRecord) error) error {
	return each(ctx, c.kv, tableKey(table, layoutPart), numbersOf(entries), visit)
}

func numbersOf(entries []Entry) numberList {
	return numberList{count: len(entries), at: func(i int) uint64 { return entries[i].Number }}
}
