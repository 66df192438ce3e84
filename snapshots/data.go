package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// TableData reads the files of one table in one root, whatever snapshots they are in.
type TableData struct {
	root  *Root
	table uint64
	scan  *blockcache.Scan
	// orders has, for a few programs, the listing that each was given last. That of program zero was given last of all.
	orders *memo.Cache[uint64, order]
	// newest is the latest state that the table has been seen in, which has its name.
	newest atomic.Pointer[catalog.Table]
}

// tableData returns the reader of a table's files. There is one for each table.
func (r *Root) tableData(table uint64) *TableData {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d := r.tables[table]; d != nil {
		return d
	}

	d := &TableData{root: r, table: table, orders: memo.New[uint64, order](ordersBudget)}
	d.scan = r.roots.Cache.NewScan(d.upcoming)
	r.tables[table] = d
	return d
}

// Record returns a file's record. It fails with ErrGone if there is none.
func (d *TableData) Record(ctx context.Context, number uint64) (*catalog.FileRecord, error) {
	return catalog.Ask(ctx, d.root.Read, func(c *catalog.Catalog) (*catalog.FileRecord, error) { return c.File(ctx, d.table, number) })
}

// Read returns a range of a file, and fetches ahead of it. It fails with ErrGone if gc has deleted the file.
func (d *TableData) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil, err
	}
	pieces, err := d.scan.Read(ctx, file, offset, length)
	if err != nil {
		return nil, d.explain(ctx, number, err)
	}
	return pieces, nil
}

// Foresee returns what the context's caller will most likely read next of a file, after a read of its end. It is plumbing.
func (d *TableData) Foresee(ctx context.Context, number uint64, read blockcache.Chunk) []blockcache.Chunk {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil
	}
	return d.scan.Foresee(ctx, file, read)
}

// Copy writes a range of a file to out, starting there at the offset to.
func (d *TableData) Copy(ctx context.Context, number uint64, out io.WriterAt, to, offset, length int64) error {
	file, err := d.file(ctx, number)
	if err != nil {
		return err
	}
	if err := file.Copy(ctx, out, to, offset, length); err != nil {
		return d.explain(ctx, number, err)
	}
	return nil
}

// explain tells a file that gc has deleted from one whose object has been lost.
func (d *TableData) explain(ctx context.Context, number uint64, readErr error) error {
	if d.root.mirror != nil {
		return d.explainMirrored(ctx, number, readErr)
	}
	if !errors.Is(readErr, store.ErrNotFound) {
		return readErr
	}
	if err := d.root.Sync(ctx, 0); err != nil { // only the newest state can tell
		return readErr
	}

	if _, err := d.Record(ctx, number); errors.Is(err, ErrGone) {
		return err
	}
	return fmt.Errorf("%w, though the catalog needs it; rlfs verify lists what is affected", readErr)
}

// explainMirrored is explain for a source's table.
func (d *TableData) explainMirrored(ctx context.Context, number uint64, readErr error) error {
	if errors.Is(readErr, blockcache.ErrDamaged) { // the mirror's bytes are wrong, or a file of the source has changed
		d.root.mirror.Discard()
		return readErr
	}
	if _, err := d.Record(ctx, number); errors.Is(err, ErrGone) {
		return err
	}
	if errors.Is(readErr, store.ErrNotFound) {
		return fmt.Errorf("%w; the lake's own clean-up may have deleted it", readErr)
	}
	return readErr
}

func byNumber(a, b catalog.Entry) int { return cmp.Compare(a.Number, b.Number) }

// openKey includes the count of retention changes, so that a file which gc has deleted is not served from memory.
type openKey struct {
	data      *TableData
	number    uint64
	retention uint64
}

func (d *TableData) retention() uint64 {
	if d.root.mirror != nil { // nothing is ever deleted from one
		return 0
	}
	return d.root.Head().RetentionChanges
}

// file returns a file that can be read.
func (d *TableData) file(ctx context.Context, number uint64) (*blockcache.ScanFile, error) {
	key := openKey{data: d, number: number, retention: d.retention()}
	if known, ok := d.root.roots.remembered.Get(key); ok {
		return known.(*blockcache.ScanFile), nil
	}

	files, err := d.open(ctx, []catalog.Entry{{FileID: catalog.FileID{Number: number}}})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// open makes files readable, in one pass over their records, and remembers them.
func (d *TableData) open(ctx context.Context, entries []catalog.Entry) ([]*blockcache.ScanFile, error) {
	retention := d.retention() // taken first, so that what a gc deletes during the read is not remembered as newer
	records, layouts, err := d.recordsOf(ctx, entries)
	if err != nil {
		return nil, err
	}

	data := d.root.Data()
	files := make([]*blockcache.ScanFile, len(entries))
	for i, record := range records {
		content, err := data.File(record)
		if err != nil {
			return nil, err
		}
		file := &blockcache.ScanFile{File: content, Number: entries[i].Number, FooterSize: min(max(record.FooterSize, 0), record.Size)}
		file.Chunks, file.Columns = catalog.ChunksOf(layouts[i])

		d.root.roots.remembered.Put(openKey{data: d, number: file.Number, retention: retention}, file, file.Footprint())
		files[i] = file
	}
	return files, nil
}

// recordsOf reads the records and the layouts of some files, side by side.
func (d *TableData) recordsOf(ctx context.Context, entries []catalog.Entry) ([]*catalog.FileRecord, []*catalog.LayoutRecord, error) {
	records := make([]*catalog.FileRecord, len(entries))
	layouts := make([]*catalog.LayoutRecord, len(entries))
	err := d.root.Read(ctx, func(c *catalog.Catalog) error {
		var group errgroup.Group
		group.Go(func() error { return c.EachLayout(ctx, d.table, entries, storeIn(layouts)) })
		group.Go(func() error { return c.EachFile(ctx, d.table, entries, storeIn(records)) })
		return group.Wait()
	})
	if err != nil {
		return nil, nil, err
	}
	return records, layouts, nil
}

// storeIn is a visitor that puts each record at its position in a slice.
func storeIn[T any](all []T) func(int, T) error {
	return func(i int, record T) error {
		all[i] = record
		return nil
	}
}
