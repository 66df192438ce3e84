package catalog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Check tests the invariants between the catalog's records. It calls report for each that does not
// hold, with the table that it concerns if there is one, and fails only if it cannot go on.
func (c *Catalog) Check(ctx context.Context, report func(table *Table, problem error)) error {
	// note reports damage, and returns any other error.
	note := func(table *Table, err error) error {
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrGone) {
			report(table, err)
			return nil
		}
		return err
	}

	if err := note(nil, c.checkSnapshots(ctx)); err != nil {
		return err
	}
	if err := note(nil, c.checkNames(ctx)); err != nil {
		return err
	}
	for id := uint64(1); id < c.Head.NextId; id++ {
		table, problem := c.checkTable(ctx, id)
		if err := note(table, problem); err != nil {
			return err
		}
	}

	for _, branch := range c.Head.Branches {
		problem := c.onBranch(branch).checkBranch(ctx)
		if problem == nil {
			continue
		}
		if err := note(nil, fmt.Errorf("branch %s: %w", branch.Name, problem)); err != nil {
			return err
		}
	}
	return nil
}

// checkBranch lists each table at a branch's base and at its head, and checks the files that the branch has added.
func (c *Catalog) checkBranch(ctx context.Context) error {
	for _, n := range []int64{c.branch.Base, c.Head.Snapshot} {
		tables, err := c.Tables(ctx, n)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if _, err := c.Files(ctx, table); err != nil {
				return err
			}
		}
	}

	return c.main.eachKeyOf(ctx, c.branch, func(_ string, id Use, added *FileRecord) error {
		if added == nil {
			return nil
		}
		return c.checkFile(ctx, id, added)
	})
}

// snapshotsAtOnce bounds the records that checkSnapshots has in memory.
const snapshotsAtOnce = 4096

// checkSnapshots sees that each kept snapshot has a record, and can be found by its time.
func (c *Catalog) checkSnapshots(ctx context.Context) error {
	kept, err := c.Kept(ctx, c.Head.Snapshot)
	if err != nil {
		return err
	}

	for numbers := range slices.Chunk(kept, snapshotsAtOnce) {
		snapshots, err := c.Commits(ctx, numbers)
		if err != nil {
			return err
		}
		for _, snapshot := range snapshots {
			found, err := c.has(ctx, timeKey(snapshot.Micros, snapshot.Number))
			if err != nil {
				return err
			}
			if !found {
				return damaged("snapshot %d cannot be found by its time", snapshot.Number)
			}
		}
	}
	return nil
}

// checkNames sees that each name at the head leads to its table.
func (c *Catalog) checkNames(ctx context.Context) error {
	_, err := c.Tables(ctx, c.Head.Snapshot)
	return err
}

// checkTable returns the first problem with a table, and its latest state, if it has one, to name it by.
func (c *Catalog) checkTable(ctx context.Context, id uint64) (*Table, error) {
	latest, err := c.Table(ctx, id, math.MaxInt64)
	if err != nil || latest == nil {
		return nil, err
	}

	growth, err := c.checkFiles(ctx, id)
	if err != nil {
		return latest, err
	}
	expiry, err := c.TableExpiry(ctx, id)
	if err != nil {
		return latest, err
	}
	if err := c.checkStates(ctx, id, growth, max(c.Head.Oldest, expiry)); err != nil {
		return latest, err
	}
	return latest, c.checkListings(ctx, id, expiry)
}

// totals are what a table's state counts.
type totals struct{ files, rows, bytes int64 }

func (t totals) plus(other totals) totals {
	return totals{files: t.files + other.files, rows: t.rows + other.rows, bytes: t.bytes + other.bytes}
}

func (t totals) minus(other totals) totals {
	return totals{files: t.files - other.files, rows: t.rows - other.rows, bytes: t.bytes - other.bytes}
}

func (t totals) String() string { return fmt.Sprintf("[%d %d %d]", t.files, t.rows, t.bytes) }

// checkFiles checks each of a table's files. It returns by how much they make the table grow at each snapshot.
func (c *Catalog) checkFiles(ctx context.Context, table uint64) (map[int64]totals, error) {
	growth := map[int64]totals{}
	for item, err := range scan[FileRecord](ctx, c.kv, tableKey(table, filePart), "") {
		if err != nil {
			return nil, err
		}
		file := item.record
		number := readUnsigned(item.suffix)
		if err := c.checkFile(ctx, Use{Table: table, File: number}, file); err != nil {
			return nil, fmt.Errorf("file %s: %w", FileID{Number: number, Nonce: file.Nonce}, err)
		}

		own := totals{files: 1, rows: file.Rows, bytes: file.Size}
		growth[file.Begin] = growth[file.Begin].plus(own)
		if file.End != 0 {
			growth[file.End] = growth[file.End].minus(own)
		}
	}
	return growth, nil
}

// checkFile sees that a file's objects have records, that the keys which go with it are there, and that its extents fit.
func (c *Catalog) checkFile(ctx context.Context, id Use, file *FileRecord) error {
	needed := []string{entryKey(id.Table, id.File, file)}
	for _, use := range file.Objects {
		object, err := c.Object(ctx, use.Name)
		if err != nil {
			return err
		}
		if object == nil || object.Condemned {
			return damaged("its object %s is condemned or has no record", use.Name)
		}
		needed = append(needed, useKey(use.Name, id))
	}

	for _, key := range needed {
		found, err := c.has(ctx, key)
		if err != nil {
			return err
		}
		if !found {
			return damaged("the key %q that goes with it is missing", key)
		}
	}
	return checkExtents(file)
}

// checkStates walks a table's states back in time, as far as the oldest snapshot. Each must have a definition,
// and the totals that its files add up to.
func (c *Catalog) checkStates(ctx context.Context, table uint64, growth map[int64]totals, oldest int64) error {
	var sum totals
	for _, change := range growth {
		sum = sum.plus(change)
	}

	until := int64(math.MaxInt64) // where the state in hand ends
	lastDefinition := int64(-1)
	for item, err := range scan[TableRecord](ctx, c.kv, tableKey(table, statePart), "") {
		if err != nil {
			return err
		}
		if until <= oldest { // gc may have been at its files, but it must still decode
			continue
		}

		state := item.record
		since := readDescending(item.suffix)
		recorded := totals{files: state.Files, rows: state.Rows, bytes: state.Bytes}
		if sum != recorded {
			return damaged("at snapshot %d its files, rows and bytes add up to %v, not to the %v on record", since, sum, recorded)
		}
		if !state.Dropped && state.Definition != lastDefinition {
			if _, err := c.Definition(ctx, table, state.Definition); err != nil {
				return err
			}
			lastDefinition = state.Definition
		}

		sum = sum.minus(growth[since])
		until = since
	}
	return nil
}

// checkListings lists a table at each tag, and at the oldest and the newest snapshot. A listing checks its own count.
func (c *Catalog) checkListings(ctx context.Context, table uint64, expiry int64) error {
	tagged, err := c.tagged(ctx)
	if err != nil {
		return err
	}

	tagged = slices.DeleteFunc(tagged, func(n int64) bool { return n < expiry })
	for _, n := range append(tagged, max(c.Head.Oldest, expiry), c.newest()) {
		state, err := c.Table(ctx, table, n)
		if err != nil {
			return err
		}
		if state == nil {
			continue
		}
		if _, err := c.Files(ctx, state); err != nil {
			return err
		}
	}
	return nil
}
