package snapshots

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// TableData reads the files of one table in one root, whatever snapshots they are in.
type TableData struct {
	root  *Root
	table uint64
	scan  *blockcache.Scan
	// order returns the listing that readers are most likely going through.
	order atomic.Pointer[func(context.Context) ([]catalog.Entry, error)]
}

// tableData returns the reader of a table's files. There is one for each table.
func (r *Root) tableData(table uint64) *TableData {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tables[table] == nil {
		d := &TableData{root: r, table: table}
		d.scan, r.tables[table] = r.roots.Cache.NewScan(d.upcoming), d
	}
	return r.tables[table]
}

// Data opens the root's objects.
func (r *Root) Data() catalog.Data {
	return catalog.NewData(r.places, r.roots.Cache, r.Known().View().Lake(), r.Read)
}

// Expect says which listing readers have been given last, so that the files after one can be fetched ahead.
func (d *TableData) Expect(order func(context.Context) ([]catalog.Entry, error)) {
	d.order.Store(&order)
}

// Record returns a file's record. It fails with catalog.ErrGone if there is none.
func (d *TableData) Record(ctx context.Context, number uint64) (file *records.File, err error) {
	err = d.root.Read(ctx, func(c *catalog.Catalog) error {
		file, err = c.File(ctx, d.table, number)
		return err
	})
	return file, err
}

// openKey includes the count of retention changes, so that a file which gc has deleted is not served from memory.
type openKey struct {
	data      *TableData
	number    uint64
	retention uint64
}

func (d *TableData) openKey(number uint64) openKey {
	return openKey{d, number, d.root.Known().Head.RetentionChanges}
}

// open returns files that can be read, in one pass over their records.
func (d *TableData) open(ctx context.Context, entries []catalog.Entry) (files []*blockcache.ScanFile, err error) {
	files = make([]*blockcache.ScanFile, len(entries))
	layouts, key := make([]*records.Layout, len(entries)), d.openKey(0)
	err = d.root.Read(ctx, func(c *catalog.Catalog) error {
		return each([]bool{true, false}, func(_ int, layout bool) error {
			if layout {
				return c.EachLayout(ctx, d.table, entries, func(i int, layout *records.Layout) error { layouts[i] = layout; return nil })
			}
			return c.EachFile(ctx, d.table, entries, func(i int, record *records.File) error {
				file, err := d.root.Data().File(record)
				files[i] = &blockcache.ScanFile{File: file, Number: entries[i].Number, FooterSize: min(max(record.FooterSize, 0), record.Size)}
				return err
			})
		})
	})
	for i := 0; err == nil && i < len(files); i++ {
		files[i].Chunks, files[i].Columns = chunksOf(layouts[i])
		key.number = files[i].Number
		d.root.roots.remembered.Put(key, files[i], files[i].Footprint())
	}
	return files, err
}

// chunksOf returns nothing for a file whose chunks are not in order, since a scan finds them by offset.
func chunksOf(layout *records.Layout) (chunks []blockcache.Chunk, columns int) {
	var end int64
	for i := 0; layout.GetLeaves() > 0 && i+1 < len(layout.Chunks); i += 2 {
		gap, length := layout.Chunks[i], layout.Chunks[i+1]
		if gap < 0 || length < 0 {
			return nil, 0
		}
		chunks, end = append(chunks, blockcache.Chunk{Offset: end + gap, Length: length}), end+gap+length
	}
	return chunks, int(layout.GetLeaves())
}

func (d *TableData) file(ctx context.Context, number uint64) (*blockcache.ScanFile, error) {
	if known, ok := d.root.roots.remembered.Get(d.openKey(number)); ok {
		return known.(*blockcache.ScanFile), nil
	}
	files, err := d.open(ctx, []catalog.Entry{{FileID: catalog.FileID{Number: number}}})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

func (d *TableData) upcoming(ctx context.Context, after uint64, count int) []*blockcache.ScanFile {
	order := d.order.Load()
	if order == nil {
		return nil
	}
	entries, _ := (*order)(ctx) // a reader who needs these files will get the error
	at := firstFrom(entries, after)
	if at == len(entries) || entries[at].Number != after {
		return nil
	}
	files, err := d.open(ctx, entries[at+1:min(at+1+count, len(entries))])
	if err != nil {
		return nil
	}
	return files
}

// Read returns a range of a file, and fetches ahead of it. It fails with catalog.ErrGone if gc has deleted the file.
func (d *TableData) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil, err
	}
	pieces, err := d.scan.Read(ctx, file, offset, length)
	return pieces, d.explain(ctx, number, err)
}

// explain tells a file that gc has deleted from one whose object has been lost.
func (d *TableData) explain(ctx context.Context, number uint64, err error) error {
	if errors.Is(err, store.ErrNotFound) && d.root.Sync(ctx, 0) == nil {
		if _, gone := d.Record(ctx, number); errors.Is(gone, catalog.ErrGone) {
			return gone
		}
		return fmt.Errorf("%w, though the catalog needs it; rlfs verify lists what is affected", err)
	}
	return err
}
