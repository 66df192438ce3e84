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
}

// PieceFiles is the files that hold one piece of another lake's table.
type PieceFiles struct {
	Signature string
	Files     []*stage.File
	// Entries are set once the files are in the catalog.
	Entries []catalog.Entry
}

// Apply writes the snapshot. The job must have stored its files. After an error, the transaction must be dropped.
func (r *Replay) Apply(ctx context.Context, txn *catalog.Txn, job *stage.Job) error {
	record := &records.Snapshot{Micros: r.Micros, Author: r.Author, Message: r.Message}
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
	var ended []catalog.Entry
	for _, p := range t.Ended {
		ended = append(ended, p.Entries...)
	}
	if err := txn.EndFiles(ctx, state, ended, false); err != nil {
		return nil, err
	}
	change.FilesRemoved = int64(len(ended))

	for _, p := range t.Added {
		if err := p.add(ctx, txn, job, state); err != nil {
			return nil, err
		}
		change.FilesAdded += int64(len(p.Files))
	}

	// Which rows changed is not known, only how many more or fewer there are.
	change.RowsInserted = max(state.Rows-rowsBefore, 0)
	change.RowsDeleted = max(rowsBefore-state.Rows, 0)
	txn.SetTable(state, t.Definition)
	return change, nil
}

func (p *PieceFiles) add(ctx context.Context, txn *catalog.Txn, job *stage.Job, state *catalog.Table) (err error) {
	p.Entries = make([]catalog.Entry, len(p.Files))
	for i, f := range p.Files {
		file := f.Record(records.Origin_ORIGIN_CARRIED)
		file.Source = p.Signature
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
