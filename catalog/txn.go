package catalog

import (
	"context"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Txn changes a catalog through a batch, and reads its own changes. It keeps the records consistent
// with each other; whether a change is allowed is for the writer to decide.
type Txn struct {
	Catalog
	batch *lsm.Batch
	err   error // the first record that could not be encoded
}

// Begin starts changing the state that a batch reads.
func Begin(ctx context.Context, batch *lsm.Batch) (*Txn, error) {
	c, err := Open(ctx, batch.View())
	if err != nil {
		return nil, err
	}
	return &Txn{Catalog: *c, batch: batch}, nil
}

// Finish writes the head. The batch is then ready to commit.
func (t *Txn) Finish() error {
	t.put(headKey, t.Head)
	return t.err
}

// maxRecord keeps a record well inside what a block of an SST may hold.
const maxRecord = 32 << 20

func (t *Txn) encode(message proto.Message) []byte {
	value, err := proto.Marshal(message)
	if len(value) > maxRecord {
		err = fault.Invalid.Errorf("a %s record would take %d bytes, over the limit of 32 MiB", message.ProtoReflect().Descriptor().Name(), len(value))
	}
	if t.err == nil {
		t.err = err
	}
	return value
}

func (t *Txn) put(key string, message proto.Message) { t.batch.Put(key, t.encode(message)) }

func (t *Txn) insert(key string, message proto.Message) { t.batch.Insert(key, t.encode(message)) }

// frozen is the state so far, which can be walked while the Txn goes on.
func (t *Txn) frozen() *Catalog { return &Catalog{t.Head, t.batch.Fork().View()} }

// NewID returns the id of a new table.
func (t *Txn) NewID() uint64 {
	t.Head.NextId++
	return t.Head.NextId - 1
}

// AddSnapshot records a snapshot. Readers see it once it is published.
func (t *Txn) AddSnapshot(number int64, snapshot *records.Snapshot) {
	snapshot.Nonce, snapshot.Oldest = rand.Uint64(), t.Head.Oldest
	t.insert(snapshotPrefix+ascending(number), snapshot)
	t.batch.Insert(timeKey(snapshot.Micros, number), nil)
}

// Publish moves the head to a snapshot that has been added.
func (t *Txn) Publish(ctx context.Context, number int64) error {
	t.Head.Snapshot = number
	snapshot, err := t.Snapshot(ctx, number)
	t.Head.Micros, t.Head.Nonce = max(t.Head.Micros, snapshot.GetMicros()), snapshot.GetNonce()
	return err
}

// SetSchema makes a schema at a snapshot or, with a nil record, drops it.
func (t *Txn) SetSchema(ctx context.Context, snapshot int64, name string, record *records.Name) error {
	return t.rebind(ctx, snapshot, schemaKey(name), record)
}

// SetName binds a name to a table or a view at a snapshot or, with a nil record, frees it.
func (t *Txn) SetName(ctx context.Context, snapshot int64, name names.Table, record *records.Name) error {
	return t.rebind(ctx, snapshot, nameKey(name), record)
}

func (t *Txn) rebind(ctx context.Context, snapshot int64, prefix string, record *records.Name) error {
	old, err := t.bound(ctx, snapshot, prefix)
	if old != nil {
		old.End = snapshot
		t.put(prefix+descending(old.Begin), old.Name)
	}
	if record != nil {
		t.put(prefix+descending(snapshot), record)
	}
	return err
}

// SetTable records a table's state, and its definition if that begins with it.
func (t *Txn) SetTable(table *Table, definition *records.Definition) {
	table.NextFile = t.Head.NextFile
	t.insert(tableKey(table.ID, statePart)+descending(table.Since), table.Table)
	if table.Definition == table.Since {
		t.insert(tableKey(table.ID, definitionPart)+ascending(table.Since), definition)
	}
}

// NewFile is a file to be added, with the records that go with it.
type NewFile struct {
	*records.File
	Stats  *records.Stats
	Layout *records.Layout
}

// AddFile gives a file its id and adds it to a table's new state. The file's objects must have records.
func (t *Txn) AddFile(ctx context.Context, table *Table, added NewFile) (Entry, error) {
	file, number := proto.CloneOf(added.File), t.Head.NextFile
	t.Head.NextFile++
	file.Nonce, file.Begin, file.End, file.Micros, file.Definition = rand.Uint64(), table.Since, 0, table.Micros, table.ColumnsChanged
	for _, use := range file.Objects {
		if object, err := t.Object(ctx, use.Name); err != nil {
			return Entry{}, err
		} else if object == nil || object.Condemned {
			return Entry{}, fault.Conflict.Errorf("gc has condemned %s, so no commit may name it; write it again under another name", use.Name)
		}
		t.batch.Insert(useKey(use.Name, Use{table.ID, number}), nil)
	}
	key := ascending(number)
	entry := EntryOf(number, file)
	if file.Origin == records.Origin_ORIGIN_DELETED {
		file.End = file.Begin
		t.batch.Insert(endedKey(table.ID, 0, file.End)+key, entry.encode(true))
	} else {
		t.batch.Insert(tableKey(table.ID, livePart)+key, entry.encode(false))
		table.count(entry, 1)
	}
	t.insert(tableKey(table.ID, filePart)+key, file)
	if added.Stats != nil {
		t.insert(tableKey(table.ID, statsPart)+key, added.Stats)
	}
	if added.Layout != nil {
		t.insert(tableKey(table.ID, layoutPart)+key, added.Layout)
	}
	return entry, t.batch.Relieve()
}

func (t *Table) count(file Entry, sign int64) {
	t.Rows, t.Bytes, t.Files, t.FilesChanged = t.Rows+sign*file.Rows, t.Bytes+sign*file.Size, t.Files+sign, t.Since
}

// EndFiles takes files out of a table's new state. It fails with fault.Conflict if one has ended already.
// With rowsDeleted their rows leave the table; otherwise other files carry them on.
func (t *Txn) EndFiles(ctx context.Context, table *Table, entries []Entry, rowsDeleted bool) error {
	if len(entries) == 0 {
		return nil
	}
	entries = slices.SortedFunc(slices.Values(entries), byNumber)
	return t.frozen().EachFile(ctx, table.ID, entries, func(i int, file *records.File) error {
		if file.End != 0 {
			return fault.Conflict.Errorf("snapshot %d changed file %s of table %s first", file.End, entries[i], table.FullName())
		}
		key := ascending(entries[i].Number)
		file.End = table.Since
		t.put(tableKey(table.ID, filePart)+key, file)
		t.batch.Delete(tableKey(table.ID, livePart) + key)
		t.batch.Insert(endedKey(table.ID, level(file.Begin, file.End), file.End)+key, entries[i].encode(rowsDeleted))
		table.count(entries[i], -1)
		return t.batch.Relieve()
	})
}

// AddObject records an object that rlfs has just written.
func (t *Txn) AddObject(name string, size int64, checksums []uint32) {
	t.insert(objectKey(name, objectPart), &records.Object{Size: size, Owned: true})
	var page int64
	for blocks := range slices.Chunk(checksums, checksumPage) {
		t.insert(objectKey(name, checksumsPart)+ascending(page), &records.Checksums{Blocks: blocks})
		page++
	}
}

// Register records an object that someone else wrote. gc may delete it only if every registration allowed that.
func (t *Txn) Register(ctx context.Context, name string, object *records.Object) error {
	old, err := t.Object(ctx, name)
	if err != nil || old.GetCondemned() { // AddFile refuses it
		return err
	}
	if store.IsOutside(name) {
		t.Head.SelfContained = false
	}
	t.put(objectKey(name, objectPart), &records.Object{Size: object.Size, Version: object.Version, Owned: object.Owned && (old == nil || old.Owned)})
	return nil
}

// Disown records that gc has deleted a condemned object. Its name stays condemned, since a gc that
// was paused may yet delete whatever has it.
func (t *Txn) Disown(name string) {
	t.put(objectKey(name, objectPart), &records.Object{Condemned: true})
}

// SetAdoption records that a table has an object's rows or, with nil, that it no longer has.
func (t *Txn) SetAdoption(table uint64, object string, adoption *records.Adoption) {
	if key := tableKey(table, adoptionPart) + object; adoption == nil {
		t.batch.Delete(key)
	} else {
		t.put(key, adoption)
	}
}

// SetPosition records how far a producer has come.
func (t *Txn) SetPosition(table uint64, producer string, position int64) {
	t.put(tableKey(table, producerPart)+producer, &records.Producer{Position: position})
}

// SetReceipt records the answer to a request.
func (t *Txn) SetReceipt(key string, receipt *records.Receipt) { t.put(receiptPrefix+key, receipt) }

// SetTag names a snapshot.
func (t *Txn) SetTag(tag *records.Tag) {
	t.put(tagKey(tag.Name), tag)
	t.put(taggedPrefix+ascending(tag.Snapshot)+names.Fold(tag.Name), tag)
}

// DeleteTag removes a tag, at the given time.
func (t *Txn) DeleteTag(tag *records.Tag, micros int64) {
	t.batch.Delete(tagKey(tag.Name))
	t.batch.Delete(taggedPrefix + ascending(tag.Snapshot) + names.Fold(tag.Name))
	if tag.Snapshot < t.Head.Oldest {
		t.release(tag.Snapshot, tag.Snapshot, micros)
	}
}

// Expire makes the snapshots before oldest unreadable, tags aside, at the given time.
func (t *Txn) Expire(oldest, micros int64) {
	if oldest > t.Head.Oldest {
		t.release(t.Head.Oldest, oldest-1, micros)
		t.Head.Oldest = oldest
	}
}

// release starts the grace period of some snapshots.
func (t *Txn) release(first, last, micros int64) {
	t.Head.RetentionChanges++
	t.put(releasePrefix+ascending(micros)+ascending(t.Head.RetentionChanges), &records.Release{First: first, Last: last})
}
