package snapshots

import (
	"context"
	"slices"
	"sort"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
)

// Listing is some of a table's files: for each part, in the order of commits. It must not be changed.
type Listing [][]catalog.Entry

// Len counts the files.
func (l Listing) Len() (n int) {
	for _, entries := range l {
		n += len(entries)
	}
	return n
}

// At returns a file by its position among all, with the position of its part.
func (l Listing) At(i int) (part int, entry catalog.Entry) {
	for i >= len(l[part]) {
		i -= len(l[part])
		part++
	}
	return part, l[part][i]
}

// Find returns the file with an id, and the position of its part.
func (l Listing) Find(id catalog.FileID) (part int, entry catalog.Entry, ok bool) {
	for part, entries := range l {
		if at, found := findNumber(entries, id.Number); found && entries[at].FileID == id {
			return part, entries[at], true
		}
	}
	return 0, catalog.Entry{}, false
}

// findNumber returns the position of a file among entries that are in order.
func findNumber(entries []catalog.Entry, number uint64) (at int, found bool) {
	at = sort.Search(len(entries), func(i int) bool { return entries[i].Number >= number })
	return at, at < len(entries) && entries[at].Number == number
}

const entrySize = int64(unsafe.Sizeof(catalog.Entry{}))

func entriesCost(entries []catalog.Entry) int64 { return int64(cap(entries)) * entrySize }

type filesKey struct {
	root  *Root
	table uint64
	// changed is the snapshot that last added or removed a file.
	changed int64
}

// Files lists a part.
func (p Part) Files(ctx context.Context) ([]catalog.Entry, error) {
	key := filesKey{root: p.Root, table: p.State.ID, changed: p.State.FilesChanged}
	return remember(ctx, p.Root.roots, key, entriesCost, func() ([]catalog.Entry, error) {
		return catalog.Ask(ctx, p.Read, func(c *catalog.Catalog) ([]catalog.Entry, error) { return c.Files(ctx, p.State) })
	})
}

// FirstFiles returns the start of what Files would, up to a number of files, without reading the rest. It is plumbing.
func (p Part) FirstFiles(ctx context.Context, most int) ([]catalog.Entry, error) {
	return catalog.Ask(ctx, p.Read, func(c *catalog.Catalog) ([]catalog.Entry, error) { return c.FirstFiles(ctx, p.State, most) })
}

// Files lists the table.
func (t *Table) Files(ctx context.Context) (Listing, error) {
	listing := make(Listing, len(t.Parts))
	err := each(t.Parts, func(i int, part Part) (err error) {
		listing[i], err = part.Files(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return listing, nil
}

// Detail is a file with its records.
type Detail struct {
	catalog.Entry
	Partition []*catalog.PartitionValue
	Stats     *catalog.StatsRecord
}

// detailBatch bounds the records that are in memory at once.
const detailBatch = 8192

// EachDetail calls visit for each of some of a part's files, in order.
func (p Part) EachDetail(ctx context.Context, entries []catalog.Entry, visit func(Detail) error) error {
	for batch := range slices.Chunk(entries, detailBatch) {
		details, err := p.details(ctx, batch)
		if err != nil {
			return err
		}
		for _, detail := range details {
			if err := visit(detail); err != nil {
				return err
			}
		}
	}
	return nil
}

// details takes files in any order.
func (p Part) details(ctx context.Context, entries []catalog.Entry) ([]Detail, error) {
	if slices.IsSortedFunc(entries, byNumber) {
		return p.detailsInOrder(ctx, entries)
	}
	sorted := slices.SortedFunc(slices.Values(entries), byNumber)
	found, err := p.detailsInOrder(ctx, sorted)
	if err != nil {
		return nil, err
	}

	details := make([]Detail, len(entries))
	for i, entry := range entries {
		at, _ := findNumber(sorted, entry.Number)
		details[i] = found[at]
	}
	return details, nil
}

// detailsInOrder reads the stats of some files and, beside them, their partitions' values if the table has partitions.
func (p Part) detailsInOrder(ctx context.Context, entries []catalog.Entry) ([]Detail, error) {
	details := make([]Detail, len(entries))
	for i, entry := range entries {
		details[i].Entry = entry
	}
	setStats := func(i int, stats *catalog.StatsRecord) error {
		details[i].Stats = stats
		return nil
	}
	setPartition := func(i int, file *catalog.FileRecord) error {
		details[i].Partition = file.Partition
		return nil
	}

	err := p.Read(ctx, func(c *catalog.Catalog) error {
		var group errgroup.Group
		group.Go(func() error { return c.EachStats(ctx, p.State.ID, entries, setStats) })
		if len(p.Definition.PartitionBy) > 0 {
			group.Go(func() error { return c.EachFile(ctx, p.State.ID, entries, setPartition) })
		}
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	return details, nil
}
