package snapshots

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/records"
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
		part, i = part+1, i-len(l[part])
	}
	return part, l[part][i]
}

// Find returns the file with an id, and the position of its part.
func (l Listing) Find(id catalog.FileID) (part int, entry catalog.Entry, ok bool) {
	for part, entries := range l {
		if at := firstFrom(entries, id.Number); at < len(entries) && entries[at].FileID == id {
			return part, entries[at], true
		}
	}
	return 0, entry, false
}

func firstFrom(entries []catalog.Entry, number uint64) int {
	return sort.Search(len(entries), func(i int) bool { return entries[i].Number >= number })
}

const entrySize = int64(unsafe.Sizeof(catalog.Entry{}))

type filesKey struct {
	root  *Root
	table uint64
	// changed is the snapshot that last added or removed a file.
	changed int64
}

// Files lists a part.
func (p Part) Files(ctx context.Context) ([]catalog.Entry, error) {
	return remember(ctx, p.Root.roots, filesKey{p.Root, p.State.ID, p.State.FilesChanged}, func() (entries []catalog.Entry, _ int64, err error) {
		err = p.Read(ctx, func(c *catalog.Catalog) error {
			entries, err = c.Files(ctx, p.State)
			return err
		})
		return entries, int64(cap(entries)) * entrySize, err
	})
}

// Files lists the table.
func (t *Table) Files(ctx context.Context) (Listing, error) {
	listing := make(Listing, len(t.Parts))
	return listing, each(t.Parts, func(i int, part Part) (err error) {
		listing[i], err = part.Files(ctx)
		return err
	})
}

// Detail is a file with its records.
type Detail struct {
	catalog.Entry
	Partition []*records.PartitionValue
	Stats     *records.Stats
}

// detailBatch bounds the records that are in memory at once.
const detailBatch = 8192

// EachDetail calls visit for each of some of a part's files, in order.
func (p Part) EachDetail(ctx context.Context, entries []catalog.Entry, visit func(Detail) error) error {
	for batch := range slices.Chunk(entries, detailBatch) {
		details := make([]Detail, len(batch))
		err := p.Read(ctx, func(c *catalog.Catalog) error {
			return each([]bool{true, false}, func(_ int, stats bool) error {
				if stats {
					return c.EachStats(ctx, p.State.ID, batch, func(i int, stats *records.Stats) error { details[i].Stats = stats; return nil })
				}
				if len(p.Definition.PartitionBy) == 0 {
					return nil
				}
				return c.EachFile(ctx, p.State.ID, batch, func(i int, file *records.File) error { details[i].Partition = file.Partition; return nil })
			})
		})
		for i := 0; err == nil && i < len(batch); i++ {
			details[i].Entry = batch[i]
			err = visit(details[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type selectionKey struct{ version, name string }

// selectFiles returns the files that pass a test, which it makes once for each part. The name stands for
// the test: a table's selection of one name is made once.
func (t *Table) selectFiles(ctx context.Context, name string, test func(Part) (func(Detail) (bool, error), error)) (Listing, error) {
	return remember(ctx, t.Point.Lake.roots, selectionKey{t.Version(), name}, func() (Listing, int64, error) {
		selected := make(Listing, len(t.Parts))
		err := each(t.Parts, func(i int, part Part) error {
			passes, err := test(part)
			if err != nil {
				return err
			}
			passed, err := judge(ctx, part, name, passes)
			selected[i] = where(passed, true)
			return err
		})
		return selected, 2 * int64(selected.Len()) * entrySize, err
	})
}

// Sealed lists the files of the partitions that every root has closed.
func (t *Table) Sealed(ctx context.Context) (Listing, error) {
	_, boundary := t.Boundary()
	if boundary == nil {
		return make(Listing, len(t.Parts)), nil
	}
	return t.selectFiles(ctx, fmt.Sprintf("sealed before %x", boundary), func(part Part) (func(Detail) (bool, error), error) {
		key := partitioning.KeysOf(part.Definition)[0]
		return func(file Detail) (bool, error) {
			before, after := key.Side(boundary, file.Partition, file.Stats, file.Rows)
			if before && after {
				return false, t.straddles(part, file)
			}
			return before, nil
		}, nil
	})
}

func (t *Table) straddles(part Part, file Detail) error {
	advice := "split it with rlfs compact on the root " + part.Root.Location().String()
	if part.Number < part.Root.Known().Head.Snapshot { // compact changes no snapshot that there is
		advice = "at this snapshot, read data/ or @prune instead"
	}
	return fmt.Errorf("file %s of table %s may hold rows of several partitions; %s", file.FileID, t.Name(), advice)
}
