package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// table is the draft of one table.
type table struct {
	// base and baseDefinition are the table as the plan found it. They are nil for a new table.
	base           *catalog.Table
	baseDefinition *schema.Definition

	name       names.Table
	definition *schema.Definition // replaced, never changed
	dropped    bool
	// openFrom is the boundary before which the table is sealed, or nil.
	openFrom scalar.Key

	// stored are the base's files that the draft still has, once they have been listed.
	stored []catalog.Entry
	listed bool
	// restsOnAllFiles is set if the plan must be redone when another commit adds or ends any file of the table.
	restsOnAllFiles bool
	// restsOnItsState is set if it must be redone when another commit changes the table, compaction aside. isRead means
	// the same for a table that a query has read, but only if the plan also changes it.
	restsOnItsState, isRead bool
	// deleted are the base's files that have gone with their rows, and carried those whose rows live on in others.
	deleted, carried []catalog.Entry
	added            []*draftFile

	// adoptions has the objects to record as adopted or, with nil, no longer so.
	adoptions map[string]*records.Adoption
	// adoptedSince, if set, is the snapshot before which adoptions no longer count.
	adoptedSince *int64
	producers    []producer

	// operations and reverts are for the log.
	operations []string
	reverts    []int64
	read       reading
	// ancestor is the family of the table that a new one is a clone of.
	ancestor uint64
}

// reading is the tables from which a query or a clone took rows. It is zero if none did.
type reading struct {
	snapshot *int64
	tables   []string
}

// tookRows notes for the log that a table's rows come from others, at a snapshot.
func (t *table) tookRows(snapshot int64, tables ...string) {
	t.read.snapshot = &snapshot
	t.read.tables = slices.Compact(slices.Sorted(slices.Values(append(t.read.tables, tables...))))
}

// sinceThisCommit stands for the snapshot that the plan will become.
const sinceThisCommit = -1

// producer moves a feed's position on, in the commit that has its rows.
type producer struct {
	name     string
	from, to int64
}

// load returns the draft of an existing table, which may have been dropped.
func (p *Plan) load(ctx context.Context, id uint64) (*table, error) {
	for _, t := range p.tables {
		if t.base != nil && t.base.ID == id {
			return t, nil
		}
	}

	base, definition, err := p.tableAt(ctx, id, p.head)
	if err != nil {
		return nil, err
	}
	t := &table{
		base:           base,
		baseDefinition: definition,
		name:           base.FullName(),
		definition:     definition,
		dropped:        base.Dropped,
		openFrom:       base.OpenFrom,
	}
	p.tables = append(p.tables, t)
	return t, nil
}

func (p *Plan) tableAt(ctx context.Context, id uint64, snapshot int64) (*catalog.Table, *schema.Definition, error) {
	state, err := p.catalog.Table(ctx, id, snapshot)
	if err != nil {
		return nil, nil, err
	}
	if state == nil {
		return nil, nil, fmt.Errorf("%w: table %d has no state at snapshot %d", lsm.ErrDamaged, id, snapshot)
	}

	definition, err := p.catalog.Definition(ctx, id, state.Definition)
	if err != nil {
		return nil, nil, err
	}
	return state, definition, nil
}

// did notes an operation for the log. A table with none is only read, and is not written.
func (t *table) did(operation string) {
	if !slices.Contains(t.operations, operation) {
		t.operations = append(t.operations, operation)
	}
}

// hasNewDefinition reports whether this plan has made the table's definition.
func (t *table) hasNewDefinition() bool { return t.base == nil || t.definition != t.baseDefinition }

func (t *table) changesFiles() bool { return len(t.added)+len(t.deleted)+len(t.carried) > 0 }

func (t *table) add(origin records.Origin, files ...*stage.File) {
	for _, f := range files {
		t.added = append(t.added, &draftFile{file: f, origin: origin})
	}
}

// addToFeed adds files of inserted rows that the table's other files have too.
func (t *table) addToFeed(files ...*stage.File) {
	for _, f := range files {
		t.added = append(t.added, &draftFile{file: f, origin: records.Origin_ORIGIN_INSERTED, isCopy: true})
	}
}

// addedToTable returns the added files that are not only for the change feed.
func (t *table) addedToTable() []*draftFile {
	return slices.DeleteFunc(slices.Clone(t.added), (*draftFile).isOnlyInFeed)
}

// rows counts those of the draft, once its files have been listed.
func (t *table) rows() (count int64) {
	for _, entry := range t.stored {
		count += entry.Rows
	}
	for _, f := range t.addedToTable() {
		count += f.file.Rows
	}
	return count
}

// deleteFiles removes files from the draft, and their rows from the table.
func (t *table) deleteFiles(files []*draftFile) {
	var gone []*draftFile
	for _, f := range files {
		switch {
		case f.isStored():
			t.deleted = append(t.deleted, f.entry)
			gone = append(gone, f)
		case f.origin == records.Origin_ORIGIN_CARRIED: // its rows were there before, so the change feed needs them
			f.origin = records.Origin_ORIGIN_DELETED
		default: // rows that one commit inserts and deletes were never there
			gone = append(gone, f)
		}
	}
	t.removeFiles(gone)
}

// supersedeFiles removes files from the draft. The caller adds those that carry their rows on.
func (t *table) supersedeFiles(files []*draftFile) {
	for _, f := range files {
		if f.isStored() {
			t.carried = append(t.carried, f.entry)
		}
	}
	t.removeFiles(files)
}

func (t *table) removeFiles(files []*draftFile) {
	stored := map[uint64]bool{}
	added := map[*draftFile]bool{}
	for _, f := range files {
		if f.isStored() {
			stored[f.entry.Number] = true
		} else {
			added[f] = true
		}
	}

	t.stored = slices.DeleteFunc(t.stored, func(e catalog.Entry) bool { return stored[e.Number] })
	t.added = slices.DeleteFunc(t.added, func(f *draftFile) bool { return added[f] })
}

// deleteAll deletes every row, and lets every object be adopted again.
func (p *Plan) deleteAll(ctx context.Context, t *table) error {
	if err := p.listFiles(ctx, t); err != nil {
		return err
	}

	t.restsOnAllFiles = true
	t.deleted = append(t.deleted, t.stored...)
	t.stored = nil
	t.deleteFiles(t.addedToTable())

	t.adoptions = nil
	t.adoptedSince = new(int64(sinceThisCommit))
	return nil
}
