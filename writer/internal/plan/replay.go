package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Replay is the plan for a snapshot of another lake. Unlike a Plan, it brings its own number, time and
// table ids, is never redone, and stays unseen until it is published.
type Replay struct {
	Number, Micros  int64
	Author, Message string
	// Label, Stamp and AfterGap are those of records.Snapshot.
	Label, Stamp string
	AfterGap     bool
	// KnowsRows is set if the tables' pieces say which rows were inserted and deleted.
	KnowsRows bool
	// Schemas and Views have what each name that changes now stands for, or nil.
	Schemas map[string]*records.Name
	Views   map[names.Table]*records.Name
	Tables  []*TableReplay
}

// TableReplay is what a replayed snapshot does to one table.
type TableReplay struct {
	ID uint64
	// Before is empty for a new table, and After for one that is dropped.
	Before, After names.Table
	Definition    *schema.Definition
	// Redefined is set if Definition is new, and Reshaped if its columns are.
	Redefined, Reshaped bool
	Ended, Added        []*PieceFiles
	// Removed has the deleted rows of the ended pieces whose other rows go on.
	Removed PieceFiles
}

// PieceFiles is the files that hold one piece of another lake's table.
type PieceFiles struct {
	Signature string
	Files     []*stage.File
	// Identities, if set, has one for each of Files.
	Identities []catalog.Identity
	// RowsInserted is set if the rows are new when the piece is added, and RowsDeleted if they leave when it ends.
	RowsInserted, RowsDeleted bool
	// Entries are set once the files are in the catalog.
	Entries []catalog.Entry
}

// Apply writes the snapshot. The job must have stored its files. After an error, the transaction must be dropped.
func (r *Replay) Apply(ctx context.Context, txn *catalog.Txn, job *stage.Job) error {
	record := &records.Snapshot{Micros: r.Micros, Author: r.Author, Message: r.Message, Label: r.Label, Stamp: r.Stamp, AfterGap: r.AfterGap}
	for _, name := range slices.Sorted(maps.Keys(r.Schemas)) {
		if err := txn.SetSchema(ctx, r.Number, name, r.Schemas[name]); err != nil {
			return err
		}
		record.Changes = append(record.Changes, nameChange(names.Table{Schema: name}, r.Schemas[name], "create"))
	}

	byText := func(a, b names.Table) int { return strings.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(r.Views), byText) {
		record.Changes = append(record.Changes, nameChange(name, r.Views[name], "view"))
	}

	for _, t := range r.Tables {
		change, err := r.applyTable(ctx, txn, job, t)
		if err != nil {
			return err
		}
		record.Changes = append(record.Changes, change)
	}

	if err := r.applyNames(ctx, txn); err != nil {
		return err
	}
	txn.AddSnapshot(r.Number, record)
	return nil
}

// nameChange is the log's line for a schema or a view.
func nameChange(name names.Table, now *records.Name, operation string) *records.Change {
	if now == nil {
		operation = "drop"
	}
	return &records.Change{Schema: name.Schema, Name: name.Name, Operations: []string{operation}}
}

// applyNames frees names before it binds any, since a snapshot may give one table's name to another.
func (r *Replay) applyNames(ctx context.Context, txn *catalog.Txn) error {
	var freed []names.Table
	bound := map[names.Table]*records.Name{}
	for name, view := range r.Views {
		freed = append(freed, name)
		if view != nil {
			bound[name] = view
		}
	}
	for _, t := range r.Tables {
		if t.Before == t.After {
			continue
		}
		if !t.isNew() {
			freed = append(freed, t.Before)
		}
		if !t.isDropped() {
			bound[t.After] = &records.Name{Name: t.After.Name, TableId: t.ID}
		}
	}

	for _, name := range freed {
		if err := txn.SetName(ctx, r.Number, name, nil); err != nil {
			return err
		}
	}
	for name, now := range bound {
		if err := txn.SetName(ctx, r.Number, name, now); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replay) applyTable(ctx context.Context, txn *catalog.Txn, job *stage.Job, t *TableReplay) (*records.Change, error) {
	earlier, err := txn.Table(ctx, t.ID, r.Number)
	if err != nil {
		return nil, err
	}
	state := transition{
		id:        t.ID,
		snapshot:  r.Number,
		name:      cmp.Or(t.After, t.Before),
		dropped:   t.isDropped(),
		redefined: t.Redefined,
		reshaped:  t.Reshaped,
	}.after(earlier)
	state.Micros = r.Micros
	state.Changed = r.Number
	txn.Head.NextId = max(txn.Head.NextId, t.ID+1)

	rowsBefore := state.Rows
	change := &records.Change{Schema: state.Schema, Name: state.Name, TableId: t.ID, Operations: []string{t.operation()}}
	if err := t.endFiles(ctx, txn, state, change); err != nil {
		return nil, err
	}
	if err := t.addFiles(ctx, txn, job, state, change); err != nil {
		return nil, err
	}

	if !r.KnowsRows { // then only how many more or fewer there are is known
		change.RowsInserted = max(state.Rows-rowsBefore, 0)
		change.RowsDeleted = max(rowsBefore-state.Rows, 0)
	}
	txn.SetTable(state, t.Definition)
	return change, nil
}

func (t *TableReplay) endFiles(ctx context.Context, txn *catalog.Txn, state *catalog.Table, change *records.Change) error {
	var carried, deleted []catalog.Entry
	for _, p := range t.Ended {
		if p.RowsDeleted {
			deleted = append(deleted, p.Entries...)
		} else {
			carried = append(carried, p.Entries...)
		}
	}
	change.FilesRemoved = int64(len(carried) + len(deleted))
	for _, entry := range deleted {
		change.RowsDeleted += entry.Rows
	}

	if err := txn.EndFiles(ctx, state, carried, false); err != nil {
		return err
	}
	return txn.EndFiles(ctx, state, deleted, true)
}

func (t *TableReplay) addFiles(ctx context.Context, txn *catalog.Txn, job *stage.Job, state *catalog.Table, change *records.Change) error {
	for _, p := range t.Added {
		origin := catalog.OriginCarried
		if p.RowsInserted {
			origin = catalog.OriginInserted
			change.RowsInserted += p.Rows()
		}
		if err := p.add(ctx, txn, job, state, origin); err != nil {
			return err
		}
		change.FilesAdded += int64(len(p.Files))
	}

	change.RowsDeleted += t.Removed.Rows()
	return t.Removed.add(ctx, txn, job, state, catalog.OriginDeleted)
}

// Rows counts those of all the piece's files.
func (p *PieceFiles) Rows() (rows int64) {
	for _, file := range p.Files {
		rows += file.Rows
	}
	return rows
}

func (p *PieceFiles) add(ctx context.Context, txn *catalog.Txn, job *stage.Job, state *catalog.Table, origin catalog.Origin) (err error) {
	p.Entries = make([]catalog.Entry, len(p.Files))
	for i, f := range p.Files {
		file := f.Record(origin)
		file.Source = p.Signature
		if p.Identities != nil {
			file.Identity = &p.Identities[i]
		}
		p.Entries[i], err = addFile(ctx, txn, job, state, file)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *TableReplay) isNew() bool     { return t.Before == names.Table{} }
func (t *TableReplay) isDropped() bool { return t.After == names.Table{} }

func (t *TableReplay) operation() string {
	switch {
	case t.isNew():
		return "create"
	case t.isDropped():
		return "drop"
	case t.Before != t.After:
		return "rename"
	case t.Redefined:
		return "alter"
	default:
		return "import"
	}
}
