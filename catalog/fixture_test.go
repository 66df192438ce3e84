package catalog

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/assert"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// fixture is a catalog in a store in memory. It starts with snapshot 0, which has the schema main.
type fixture struct {
	log *lsm.Writer
	// now is the time in microseconds. Each snapshot moves it on by 10, so that snapshot N is made at 10*(N+1).
	now int64
	// branch, while it is set, is where the fixture reads and commits.
	branch *BranchRecord
}

func newFixture(t *testing.T) *fixture {
	objects := store.New(assert.Must(store.Parse("/lake")), &storetest.Memory{})
	check(lsm.Create(ctx, objects))
	cache := assert.Must(blockcache.New(blockcache.Options{Memory: 8 << 20}))
	reader := assert.Must(lsm.OpenReader(ctx, objects, lsm.NewCaches(cache, 1<<20)))
	f := &fixture{log: assert.Must(reader.Acquire(ctx, &records.WriterInfo{}, slog.New(slog.DiscardHandler)))}
	t.Cleanup(func() {
		f.log.Abandon()
		cache.Close()
	})

	f.commit(func(d *draft) { d.makeSchema("main") })
	return f
}

func (f *fixture) current() *Catalog {
	return assert.Must(assert.Must(Open(ctx, f.log.View())).SameBranch(f.branch))
}

// change commits changes that make no snapshot.
func (f *fixture) change(work func(*Txn)) {
	batch, release := f.log.Begin()
	defer release()
	txn := assert.Must(Begin(ctx, batch))
	check(txn.OnBranch(f.branch, func(txn *Txn) error {
		work(txn)
		return nil
	}))
	check(txn.Finish())
	check(f.log.Commit(batch))
}

// commit makes the next snapshot.
func (f *fixture) commit(work func(*draft)) {
	f.now += 10
	f.change(func(txn *Txn) {
		d := &draft{Txn: txn, number: txn.Head.Snapshot + 1, micros: f.now, changed: map[uint64]*Table{}}
		work(d)
		for _, table := range d.changed {
			txn.SetTable(table, oneColumn())
		}
		txn.AddSnapshot(d.number, &SnapshotRecord{Micros: f.now})
		check(txn.Publish(ctx, d.number))
	})
}

// idle makes snapshots that change nothing.
func (f *fixture) idle(count int) {
	for range count {
		f.commit(func(*draft) {})
	}
}

func (f *fixture) tag(name string, snapshot int64) {
	f.change(func(txn *Txn) { txn.SetTag(&TagRecord{Name: name, Snapshot: snapshot}) })
}

func (f *fixture) untag(name string) {
	f.change(func(txn *Txn) { txn.DeleteTag(assert.Must(txn.Tag(ctx, name)), f.now) })
}

func (f *fixture) expire(oldest int64) { f.change(func(txn *Txn) { txn.Expire(oldest, f.now) }) }

// findDead returns what has been needless for a grace period, in microseconds.
func (f *fixture) findDead(grace int64) []Dead {
	var all []Dead
	check(f.current().EachDead(ctx, time.UnixMicro(f.now-grace), time.UnixMicro(f.now), func(dead Dead) error {
		all = append(all, dead)
		return nil
	}))
	return all
}

// bury returns the names of the objects that it freed.
func (f *fixture) bury(all []Dead) []string {
	var freed []string
	f.change(func(txn *Txn) {
		for _, dead := range all {
			for _, object := range assert.Must(txn.Bury(ctx, dead)) {
				freed = append(freed, object.Name)
			}
		}
	})
	return freed
}

// collect is gc with no grace period.
func (f *fixture) collect() []string { return f.bury(f.findDead(0)) }

func (f *fixture) keys(prefix string) []string {
	var keys []string
	it := f.current().under(ctx, prefix)
	for it.Next() {
		keys = append(keys, it.Key())
	}
	check(it.Err())
	return keys
}

func (f *fixture) problems() []string {
	var problems []string
	check(f.current().Check(ctx, func(table *Table, problem error) {
		about := "the root"
		if table != nil {
			about = table.Name
		}
		problems = append(problems, about+": "+problem.Error())
	}))
	return problems
}

func oneColumn() *DefinitionRecord {
	return &DefinitionRecord{Columns: []*Column{{Id: 1, Name: "id", Kind: records.Kind_KIND_INT64}}, NextColumnId: 2}
}

func inMain(name string) TableName { return TableName{Schema: "main", Name: name} }

// draft is a snapshot being made. It uses a Txn as the writer does.
type draft struct {
	*Txn
	number, micros int64
	changed        map[uint64]*Table
}

// table returns a table's new state.
func (d *draft) table(id uint64) *Table {
	if d.changed[id] == nil {
		state := assert.Must(d.Table(ctx, id, d.number))
		state.Since = d.number
		state.Micros = d.micros
		d.changed[id] = state
	}
	return d.changed[id]
}

func (d *draft) makeSchema(name string) {
	check(d.SetSchema(ctx, d.number, name, &NameRecord{Name: name}))
}

func (d *draft) create(name TableName) uint64 {
	id := d.NewID()
	d.changed[id] = &Table{ID: id, Since: d.number, Table: &TableRecord{Definition: d.number, ColumnsChanged: d.number}}
	d.bind(id, name)
	return id
}

func (d *draft) createView(name TableName) {
	check(d.SetName(ctx, d.number, name, &NameRecord{Name: name.Name, View: &View{Query: "SELECT 1"}}))
}

// bind gives a name to a table that has none: a new one, or a dropped one, which comes back.
func (d *draft) bind(id uint64, name TableName) {
	state := d.table(id)
	state.Schema = name.Schema
	state.Name = name.Name
	state.Dropped = false
	check(d.SetName(ctx, d.number, name, &NameRecord{Name: name.Name, TableId: id}))
}

func (d *draft) unbind(name TableName) { check(d.SetName(ctx, d.number, name, nil)) }

func (d *draft) rename(id uint64, name TableName) {
	d.unbind(d.table(id).FullName())
	d.bind(id, name)
}

func (d *draft) alter(id uint64) {
	d.table(id).Definition = d.number
	d.table(id).ColumnsChanged = d.number
}

// drop drops a table, which must have these files.
func (d *draft) drop(id uint64, files ...Entry) {
	d.end(id, true, files...)
	d.unbind(d.table(id).FullName())
	d.table(id).Dropped = true
}

const objectSize = 100

// fileOf is a file of three rows that is some whole objects, end to end.
func fileOf(origin Origin, objects ...string) NewFile {
	file := &FileRecord{Rows: 3, Origin: origin}
	for i, name := range objects {
		file.Objects = append(file.Objects, &ObjectUse{Name: name, Size: objectSize})
		file.Extents = append(file.Extents, &Extent{Object: int32(i), Length: objectSize})
		file.Size += objectSize
	}
	return NewFile{File: file, Stats: &StatsRecord{}}
}

// add adds a file, and those of its objects that have no record.
func (d *draft) add(id uint64, origin Origin, objects ...string) Entry {
	for _, name := range objects {
		if assert.Must(d.Object(ctx, name)) == nil {
			d.AddObject(name, objectSize, []uint32{1})
		}
	}
	return assert.Must(d.AddFile(ctx, d.table(id), fileOf(origin, objects...)))
}

func (d *draft) end(id uint64, rowsDeleted bool, files ...Entry) {
	check(d.EndFiles(ctx, d.table(id), files, rowsDeleted))
}
