package plan

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Result is what a commit did.
type Result struct {
	Snapshot int64
	// Committed is set if the snapshot is new.
	Committed bool
	Changes   []*records.Change
	Expired   []*api.Expiry
	// Micros is the time of the commit.
	Micros int64
}

// commit is a plan being written as a snapshot.
type commit struct {
	plan   *Plan
	txn    *catalog.Txn
	number int64
	*Result
	ids map[*table]uint64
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
	result := &Result{Snapshot: txn.Head.Snapshot, Micros: max(nowMicros, txn.Head.Micros)}
	c := commit{plan: p, txn: txn, number: txn.Head.Snapshot + 1, Result: result, ids: map[*table]uint64{}}
	for i, t := range p.tables {
		if err := c.applyTable(ctx, t, current[i]); err != nil {
			return nil, err
		}
	}
	for _, b := range p.bindings {
		if err := c.applyName(ctx, b); err != nil {
			return nil, err
		}
	}
	if err := c.addSnapshot(ctx); err != nil {
		return nil, err
	}

	for _, step := range p.afterwards {
		if err := step(ctx, txn, result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// addSnapshot does nothing unless something has changed.
func (c *commit) addSnapshot(ctx context.Context) error {
	if len(c.Changes) == 0 {
		return nil
	}

	c.txn.AddSnapshot(c.number, &records.Snapshot{
		Micros:    c.Micros,
		Author:    c.plan.Author,
		Message:   c.plan.Message,
		Changes:   c.Changes,
		Published: c.plan.published.GetName(),
	})
	if err := c.txn.Publish(ctx, c.number); err != nil {
		return err
	}
	c.Snapshot = c.number
	c.Committed = true
	return nil
}

// idOf returns zero for a table that the plan both creates and drops.
func (c *commit) idOf(t *table, current *catalog.Table) uint64 {
	switch {
	case current != nil:
		return current.ID
	case t.dropped:
		return 0
	default:
		return c.txn.NewID()
	}
}

func (c *commit) applyTable(ctx context.Context, t *table, current *catalog.Table) error {
	id := c.idOf(t, current)
	c.ids[t] = id
	if len(t.operations) == 0 || id == 0 {
		return nil
	}
	for _, moved := range t.producers {
		c.txn.SetPosition(id, moved.name, moved.to)
	}

	holder, err := c.txn.Schema(ctx, c.number, t.name.Schema)
	if err != nil {
		return err
	}
	if holder != nil {
		t.name.Schema = holder.GetName() // in the case in which it was first written
	}

	isNew := current == nil
	state := transition{
		id:        id,
		snapshot:  c.number,
		name:      t.name,
		dropped:   t.dropped,
		redefined: isNew || !proto.Equal(t.definition, t.baseDefinition),
		reshaped:  isNew || !schema.SameColumns(t.definition.Columns, t.baseDefinition.Columns),
	}.after(current)
	state.OpenFrom = t.openFrom
	if isNew {
		state.Ancestor = t.ancestor
	}

	change := &records.Change{
		Operations:   t.operations,
		Reverts:      t.reverts,
		Schema:       state.Schema,
		Name:         state.Name,
		TableId:      id,
		ReadSnapshot: t.read.snapshot,
		ReadTables:   t.read.tables,
	}
	c.Changes = append(c.Changes, change)
	unchanged := !isNew && !t.changesFiles() && len(t.adoptions) == 0 && proto.Equal(state.Table, current.Table)
	if unchanged { // the commit is on record all the same
		return nil
	}

	state.Micros = c.Micros
	if !isOnly(t.operations, compactOperation) {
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
	if err := c.txn.EndFiles(ctx, state, t.deleted, true); err != nil {
		return redoIfEnded(err)
	}
	if err := c.txn.EndFiles(ctx, state, t.carried, false); err != nil {
		return redoIfEnded(err)
	}
	change.FilesRemoved = int64(len(t.deleted) + len(t.carried))
	for _, entry := range t.deleted {
		change.RowsDeleted += entry.Rows
	}

	for _, f := range t.added {
		switch f.origin {
		case records.Origin_ORIGIN_DELETED:
			change.RowsDeleted += f.file.Rows
		case records.Origin_ORIGIN_INSERTED:
			change.RowsInserted += f.file.Rows
		}
		if !f.isOnlyInFeed() {
			change.FilesAdded++
		}

		record := f.file.Record(f.origin)
		record.OnlyInFeed = f.isCopy
		if _, err := addFile(ctx, c.txn, c.plan.job, state, record); err != nil {
			return err
		}
	}
	return nil
}

// redoIfEnded asks for the plan to be made again if another commit has ended one of its files first.
func redoIfEnded(err error) error {
	if fault.Conflict.Is(err) || errors.Is(err, catalog.ErrGone) {
		return fmt.Errorf("%w: %s", ErrRedo, err.Error())
	}
	return err
}

func (c *commit) applyAdoptions(t *table, state *catalog.Table) {
	if t.adoptedSince != nil {
		state.AdoptedSince = *t.adoptedSince
		if *t.adoptedSince == sinceThisCommit {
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
	if len(b.viewOperations) > 0 {
		c.Changes = append(c.Changes, &records.Change{Operations: b.viewOperations, Schema: b.name.Schema, Name: b.name.Name})
	}

	var now *records.Name
	if !b.isFree() {
		now = &records.Name{Name: b.name.Name, TableId: c.ids[b.table], View: b.view}
	}
	staysFree := b.was == nil && now == nil
	staysBound := b.was != nil && proto.Equal(now, b.was.Name)
	if staysFree || staysBound {
		return nil
	}

	if err := c.ensureSchema(ctx, b.name.Schema); err != nil {
		return err
	}
	return c.txn.SetName(ctx, c.number, b.name, now)
}

func (c *commit) ensureSchema(ctx context.Context, name string) error {
	holder, err := c.txn.Schema(ctx, c.number, name)
	if err != nil {
		return err
	}
	if holder != nil {
		return nil
	}
	return c.txn.SetSchema(ctx, c.number, name, &records.Name{Name: name})
}
