package plan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Result is what a commit did.
type Result struct {
	Snapshot int64
	// Committed is set if the snapshot is new.
	Committed bool
	Changes   []*records.Change
	// Micros is the time of the commit.
	Micros int64
}

// Apply checks a finished plan against the current state, and writes it. After an error, the
// transaction must be dropped.
func (p *Plan) Apply(ctx context.Context, txn *catalog.Txn, nowMicros int64) (*Result, error) {
	if err := CheckWritable(&txn.Catalog); err != nil {
		return nil, err
	}
	current, err := p.validate(ctx, txn)
	if err != nil {
		return nil, err
	}
	// Times never go back, whatever the clock does, so that an instant names one snapshot.
	c := commit{p, txn, txn.Head.Snapshot + 1, &Result{Snapshot: txn.Head.Snapshot, Micros: max(nowMicros, txn.Head.Micros)}, map[*table]uint64{}}
	for i, t := range p.tables {
		if err := c.applyTable(ctx, t, current[i]); err != nil {
			return nil, err
		}
	}
	for _, b := range p.order {
		if err := c.applyName(ctx, b); err != nil {
			return nil, err
		}
	}
	if len(c.Changes) > 0 {
		txn.AddSnapshot(c.number, &records.Snapshot{Micros: c.Micros, Author: p.Author, Message: p.Message, Changes: c.Changes})
		if err := txn.Publish(ctx, c.number); err != nil {
			return nil, err
		}
		c.Snapshot, c.Committed = c.number, true
	}
	for _, step := range p.afterwards {
		if err := step(ctx, txn, c.Result); err != nil {
			return nil, err
		}
	}
	return c.Result, nil
}

// validate returns the current state of each of the plan's tables.
func (p *Plan) validate(ctx context.Context, txn *catalog.Txn) ([]*catalog.Table, error) {
	head := txn.Head.Snapshot
	for _, n := range p.read {
		if err := txn.CheckKept(ctx, n); err != nil {
			return nil, err
		}
	}
	for _, b := range p.order {
		if now, err := txn.Lookup(ctx, head, b.name); err != nil {
			return nil, err
		} else if (now == nil) != (b.was == nil) || now != nil && now.Begin != b.was.Begin {
			return nil, ErrRedo
		}
	}
	current := make([]*catalog.Table, len(p.tables))
	for i, t := range p.tables {
		if t.base == nil {
			continue
		}
		var err error
		if current[i], err = txn.Table(ctx, t.base.ID, head); err == nil && len(t.operations) > 0 {
			err = cmp.Or(p.checkUnchanged(current[i]), t.validate(ctx, txn, current[i]))
		}
		if err != nil {
			return nil, err
		}
	}
	return current, nil
}

func (t *table) validate(ctx context.Context, txn *catalog.Txn, now *catalog.Table) error {
	base := t.base
	if now.Definition != base.Definition || now.Dropped != base.Dropped || now.FullName() != base.FullName() ||
		!bytes.Equal(now.OpenFrom, base.OpenFrom) || t.complete && now.FilesChanged != base.FilesChanged {
		return ErrRedo
	}
	for object, adoption := range t.adoptions {
		if other, err := txn.Adoption(ctx, now, object); err != nil {
			return err
		} else if adoption != nil && other.GetSnapshot() > base.Since {
			return ErrRedo
		}
	}
	if t.producer == nil {
		return nil
	}
	position, err := txn.Position(ctx, base.ID, t.producer.name)
	if err == nil && position != t.producer.from {
		return fault.Conflict.Errorf("another stream has moved producer %q of table %s on to row %d; run one stream for each producer", t.producer.name, t.name, position)
	}
	return err
}

// commit is a plan being written as a snapshot.
type commit struct {
	plan   *Plan
	txn    *catalog.Txn
	number int64
	*Result
	ids map[*table]uint64
}

