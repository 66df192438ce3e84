package catalog

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Table is a table's state, which is the same at every snapshot from Since until its next change.
type Table struct {
	ID    uint64
	Since int64
	*records.Table
}

// FullName is the table's name in this state.
func (t *Table) FullName() names.Table { return names.Table{Schema: t.Schema, Name: t.Name} }

// Table returns a table's state at a snapshot, which may say that it was dropped, or nil if it did not exist yet.
func (c *Catalog) Table(ctx context.Context, id uint64, snapshot int64) (*Table, error) {
	item, err := first[records.Table](ctx, c.kv, tableKey(id, statePart), descending(snapshot))
	if err != nil || item.record == nil {
		return nil, err
	}
	return &Table{id, readDescending(item.suffix), item.record}, nil
}

// Tables returns the state of every table at a snapshot, by name.
func (c *Catalog) Tables(ctx context.Context, snapshot int64) (tables []*Table, err error) {
	members, err := c.Members(ctx, snapshot)
	for i := 0; err == nil && i < len(members); i++ {
		if members[i].View != nil {
			continue
		}
		var table *Table
		if table, err = c.Table(ctx, members[i].Table, snapshot); err == nil && (table == nil || table.Dropped || table.FullName() != members[i].Name) {
			err = broken("the name %s leads to no table of that name", members[i].Name)
		} else if err == nil {
			tables = append(tables, table)
		}
	}
	return tables, err
}

// Definition returns the columns that a table was given at a snapshot.
func (c *Catalog) Definition(ctx context.Context, table uint64, snapshot int64) (*records.Definition, error) {
	definition, err := get[records.Definition](ctx, c.kv, tableKey(table, definitionPart)+ascending(snapshot))
	if err == nil && (definition == nil || schema.Check(definition.Columns) != nil) {
		err = broken("table %d has no valid definition at snapshot %d", table, snapshot)
	}
	return definition, err
}

// Definitions yields the definitions that a table has had, as far as they are kept.
func (c *Catalog) Definitions(ctx context.Context, table uint64) iter.Seq2[*records.Definition, error] {
	return func(yield func(*records.Definition, error) bool) {
		for item, err := range scan[records.Definition](ctx, c.kv, tableKey(table, definitionPart), "") {
			if !yield(item.record, err) {
				return
			}
		}
	}
}

// History returns the numbers of the snapshots from one to another, both included, that changed a table.
func (c *Catalog) History(ctx context.Context, table uint64, from, to int64) ([]int64, error) {
	prefix := tableKey(table, statePart)
	var numbers []int64
	it := c.kv.Scan(ctx, prefix+descending(to), prefix+descending(from-1))
	for it.Next() {
		numbers = append(numbers, readDescending(lastNumber(it.Key())))
	}
	slices.Reverse(numbers)
	return numbers, it.Err()
}

// Commits returns the records of snapshots that a History names. They are kept for as long as a
// kept snapshot's history shows them, which is longer than they can be read.
func (c *Catalog) Commits(ctx context.Context, numbers []int64) ([]Snapshot, error) {
	snapshots := make([]Snapshot, len(numbers))
	err := each(ctx, c.kv, snapshotPrefix, len(numbers), func(i int) uint64 { return uint64(numbers[i]) }, func(i int, record *records.Snapshot) error {
		if snapshots[i] = (Snapshot{numbers[i], record}); record == nil {
			return broken("snapshot %d has no record", numbers[i])
		}
		return nil
	})
	return snapshots, err
}

// Position returns how many rows of a producer's feed a table has taken.
func (c *Catalog) Position(ctx context.Context, table uint64, producer string) (int64, error) {
	record, err := get[records.Producer](ctx, c.kv, tableKey(table, producerPart)+producer)
	return record.GetPosition(), err
}

// AdoptedBetween returns the objects that a table took in after one snapshot, up to another.
func (c *Catalog) AdoptedBetween(ctx context.Context, table uint64, after, upTo int64) (objects []string, err error) {
	for item, err := range scan[records.Adoption](ctx, c.kv, tableKey(table, adoptionPart), "") {
		if err != nil {
			return nil, err
		}
		if item.record.Snapshot > after && item.record.Snapshot <= upTo {
			objects = append(objects, strings.Clone(item.suffix))
		}
	}
	return objects, nil
}

// Adopted is an object that a table has taken in.
type Adopted struct {
	Object string
	*records.Adoption
}

// Adoptions yields a table's adopted objects whose names start with prefix, in the order of a store's listing.
func (c *Catalog) Adoptions(ctx context.Context, table *Table, prefix string) iter.Seq2[Adopted, error] {
	return func(yield func(Adopted, error) bool) {
		for item, err := range scan[records.Adoption](ctx, c.kv, tableKey(table.ID, adoptionPart)+prefix, "") {
			wasReplaced := err == nil && item.record.Snapshot < table.AdoptedSince
			if !wasReplaced && !yield(Adopted{prefix + item.suffix, item.record}, err) {
				return
			}
		}
	}
}

// Adoption returns the record of a table's taking in an object, or nil if the table does not have it.
func (c *Catalog) Adoption(ctx context.Context, table *Table, object string) (*records.Adoption, error) {
	adoption, err := get[records.Adoption](ctx, c.kv, tableKey(table.ID, adoptionPart)+object)
	if adoption.GetSnapshot() < table.AdoptedSince {
		return nil, err
	}
	return adoption, err
}
