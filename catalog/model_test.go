package catalog

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

// TestAgainstAModel makes random commits, tags, branches, expiries and collections. The model keeps each snapshot whole, as
// plain lists, so it shares none of the catalog's lifetimes, levels and ranges.
func TestAgainstAModel(t *testing.T) {
	var deadFiles, freedObjects, oldTagsRead int
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			for step := 0; step < 200 && !t.Failed(); step++ {
				m.step()
			}
			m.compare()
			deadFiles += m.deadFiles
			freedObjects += m.freedObjects
			oldTagsRead += m.oldTagsRead
		})
	}
	if deadFiles == 0 || freedObjects == 0 || oldTagsRead == 0 {
		t.Logf("the run met %d dead files, %d freed objects and %d tags on expired snapshots", deadFiles, freedObjects, oldTagsRead)
		t.Error("the model no longer exercises gc")
	}
}

// modelSnapshot is all that one snapshot has.
type modelSnapshot struct {
	micros int64
	names  map[string]uint64
	files  map[uint64][]Entry
	// inserted and deleted are the files of the rows that this snapshot changed.
	inserted, deleted []Use
}

// modelFile is a file that gc has not deleted.
type modelFile struct {
	objects []string
	// neededBy are the snapshots that have the file or, for one of deleted rows, the last that had those rows.
	neededBy []int64
	// branch is set in place of that for a file that a branch added.
	branch *modelBranch
}

type model struct {
	*fixture
	t      *testing.T
	random *rand.Rand

	snapshots []modelSnapshot
	files     map[Use]*modelFile
	tables    uint64
	objects   int
	oldest    int64
	tags      map[string]int64
	// released says when a snapshot last lost a reason to be kept.
	released map[int64]int64

	branches []*modelBranch
	// on is the branch that the fields above describe for the moment, or nil.
	on *modelBranch
	// expiries has, by table, each time that its own history was expired.
	expiries map[uint64][]modelExpiry

	deadFiles, freedObjects, oldTagsRead int
}

func newModel(t *testing.T, seed uint64) *model {
	f := newFixture(t)
	return &model{
		fixture:   f,
		t:         t,
		random:    rand.New(rand.NewPCG(seed, 0)),
		snapshots: []modelSnapshot{{micros: f.now, names: map[string]uint64{}, files: map[uint64][]Entry{}}},
		files:     map[Use]*modelFile{},
		tags:      map[string]int64{},
		released:  map[int64]int64{},
		expiries:  map[uint64][]modelExpiry{},
	}
}

func (m *model) head() int64 { return int64(len(m.snapshots) - 1) }

func (m *model) isKept(n int64) bool {
	return n >= m.oldest || slices.Contains(slices.Collect(maps.Values(m.tags)), n)
}