func (c *commit) applyTable(ctx context.Context, t *table, current *catalog.Table) error {
	state := &catalog.Table{Since: c.number, Table: &records.Table{}}
	if current != nil {
		state.ID, state.Table = current.ID, proto.CloneOf(current.Table)
	} else if !t.dropped {
		state.ID = c.txn.NewID()
	}
	if c.ids[t] = state.ID; len(t.operations) == 0 || state.ID == 0 {
		return nil
	}
	if t.producer != nil {
		c.txn.SetPosition(state.ID, t.producer.name, t.producer.to)
	}
	if holder, err := c.txn.Schema(ctx, c.number, t.name.Schema); err != nil {
		return err
	} else if holder != nil {
		t.name.Schema = holder.GetName()
	}
	state.Schema, state.Name, state.Dropped, state.OpenFrom = t.name.Schema, t.name.Name, t.dropped, t.openFrom
	if current == nil || !proto.Equal(t.definition, t.baseDefinition) {
		state.Definition = c.number
	}
	if current == nil || !schema.SameColumns(t.definition.Columns, t.baseDefinition.Columns) {
		state.ColumnsChanged = c.number
	}
	change := &records.Change{Operations: t.operations, Reverts: t.reverts, Schema: state.Schema, Name: state.Name, TableId: state.ID}
	c.Changes = append(c.Changes, change)
	if current != nil && !t.changesFiles() && len(t.adoptions) == 0 && proto.Equal(state.Table, current.Table) {
		return nil // the commit is on record, but the table has not changed
	}
	if state.Micros = c.Micros; !slices.Equal(t.operations, []string{compactOperation}) {
		state.Changed = c.number
	}
	if err := c.applyFiles(ctx, t, state, change); err != nil {
		return err
	}
	c.applyAdoptions(t, state)
	c.txn.SetTable(state, t.definition)
	return nil
}

func (c *commit) applyFiles(ctx context.Context, t *table, state *catalog.Table, change *records.Change) error {
	err := c.txn.EndFiles(ctx, state, t.deleted, true)
	if err == nil {
		err = c.txn.EndFiles(ctx, state, t.carried, false)
	}
	if fault.Conflict.Is(err) || errors.Is(err, catalog.ErrGone) {
		return fmt.Errorf("%w: %s", ErrRedo, err.Error())
	} else if err != nil {
		return err
	}
	change.FilesRemoved = int64(len(t.deleted) + len(t.carried))
	for _, entry := range t.deleted {
		change.RowsDeleted += entry.Rows
	}
	for _, m := range t.added {
		switch m.origin {
		case records.Origin_ORIGIN_DELETED:
			change.RowsDeleted += m.file.Rows
		case records.Origin_ORIGIN_INSERTED:
			change.RowsInserted, change.FilesAdded = change.RowsInserted+m.file.Rows, change.FilesAdded+1
		default:
			change.FilesAdded++
		}
		if _, err := AddFile(ctx, c.txn, c.plan.job, state, m.file.Record(m.origin)); err != nil {
			return err
		}
	}
	return nil
}

// AddFile adds a file that a job has stored, with the records of those of its objects that are new.
func AddFile(ctx context.Context, txn *catalog.Txn, job *stage.Job, state *catalog.Table, file catalog.NewFile) (catalog.Entry, error) {
	for _, use := range file.Objects {
		if owned, isNew := job.Registration(use.Name); isNew {
			if err := txn.Register(ctx, use.Name, &records.Object{Size: use.Size, Version: use.Version, Owned: owned}); err != nil {
				return catalog.Entry{}, err
			}
		} else if written, isNew := job.Written(use.Name); isNew {
			if known, err := txn.Object(ctx, use.Name); err != nil {
				return catalog.Entry{}, err
			} else if known == nil {
				txn.AddObject(use.Name, written.Size, written.Checksums)
			}
		}
	}
	return txn.AddFile(ctx, state, file)
}

func (c *commit) applyAdoptions(t *table, state *catalog.Table) {
	if t.adoptedSince != nil {
		if state.AdoptedSince = *t.adoptedSince; *t.adoptedSince == sinceThisCommit {
			state.AdoptedSince = c.number
		}
	}
	for object, adoption := range t.adoptions {
		if adoption != nil {
			adoption.Snapshot = c.number
		}
		c.txn.SetAdoption(state.ID, object, adoption)
	}
}

func (c *commit) applyName(ctx context.Context, b *binding) error {
	var now *records.Name
	if !b.isFree() {
		now = &records.Name{Name: b.name.Name, TableId: c.ids[b.table], View: b.view}
	}
	if len(b.viewOperations) > 0 {
		c.Changes = append(c.Changes, &records.Change{Operations: b.viewOperations, Schema: b.name.Schema, Name: b.name.Name})
	}
	if b.was == nil && now == nil || b.was != nil && proto.Equal(now, b.was.Name) {
		return nil
	}
	if holder, err := c.txn.Schema(ctx, c.number, b.name.Schema); err != nil {
		return err
	} else if holder == nil {
		if err := c.txn.SetSchema(ctx, c.number, b.name.Schema, &records.Name{Name: b.name.Schema}); err != nil {
			return err
		}
	}
	return c.txn.SetName(ctx, c.number, b.name, now)
}
