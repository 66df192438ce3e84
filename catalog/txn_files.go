package catalog

import (
	"context"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// NewFile is a file to be added, with the records that go with it. It embeds a [FileRecord].
type NewFile struct {
	*records.File
	Stats  *StatsRecord
	Layout *LayoutRecord
	// Identity, if set, replaces the random nonce and the time of the commit.
	Identity *Identity
	// OnlyInFeed is for a file of inserted rows that other files of the table have too. One of deleted rows always is.
	OnlyInFeed bool
}

// Identity is what names a mirror's file, and is the same in every mirror of one source.
type Identity struct {
	Nonce  uint64
	Micros int64
}

// AddFile gives a file its id and adds it to a table's new state. The file's objects must have records.
func (t *Txn) AddFile(ctx context.Context, table *Table, added NewFile) (Entry, error) {
	number := t.Head.NextFile
	t.Head.NextFile++
	if err := t.addUses(ctx, added.Objects, Use{Table: table.ID, File: number}); err != nil {
		return Entry{}, err
	}

	file := proto.CloneOf(added.File)
	file.Nonce = rand.Uint64()
	file.Begin = table.Since
	file.End = 0
	file.Micros = table.Micros
	file.Definition = table.ColumnsChanged
	if added.Identity != nil {
		file.Nonce = added.Identity.Nonce
		file.Micros = added.Identity.Micros
	}
	entry := EntryOf(number, file)

	rowsDeleted := file.Origin == OriginDeleted
	if rowsDeleted || added.OnlyInFeed { // no snapshot has such a file
		file.End = file.Begin
	} else {
		table.countIn(entry)
	}

	t.batch.Insert(entryKey(table.ID, number, file), entry.encode(rowsDeleted))
	t.insert(fileKey(table.ID, filePart, number), file)
	if added.Stats != nil {
		t.insert(fileKey(table.ID, statsPart, number), added.Stats)
	}
	if added.Layout != nil {
		t.insert(fileKey(table.ID, layoutPart, number), added.Layout)
	}

	if err := t.stored.Relieve(); err != nil {
		return Entry{}, err
	}
	return entry, nil
}

// addUses records that a file uses some objects, which keeps gc from deleting them.
func (t *Txn) addUses(ctx context.Context, objects []*ObjectUse, file Use) error {
	for _, use := range objects {
		object, err := t.Object(ctx, use.Name)
		if err != nil {
			return err
		}
		if object == nil || object.Condemned {
			return fault.Conflict.Errorf("gc has condemned %s, so no commit may name it; write it again under another name", use.Name)
		}
		t.batch.Insert(useKey(use.Name, file), t.useValue())
	}
	return nil
}

// useValue says on which branch a file is.
func (t *Txn) useValue() []byte {
	if t.branch == nil {
		return nil
	}
	return []byte(ascending(t.branch.Id))
}

func (t *Table) countIn(file Entry) {
	t.Files++
	t.Rows += file.Rows
	t.Bytes += file.Size
	t.FilesChanged = t.Since
}

func (t *Table) countOut(file Entry) {
	t.Files--
	t.Rows -= file.Rows
	t.Bytes -= file.Size
	t.FilesChanged = t.Since
}

// EndFiles takes files out of a table's new state. It fails with ErrConflict if one has ended already.
// With rowsDeleted their rows leave the table; otherwise other files carry them on.
func (t *Txn) EndFiles(ctx context.Context, table *Table, entries []Entry, rowsDeleted bool) error {
	if len(entries) == 0 {
		return nil
	}

	entries = slices.SortedFunc(slices.Values(entries), byNumber)
	return t.frozen().EachFile(ctx, table.ID, entries, func(i int, file *FileRecord) error {
		entry := entries[i]
		if file.End != 0 {
			return fault.Conflict.Errorf("snapshot %d changed file %s of table %s first", file.End, entry, table.FullName())
		}

		file.End = table.Since
		t.put(fileKey(table.ID, filePart, entry.Number), file)
		t.batch.Delete(fileKey(table.ID, livePart, entry.Number))
		t.batch.Insert(entryKey(table.ID, entry.Number, file), entry.encode(rowsDeleted))
		table.countOut(entry)
		return t.stored.Relieve()
	})
}

// AddObject records an object that rlfs has just written.
func (t *Txn) AddObject(name string, size int64, checksums []uint32) {
	t.AddFineObject(name, size, checksums, FineChecksums{})
}

// AddFineObject is AddObject for an object that may also be read in smaller blocks.
func (t *Txn) AddFineObject(name string, size int64, checksums []uint32, fine FineChecksums) {
	t.insert(objectKey(name, objectPart), &ObjectRecord{Size: size, Owned: true})

	var page int64
	for blocks := range slices.Chunk(checksums, checksumPage) {
		t.insert(checksumsKey(name, page), &records.Checksums{Blocks: blocks, Fine: fine.inPage(page)})
		page++
	}
}

// Register records an object that someone else wrote. gc may delete it only if every registration allowed that.
func (t *Txn) Register(ctx context.Context, name string, object *ObjectRecord) error {
	old, err := t.Object(ctx, name)
	if err != nil {
		return err
	}
	if old.GetCondemned() { // it stays so, and AddFile refuses it
		return nil
	}

	if store.IsOutside(name) {
		t.Head.SelfContained = false
	}
	allowedSoFar := old == nil || old.Owned
	t.put(objectKey(name, objectPart), &ObjectRecord{Size: object.Size, Version: object.Version, Owned: object.Owned && allowedSoFar})
	return nil
}

// SetAdoption records that a table has an object's rows or, with nil, that it no longer has.
func (t *Txn) SetAdoption(table uint64, object string, adoption *AdoptionRecord) {
	key := tableKey(table, adoptionPart) + object
	if adoption == nil {
		t.batch.Delete(key)
		return
	}
	t.put(key, adoption)
}
