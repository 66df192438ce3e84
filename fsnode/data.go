package fsnode

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// source carries a table's files to the kernel.
type source struct{ *snapshots.TableData }

func (s source) Check(ctx context.Context, number uint64) error {
	_, err := s.Record(ctx, number)
	return err
}

func (s source) Stat(ctx context.Context, number uint64) (kernel.Data, error) {
	record, err := s.Record(ctx, number)
	if err != nil {
		return kernel.Data{}, err
	}
	return dataNode(s.TableData, catalog.EntryOf(number, record)), nil
}

func dataNode(data *snapshots.TableData, entry catalog.Entry) kernel.Data {
	return kernel.Data{Source: source{data}, Number: entry.Number, Size: entry.Size, ModTime: time.UnixMicro(entry.Micros)}
}

// emptyFile is what stands in a folder that has no rows, so that a reader still learns the columns.
// Its name follows from its bytes, and its number is that of no other file.
func emptyFile(columns []*schema.Column) (catalog.FileID, []byte, error) {
	data, err := footer.Constant(columns, nil, 0)
	return catalog.FileID{Nonce: xxhash.Sum64(data)}, data, err
}

// selection picks some of a table's files.
type selection func(context.Context, *snapshots.Table) (snapshots.Listing, error)

func everyFile(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
	return table.Files(ctx)
}

func (p tablePlace) dataDir() *kernel.Dir { return p.filesDir(everyFile) }

func (p tablePlace) sealedDir() *kernel.Dir {
	return p.filesDir(func(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) { return table.Sealed(ctx) })
}

// filesDir is a flat folder of Parquet files.
func (p tablePlace) filesDir(selected selection) *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return kernel.Listing{}, err
		}
		expect(table, selected)
		return kernel.Listing{Version: table.Version(), Entries: func(ctx context.Context) (kernel.Entries, error) { return fileEntries(ctx, table, selected) }}, nil
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) { return p.lookupFile(ctx, name, selected) }
	return dir
}

// expect tells the prefetcher which files a reader is about to go through.
func expect(table *snapshots.Table, selected selection) {
	for i, part := range table.Parts {
		part.Data().Expect(func(ctx context.Context) ([]catalog.Entry, error) {
			files, err := selected(ctx, table)
			if err != nil {
				return nil, err
			}
			return files[i], nil
		})
	}
}

func fileEntries(ctx context.Context, table *snapshots.Table, selected selection) (kernel.Entries, error) {
	files, err := selected(ctx, table)
	if err != nil || files.Len() == 0 {
		id, _, emptyErr := emptyFile(table.Columns())
		return kernel.Entries{Len: 1, At: func(int) kernel.Entry { return kernel.Entry{Name: id.String()} }}, cmp.Or(err, emptyErr)
	}
	sources := make([]*snapshots.TableData, len(table.Parts))
	for i, part := range table.Parts {
		sources[i] = part.Data()
	}
	return kernel.Entries{Len: files.Len(), At: func(i int) kernel.Entry {
		part, entry := files.At(i)
		return kernel.Entry{Name: entry.String(), Data: new(dataNode(sources[part], entry))}
	}}, nil
}

func (p tablePlace) lookupFile(ctx context.Context, name string, selected selection) (kernel.Node, error) {
	id, ok := catalog.ParseFileID(name)
	if !ok {
		return nil, errNoEntry
	}
	return knownFirst(p.place, func(wanted freshness) (kernel.Node, error) {
		table, err := p.table(ctx, wanted)
		if err != nil {
			return nil, err
		}
		if p.isLive() {
			return anyFile(ctx, table, id)
		}
		files, err := selected(ctx, table)
		if err != nil {
			return nil, err
		}
		if files.Len() == 0 {
			return emptyNode(table.Columns(), id, table.Time())
		}
		part, entry, found := files.Find(id)
		if !found {
			return nil, errNoEntry
		}
		expect(table, selected)
		return dataNode(table.Parts[part].Data(), entry), nil
	})
}

func emptyNode(columns []*schema.Column, wanted catalog.FileID, modified time.Time) (kernel.Node, error) {
	id, data, err := emptyFile(columns)
	if err == nil && id != wanted {
		err = errNoEntry
	}
	return &kernel.Text{ModTime: modified, Page: constant(data)}, err
}

// anyFile finds a file that the table has, or has had: a reader may have listed it before later commits.
func anyFile(ctx context.Context, table *snapshots.Table, id catalog.FileID) (kernel.Node, error) {
	for _, part := range table.Parts {
		if id.Number == 0 {
			if node, err := anyEmptyFile(ctx, part, id, table.Time()); !errors.Is(err, errNoEntry) {
				return node, err
			}
			continue
		}
		record, err := part.Data().Record(ctx, id.Number)
		if err == nil && record.Nonce == id.Nonce && record.Origin != records.Origin_ORIGIN_DELETED && record.Begin <= part.Number {
			return dataNode(part.Data(), catalog.EntryOf(id.Number, record)), nil
		} else if err != nil && !errors.Is(err, catalog.ErrGone) {
			return nil, err
		}
	}
	return nil, errNoEntry
}

func anyEmptyFile(ctx context.Context, part snapshots.Part, id catalog.FileID, modified time.Time) (node kernel.Node, err error) {
	if node, err = emptyNode(part.Definition.Columns, id, modified); !errors.Is(err, errNoEntry) {
		return node, err
	}
	err = part.Read(ctx, func(c *catalog.Catalog) error {
		for definition, err := range c.Definitions(ctx, part.State.ID) {
			if err == nil {
				node, err = emptyNode(definition.Columns, id, modified)
			}
			if !errors.Is(err, errNoEntry) {
				return err
			}
		}
		return errNoEntry
	})
	return node, err
}