func (m *model) kept() []int64 {
	var kept []int64
	for n := range m.head() + 1 {
		if m.isKept(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

func pick[T any](m *model, among []T) T { return among[m.random.IntN(len(among))] }

func (m *model) step() {
	switch roll := m.random.IntN(100); {
	case roll < 50:
		m.makeSnapshot()
	case roll < 68:
		m.commitToBranch()
	case roll < 75:
		m.toggleBranch()
	case roll < 78:
		m.expireTable()
	case roll < 87:
		m.toggleTag()
	case roll < 93:
		m.expireSome()
	default:
		m.collectAndCompare()
	}
}

func (m *model) toggleTag() {
	name := pick(m, []string{"x", "y", "z"})
	n, exists := m.tags[name]
	if !exists {
		m.tags[name] = pick(m, m.kept())
		m.tag(name, m.tags[name])
		return
	}

	delete(m.tags, name)
	m.untag(name)
	m.released[n] = m.now
}

func (m *model) expireSome() {
	oldest := m.oldest + m.random.Int64N(m.head()-m.oldest+1)
	m.expire(oldest)
	for ; m.oldest < oldest; m.oldest++ {
		m.released[m.oldest] = m.now
	}
}

func (m *model) makeSnapshot() {
	last := m.snapshots[m.head()]
	next := &modelSnapshot{names: maps.Clone(last.names), files: maps.Clone(last.files)}
	m.commit(func(d *draft) {
		name := pick(m, []string{"a", "b", "c"})
		if next.names[name] == 0 {
			m.createOrRestore(d, next, name)
		} else {
			m.changeTable(d, next, name)
		}
	})
	next.micros = m.now
	m.snapshots = append(m.snapshots, *next)
	if m.on != nil {
		return
	}

	for table, entries := range next.files {
		for _, entry := range entries {
			file := m.files[Use{Table: table, File: entry.Number}]
			file.neededBy = append(file.neededBy, m.head())
		}
	}
}

// createOrRestore gives a free name to a new table, or to a dropped one with the files that it had at a kept snapshot.
func (m *model) createOrRestore(d *draft, next *modelSnapshot, name string) {
	at := pick(m, m.kept())
	then := m.snapshots[at]
	id := then.names[name]
	if m.hasExpired(id, at) {
		id = 0
	}
	_, stillStands := next.files[id]
	if id == 0 || stillStands {
		id = d.create(inMain(name))
		m.tables++
	} else {
		d.bind(id, inMain(name))
	}

	next.names[name] = id
	next.files[id] = nil
	if !stillStands {
		m.addAgain(d, next, id, then.files[id])
	}
}

func (m *model) changeTable(d *draft, next *modelSnapshot, name string) {
	id := next.names[name]
	switch roll := m.random.IntN(100); {
	case roll < 40: // append two files that share an object
		pack := m.newObject()
		m.addFile(d, next, id, OriginInserted, pack)
		m.addFile(d, next, id, OriginInserted, pack, m.newObject())
	case roll < 55: // delete whole files
		m.endFiles(d, next, id, m.some(next.files[id]), true)
	case roll < 70: // delete some rows of files
		for _, entry := range m.some(next.files[id]) {
			m.endFiles(d, next, id, []Entry{entry}, false)
			m.addFile(d, next, id, OriginCarried, m.files[Use{Table: id, File: entry.Number}].objects[0], m.newObject())
			m.addFile(d, next, id, OriginDeleted, m.newObject())
		}
	case roll < 78: // compact
		d.alter(id)
		m.endFiles(d, next, id, next.files[id], false)
		m.addFile(d, next, id, OriginCarried, m.newObject())
	case roll < 86: // restore
		m.endFiles(d, next, id, next.files[id], true)
		if at := pick(m, m.kept()); !m.hasExpired(id, at) {
			m.addAgain(d, next, id, m.snapshots[at].files[id])
		}
	case roll < 93: // rename
		if to := pick(m, []string{"a", "b", "c"}); next.names[to] == 0 {
			d.rename(id, inMain(to))
			delete(next.names, name)
			next.names[to] = id
		}
	default: // drop
		m.endFiles(d, next, id, next.files[id], true)
		d.drop(id)
		delete(next.names, name)
		delete(next.files, id)
	}
}

func (m *model) newObject() string {
	m.objects++
	return fmt.Sprintf("data/%04d", m.objects)
}

func (m *model) some(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(Entry) bool { return m.random.IntN(3) > 0 })
}

func (m *model) addFile(d *draft, next *modelSnapshot, table uint64, origin Origin, objects ...string) {
	entry := d.add(table, origin, objects...)
	id := Use{Table: table, File: entry.Number}
	m.files[id] = &modelFile{objects: objects, branch: m.on}

	if origin == OriginDeleted {
		m.files[id].neededBy = []int64{d.number - 1}
		next.deleted = append(next.deleted, id)
		return
	}
	if origin == OriginInserted {
		next.inserted = append(next.inserted, id)
	}
	next.files[table] = append(slices.Clone(next.files[table]), entry)
}

// addAgain adds new files over the objects of earlier ones, as a restore does.
func (m *model) addAgain(d *draft, next *modelSnapshot, table uint64, earlier []Entry) {
	for _, entry := range earlier {
		m.addFile(d, next, table, OriginInserted, m.files[Use{Table: table, File: entry.Number}].objects...)
	}
}

func (m *model) endFiles(d *draft, next *modelSnapshot, table uint64, entries []Entry, rowsDeleted bool) {
	d.end(table, rowsDeleted, entries...)
	next.files[table] = slices.DeleteFunc(slices.Clone(next.files[table]), func(e Entry) bool { return slices.Contains(entries, e) })
	if !rowsDeleted {
		return
	}
	for _, entry := range entries {
		next.deleted = append(next.deleted, Use{Table: table, File: entry.Number})
	}
}

func byFile(a, b Use) int { return int(a.File) - int(b.File) }

func (m *model) usedObjects() []string {
	var objects []string
	for _, file := range m.files {
		objects = append(objects, file.objects...)
	}
	slices.Sort(objects)
	return slices.Compact(objects)
}

// collectAndCompare checks that gc takes exactly the files that no snapshot needs, and the objects that only those used.
func (m *model) collectAndCompare() {
	grace := pick(m, []int64{0, 0, 50, 200})
	usedBefore := m.usedObjects()
	var wantDead []Use
	for id, file := range m.files {
		if !m.isNeeded(id.Table, file, m.now-grace) {
			wantDead = append(wantDead, id)
			delete(m.files, id)
		}
	}
	usedAfter := m.usedObjects()
	wantFreed := slices.DeleteFunc(usedBefore, func(name string) bool { return slices.Contains(usedAfter, name) })
	maps.DeleteFunc(m.released, func(_, at int64) bool { return at <= m.now-grace }) // a later, longer grace cannot bring them back
	m.endGrace(m.now - grace)

	dead := m.findDead(grace)
	var gotDead []Use
	for _, record := range dead {
		if record.IsFile() {
			gotDead = append(gotDead, Use{Table: record.file.Table, File: record.file.File})
		}
	}
	slices.SortFunc(gotDead, byFile)
	slices.SortFunc(wantDead, byFile)
	sameItems(m.t, "the dead files", gotDead, wantDead)

	freed := m.bury(dead)
	slices.Sort(freed)
	sameItems(m.t, "the freed objects", freed, wantFreed)
	sameItems(m.t, "what a second gc frees from the same list", m.bury(dead), nil)
	m.deadFiles += len(wantDead)
	m.freedObjects += len(wantFreed)
	m.compare()
}

// sameItems is equal for slices, of which an empty one is as good as nil.
func sameItems[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// compare asks the catalog all that the model knows.
func (m *model) compare() {
	c := m.current()
	sameItems(m.t, "the problems", m.problems(), nil)

	var objects []string
	for object, err := range c.Objects(ctx, "") {
		check(err)
		objects = append(objects, object.Name)
	}
	sameItems(m.t, "the objects on record", objects, m.usedObjects())

	m.compareLine()
	for _, branch := range m.liveBranches() {
		m.onBranch(branch, m.compareLine)
	}
}

func (m *model) compareLine() {
	c := m.current()
	sameItems(m.t, "the kept snapshots", assert.Must(c.Kept(ctx, m.head())), m.kept())
	for n := range m.head() + 1 {
		m.compareTime(c, n)
		if m.isKept(n) {
			m.compareSnapshot(c, n)
			continue
		}
		if _, err := c.Snapshot(ctx, n); !errors.Is(err, ErrExpired) {
			m.t.Errorf("the expired snapshot %d gives %v", n, err)
		}
	}
	for table := uint64(1); table <= m.tables; table++ {
		after := m.oldest + m.random.Int64N(m.head()-m.oldest+1)
		m.compareChanges(c, table, after, after+m.random.Int64N(m.head()-after+1))
	}
}

// compareTime checks that a snapshot's time leads to it if it is kept, and otherwise to none that is.
func (m *model) compareTime(c *Catalog, n int64) {
	got, err := c.AtTime(ctx, time.UnixMicro(m.snapshots[n].micros+1))
	switch {
	case m.isKept(n):
		assert.Equal(m.t, "the snapshot at the time of a kept one", assert.Must(got, err), n)
	case err == nil && m.isKept(got):
		m.t.Errorf("the time of the expired snapshot %d leads to the kept snapshot %d", n, got)
	}
}

func (m *model) compareSnapshot(c *Catalog, n int64) {
	if n < m.oldest {
		m.oldTagsRead++
	}
	want := m.snapshots[n]
	snapshot := assert.Must(c.Snapshot(ctx, n))

	names := map[string]uint64{}
	for _, table := range assert.Must(c.Tables(ctx, n)) {
		names[table.Name] = table.ID
		err := c.CheckTableKept(ctx, table.ID, n)
		assert.Equal(m.t, "whether the table has expired", errors.Is(err, ErrTableExpired), m.hasExpired(table.ID, n))
		if err != nil {
			continue
		}
		files := assert.Must(c.Files(ctx, table))
		sameItems(m.t, fmt.Sprintf("the files of table %d at snapshot %d", table.ID, n), files, want.files[table.ID])
		for _, most := range []int{1, len(files) / 2, len(files) + 1} {
			first := assert.Must(c.FirstFiles(ctx, table, most))
			assert.Equal(m.t, fmt.Sprintf("the first %d files", most), fmt.Sprint(first), fmt.Sprint(files[:min(most, len(files))]))
		}

		// All that a reader of this snapshot goes on to ask for must still be there.
		check(c.EachFile(ctx, table.ID, files, func(int, *FileRecord) error { return nil }))
		assert.Must(c.Definition(ctx, table.ID, table.Definition))
		assert.Must(c.Commits(ctx, assert.Must(c.History(ctx, table.ID, snapshot.Oldest, n))))
	}
	assert.Equal(m.t, fmt.Sprint("the tables at snapshot ", n), names, want.names)

	for table := uint64(1); table <= m.tables; table++ {
		state := assert.Must(c.Table(ctx, table, n))
		_, wantStanding := want.files[table]
		assert.Equal(m.t, fmt.Sprintf("whether table %d stands at snapshot %d", table, n), state != nil && !state.Dropped, wantStanding)
	}
}

func (m *model) compareChanges(c *Catalog, table uint64, after, upTo int64) {
	type change struct {
		file     uint64
		snapshot int64
	}
	wanted := func(side func(modelSnapshot) []Use) []change {
		var changes []change
		for n := after + 1; n <= upTo; n++ {
			for _, id := range side(m.snapshots[n]) {
				if id.Table == table {
					changes = append(changes, change{file: id.File, snapshot: n})
				}
			}
		}
		slices.SortFunc(changes, func(a, b change) int { return int(a.file) - int(b.file) })
		return changes
	}
	given := func(files []ChangedFile) []change {
		var changes []change
		for _, file := range files {
			changes = append(changes, change{file: file.Number, snapshot: file.Snapshot})
		}
		return changes
	}

	inserted, deleted, err := c.Changes(ctx, table, after, upTo)
	if errors.Is(err, ErrTableExpired) && m.hasExpired(table, after) {
		return
	}
	check(err)
	span := fmt.Sprintf("table %d after %d up to %d", table, after, upTo)
	sameItems(m.t, "inserted into "+span, given(inserted), wanted(func(s modelSnapshot) []Use { return s.inserted }))
	sameItems(m.t, "deleted from "+span, given(deleted), wanted(func(s modelSnapshot) []Use { return s.deleted }))
}

func TestALevelsBlockHoldsTheWholeLifetime(t *testing.T) {
	assert.Equal(t, "the level of a file in snapshots 5 and 6", level(5, 7), 2)
	assert.Equal(t, "the level of a file in snapshot 6", level(6, 7), 0)
	assert.Equal(t, "the level of a file in no snapshot", level(6, 6), 0)
	assert.Equal(t, "the highest level", level(0, math.MaxInt64), 63)

	for begin := range int64(70) {
		for end := begin + 1; end < 70; end++ {
			for n := begin; n < end; n++ {
				if blockEnd(n, level(begin, end)) < end {
					t.Fatalf("a listing of %d would miss a file from %d to %d", n, begin, end)
				}
			}
		}
	}
}
