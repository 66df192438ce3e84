package catalog

import (
	"context"
	"math/rand/v2"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Txn changes a catalog through a batch, and reads its own changes. It keeps the records consistent
// with each other; whether a change is allowed is for the writer to decide.
type Txn struct {
	Catalog
	// batch takes the changes to stored, as the main line or the branch makes them.
	batch  keyWriter
	stored *Batch
	// err is from the first record that could not be encoded. Finish returns it.
	err error
}

// keyWriter changes a keySpace.
type keyWriter interface {
	Put(key string, value []byte)
	// Insert is Put for a key that is known to have no value.
	Insert(key string, value []byte)
	Delete(key string)
}

// Begin starts changing the state that a batch reads.
func Begin(ctx context.Context, batch *Batch) (*Txn, error) {
	c, err := Open(ctx, batch.View())
	if err != nil {
		return nil, err
	}
	return &Txn{Catalog: *c, batch: batch, stored: batch}, nil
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
		name := message.ProtoReflect().Descriptor().Name()
		err = fault.Invalid.Errorf("a %s record would take %d bytes, over the limit of 32 MiB", name, len(value))
	}
	if t.err == nil {
		t.err = err
	}
	return value
}

func (t *Txn) put(key string, message proto.Message) { t.batch.Put(key, t.encode(message)) }

// insert is put for a key that is known to have no value.
func (t *Txn) insert(key string, message proto.Message) { t.batch.Insert(key, t.encode(message)) }

// frozen is the state so far, which can be walked while the Txn goes on.
func (t *Txn) frozen() *Catalog {
	main := mainLineOf(t.stored.Fork().View(), t.MainLine().Head)
	if t.branch == nil {
		return main
	}
	return main.onBranch(t.branch)
}

// NewID returns the id of a new table.
func (t *Txn) NewID() uint64 {
	id := t.Head.NextId
	t.Head.NextId++
	return id
}

// AddSnapshot records a snapshot. Readers see it once it is published.
func (t *Txn) AddSnapshot(number int64, snapshot *SnapshotRecord) {
	snapshot.Nonce = rand.Uint64()
	snapshot.Oldest = t.Head.Oldest
	t.insert(snapshotKey(number), snapshot)
	t.batch.Insert(timeKey(snapshot.Micros, number), nil)
}

// Publish moves the head to a snapshot that has been added. It has nothing to do with publishing a branch.
func (t *Txn) Publish(ctx context.Context, number int64) error {
	t.Head.Snapshot = number
	snapshot, err := t.Snapshot(ctx, number)
	if err != nil {
		return err
	}

	t.Head.Micros = max(t.Head.Micros, snapshot.Micros)
	t.Head.Nonce = snapshot.Nonce
	return nil
}

// SetSchema makes a schema at a snapshot or, with a nil record, drops it.
func (t *Txn) SetSchema(ctx context.Context, snapshot int64, name string, record *NameRecord) error {
	return t.rebind(ctx, snapshot, schemaKey(name), record)
}

// SetName binds a name to a table or a view at a snapshot or, with a nil record, frees it.
func (t *Txn) SetName(ctx context.Context, snapshot int64, name TableName, record *NameRecord) error {
	return t.rebind(ctx, snapshot, nameKey(name), record)
}

func (t *Txn) rebind(ctx context.Context, snapshot int64, prefix string, record *NameRecord) error {
	old, err := t.bound(ctx, snapshot, prefix)
	if err != nil {
		return err
	}

	if old != nil {
		old.End = snapshot
		t.put(prefix+descending(old.Begin), old.Name)
	}
	if record != nil {
		t.put(prefix+descending(snapshot), record)
	}
	return nil
}

// SetTable records a table's state, and its definition if that begins with it.
func (t *Txn) SetTable(table *Table, definition *DefinitionRecord) {
	table.NextFile = t.Head.NextFile
	t.insert(tableKey(table.ID, statePart)+descending(table.Since), table.Table)
	if table.Definition == table.Since {
		t.insert(tableKey(table.ID, definitionPart)+ascending(table.Since), definition)
	}
}

// SetPosition records how far a producer has come with the next snapshot.
func (t *Txn) SetPosition(table uint64, producer string, position int64) {
	t.put(tableKey(table, producerPart)+producer, &records.Producer{Position: position, Snapshot: t.Head.Snapshot + 1})
}

// SetReceipt records the answer to a request.
func (t *Txn) SetReceipt(key string, receipt *ReceiptRecord) { t.put(receiptPrefix+key, receipt) }
