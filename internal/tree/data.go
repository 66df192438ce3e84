package tree

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// selection picks some of a table's files.
type selection func(context.Context, *snapshots.Table) (snapshots.Listing, error)

func everyFile(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
	return table.Files(ctx)
}

func sealedFiles(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
	return table.Sealed(ctx)
}

// dataDir is data/.
func (p tablePlace) dataDir() *vfs.Dir { return p.filesDir(everyFile) }

// sealedDir is @sealed.
func (p tablePlace) sealedDir() *vfs.Dir { return p.filesDir(sealedFiles) }

// filesDir is a flat folder of Parquet files.
func (p tablePlace) filesDir(selected selection) *vfs.Dir {
	dir := p.dir()
	dir.Version = p.filesVersion()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return vfs.Listing{}, err
		}
		return listFiles(ctx, table, selected), nil
	}
	dir.Lookup = func(ctx context.Context, name string) (vfs.Node, error) { return p.lookupFile(ctx, name, selected) }
	return dir
}

func listFiles(ctx context.Context, table *snapshots.Table, selected selection) vfs.Listing {
	expect(ctx, table, selected)
	entries := func(ctx context.Context) (vfs.Entries, error) { return fileEntries(ctx, table, selected) }
	return vfs.Listing{Version: tableVersion(table), Entries: entries}
}

// expect tells the prefetcher which files a reader is about to go through.
func expect(ctx context.Context, table *snapshots.Table, selected selection) {
	for i, part := range table.Parts {
		part.Data().ExpectOf(ctx, func(ctx context.Context) ([]catalog.Entry, error) {
			files, err := selected(ctx, table)
			if err != nil {
				return nil, err
			}
			return files[i], nil
		})
	}
}

func fileEntries(ctx context.Context, table *snapshots.Table, selected selection) (vfs.Entries, error) {
	files, err := selected(ctx, table)
	if err != nil {
		return vfs.Entries{}, err
	}
	if files.Len() == 0 {
		id, _, err := emptyFile(table.Columns())
		if err != nil {
			return vfs.Entries{}, err
		}
		return vfs.EntriesOf([]vfs.Entry{{Name: id.String()}}), nil
	}

	tables := make([]*snapshots.TableData, len(table.Parts))
	runs := make([]int, len(table.Parts))
	inOrder := make(snapshots.Listing, len(table.Parts))
	for i, part := range table.Parts {
		tables[i] = part.Data()
		runs[i] = len(files[i])
		inOrder[i] = tables[i].InNameOrder(files[i])
	}
	return vfs.Entries{Len: files.Len(), Runs: runs, At: func(i int) vfs.Entry {
		part, entry := inOrder.At(i)
		return vfs.Entry{Name: tables[part].NameOf(entry).String(), Data: new(dataNode(tables[part], entry))}
	}}, nil
}

func (p tablePlace) lookupFile(ctx context.Context, name string, selected selection) (vfs.Node, error) {
	id, ok := catalog.ParseFileID(name)
	if !ok {
		return nil, errNoEntry
	}
	return withKnownTable(ctx, p, func(table *snapshots.Table) (vfs.Node, error) {
		if p.isLive() {
			return anyFile(ctx, table, id)
		}
		return selectedFile(ctx, table, id, selected)
	})
}

// selectedFile finds only a file that the folder lists.
func selectedFile(ctx context.Context, table *snapshots.Table, id catalog.FileID, selected selection) (vfs.Node, error) {
	files, err := selected(ctx, table)
	if err != nil {
		return nil, err
	}
	if files.Len() == 0 {
		return emptyNode(table.Columns(), id, table.Time())
	}

	for i, part := range table.Parts {
		entry, found := part.Data().Find(files[i], id)
		if found {
			expect(ctx, table, selected)
			return dataNode(part.Data(), entry), nil
		}
	}
	return nil, errNoEntry
}

// anyFile finds a file that the table has, or has had: a reader may have listed it before later commits.
func anyFile(ctx context.Context, table *snapshots.Table, id catalog.FileID) (vfs.Node, error) {
	for _, part := range table.Parts {
		var node vfs.Node
		var err error
		switch {
		case isEmptyFile(id):
			node, err = anyEmptyFile(ctx, part, id, table.Time())
		case part.IsMirrored():
			node, err = anyMirroredFile(ctx, part, id)
		default:
			node, err = anyStoredFile(ctx, part, id)
		}
		if !errors.Is(err, errNoEntry) {
			return node, err
		}
	}
	return nil, errNoEntry
}

func anyMirroredFile(ctx context.Context, part snapshots.Part, id catalog.FileID) (vfs.Node, error) {
	data, entry, err := part.FindMirrored(ctx, id)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, errNoEntry
	}
	return dataNode(data, entry), nil
}

func anyStoredFile(ctx context.Context, part snapshots.Part, id catalog.FileID) (vfs.Node, error) {
	record, err := part.Data().Record(ctx, id.Number)
	if errors.Is(err, catalog.ErrGone) {
		return nil, errNoEntry
	}
	if err != nil {
		return nil, err
	}

	isAnotherFile := record.Nonce != id.Nonce
	holdsDeletedRows := record.Origin == records.Origin_ORIGIN_DELETED // only @changes shows those
	isFromLater := record.Begin > part.Number
	if isAnotherFile || holdsDeletedRows || isFromLater {
		return nil, errNoEntry
	}
	return dataNode(part.Data(), catalog.EntryOf(id.Number, record)), nil
}
