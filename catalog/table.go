package catalog

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Table is a table's state, which is the same at every snapshot from Since until its next change.
// It embeds a [TableRecord].
type Table struct {
	ID    uint64
	Since int64
	*records.Table
}

// FullName is the table's name in this state.
func (t *Table) FullName() TableName { return TableName{Schema: t.Schema, Name: t.Name} }

// Family is equal for a table and its clones, and theirs.
func (t *Table) Family() uint64 { return cmp.Or(t.Ancestor, t.ID) }

// Table returns a table's state at a snapshot, which may say that it was dropped, or nil if it did not exist yet.
func (c *Catalog) Table(ctx context.Context, id uint64, snapshot int64) (*Table, error) {
	item, err := first[TableRecord](ctx, c.kv, tableKey(id, statePart), descending(snapshot))
	if err != nil || item.record == nil {
		return nil, err
	}
	return &Table{ID: id, Since: readDescending(item.suffix), Table: item.record}, nil
}

// Tables returns the state of every table at a snapshot, by name.
func (c *Catalog) Tables(ctx context.Context, snapshot int64) ([]*Table, error) {
	members, err := c.Members(ctx, snapshot)
	if err != nil {
		return nil, err
	}

	var tables []*Table
	for _, member := range members {
		if member.View != nil {
			continue
		}
		table, err := c.Table(ctx, member.Table, snapshot)
		if err != nil {
			return nil, err
		}
		if table == nil || table.Dropped || table.FullName() != member.Name {
			return nil, damaged("the name %s leads to no table of that name", member.Name)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// Definition returns the columns that a table was given at a snapshot.
func (c *Catalog) Definition(ctx context.Context, table uint64, snapshot int64) (*DefinitionRecord, error) {
	definition, err := get[DefinitionRecord](ctx, c.kv, tableKey(table, definitionPart)+ascending(snapshot))
	if err != nil {
		return nil, err
	}
	if definition == nil || schema.Check(definition.Columns) != nil {
		return nil, damaged("table %d has no valid definition at snapshot %d", table, snapshot)
	}
	return definition, nil
}

// Definitions yields the definitions that a table has had, as far as they are kept.
func (c *Catalog) Definitions(ctx context.Context, table uint64) iter.Seq2[*DefinitionRecord, error] {
	return func(yield func(*DefinitionRecord, error) bool) {
		for item, err := range scan[DefinitionRecord](ctx, c.kv, tableKey(table, definitionPart), "") {
			if !yield(item.record, err) {
				return
			}
		}
	}
}

// History returns the numbers of the snapshots from one to another, both included, that changed a table.
func (c *Catalog) History(ctx context.Context, table uint64, from, to int64) ([]int64, error) {
	var numbers []int64
	prefix := tableKey(table, statePart)
	it := c.kv.Scan(ctx, prefix+descending(to), prefix+descending(from-1))
	for it.Next() {
		numbers = append(numbers, readDescending(lastNumber(it.Key())))
	}
	if it.Err() != nil {
		return nil, it.Err()
	}

	slices.Reverse(numbers)
	return numbers, nil
}

// Producer returns how far a feed has come in a table, or nil if it has not begun.
func (c *Catalog) Producer(ctx context.Context, table uint64, name string) (*ProducerRecord, error) {
	return get[ProducerRecord](ctx, c.kv, tableKey(table, producerPart)+name)
}

// Position returns how many rows of a producer's feed a table has taken.
func (c *Catalog) Position(ctx context.Context, table uint64, producer string) (int64, error) {
	record, err := c.Producer(ctx, table, producer)
	if err != nil {
		return 0, err
	}
	if c.branch == nil || record.GetSnapshot() <= c.branch.Base {
		return record.GetPosition(), nil
	}

	own, err := c.OwnProducers(ctx, table)
	if err != nil {
		return 0, err
	}
	if !slices.Contains(own, producer) { // the record is the main line's, and counts rows that the branch lacks
		return 0, fault.Conflict.Errorf("producer %q has fed the table on the main line since snapshot %d, where the branch %s began; use another name for it here",
			producer, c.branch.Base, c.branch.Name)
	}
	return record.Position, nil
}
