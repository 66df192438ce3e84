package catalog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// Check tests the invariants between the catalog's records. It calls report for each that does not
// hold, with the table that it concerns if there is one, and fails only if it cannot go on.
func (c *Catalog) Check(ctx context.Context, report func(table *Table, problem error)) error {
	note := func(table *Table, err error) error {
		if errors.Is(err, lsm.ErrDamaged) || errors.Is(err, ErrGone) {
			report(table, err)
			return nil
		}
		return err
	}
	_, unnamed := c.Tables(ctx, c.Head.Snapshot)
	if err := errors.Join(note(nil, c.checkSnapshots(ctx)), note(nil, unnamed)); err != nil {
		return err
	}
	for id := uint64(1); id < c.Head.NextId; id++ {
		table, err := c.Table(ctx, id, math.MaxInt64)
		if err == nil && table != nil {
			err = c.checkTable(ctx, table)
		}
		if err := note(table, err); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) checkSnapshots(ctx context.Context) error {
	kept, err := c.Kept(ctx, c.Head.Snapshot)
	if err != nil {
		return err
	}
	for numbers := range slices.Chunk(kept, 4096) {
		snapshots, err := c.Commits(ctx, numbers)
		if err != nil {
			return err
		}
		for _, snapshot := range snapshots {
			if _, found, err := c.kv.Get(ctx, timeKey(snapshot.Micros, snapshot.Number)); err != nil {
				return err
			} else if !found {
				return broken("snapshot %d cannot be found by its time", snapshot.Number)
			}
		}
	}
	return nil
}

// totals are a table's files, rows and bytes.
type totals [3]int64

func (t totals) plus(file *records.File, sign int64) totals {
	return totals{t[0] + sign, t[1] + sign*file.Rows, t[2] + sign*file.Size}
}

// checkTable adds up, from the files' lifetimes, what each kept state of the table must have.
func (c *Catalog) checkTable(ctx context.Context, table *Table) error {
	changes := map[int64]totals{}
	for item, err := range scan[records.File](ctx, c.kv, tableKey(table.ID, filePart), "") {
		if err != nil {
			return err
		}
		file, number := item.record, uint64(readAscending(item.suffix))
		if err := c.checkFile(ctx, Use{table.ID, number}, file); err != nil {
			return fmt.Errorf("file %s: %w", FileID{number, file.Nonce}, err)
		}
		if changes[file.Begin] = changes[file.Begin].plus(file, 1); file.End != 0 {
			changes[file.End] = changes[file.End].plus(file, -1)
		}
	}
	tagged, err := c.tagged(ctx)
	if err != nil {
		return err
	}
	var sum totals // at the state in hand, as the walk goes back in time
	for _, change := range changes {
		sum = totals{sum[0] + change[0], sum[1] + change[1], sum[2] + change[2]}
	}
	until, checked := int64(math.MaxInt64), int64(-1)
	for item, err := range scan[records.Table](ctx, c.kv, tableKey(table.ID, statePart), "") {
		if err != nil {
			return err
		}
		state, since := item.record, readDescending(item.suffix)
		if until > c.Head.Oldest && sum != (totals{state.Files, state.Rows, state.Bytes}) {
			return broken("at snapshot %d its files, rows and bytes add up to %v, not to the %v on record", since, sum, totals{state.Files, state.Rows, state.Bytes})
		}
		if until > c.Head.Oldest && !state.Dropped && state.Definition != checked {
			if _, err := c.Definition(ctx, table.ID, state.Definition); err != nil {
				return err
			}
		}
		sum, until, checked = totals{sum[0] - changes[since][0], sum[1] - changes[since][1], sum[2] - changes[since][2]}, since, state.Definition
	}
	for _, n := range slices.Concat(tagged, []int64{c.Head.Oldest, c.newest()}) { // a listing checks its own count
		state, err := c.Table(ctx, table.ID, n)
		if err == nil && state != nil {
			_, err = c.Files(ctx, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) checkFile(ctx context.Context, id Use, file *records.File) error {
	needed := []string{tableKey(id.Table, livePart) + ascending(id.File)}
	if file.End != 0 {
		needed[0] = endedKey(id.Table, level(file.Begin, file.End), file.End) + ascending(id.File)
	}
	for _, use := range file.Objects {
		if object, err := c.Object(ctx, use.Name); err != nil {
			return err
		} else if object == nil || object.Condemned {
			return broken("its object %s is condemned or has no record", use.Name)
		}
		needed = append(needed, useKey(use.Name, id))
	}
	for _, key := range needed {
		if _, found, err := c.kv.Get(ctx, key); err != nil {
			return err
		} else if !found {
			return broken("the key %q that goes with it is missing", key)
		}
	}
	return checkExtents(file)
}
