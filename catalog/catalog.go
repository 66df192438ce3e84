// Package catalog is the data model: numbered snapshots of schemas, tables, views and files.
//
// The model is DuckLake's. Each thing is visible from the snapshot that made it up to, but not
// including, the one that ended it, so one state of the key-value map answers for every snapshot that
// is kept. A [Catalog] reads such a state, and loads only the keys that a question needs. A [Txn]
// changes it. docs/format.md lists the keys and their records.
//
// A program gets a Catalog, and the values that it returns, from package snapshots. It can test errors
// with errors.Is against [ErrNotFound], [ErrExpired], [ErrGone] and [ErrDamaged].
//
// The rest is plumbing, exported only for rlfs's own packages: [Open], [Begin] and [Txn], [Data], [Ask],
// [Dead] with [Catalog.EachDead], and whatever else takes a [State], a [Batch] or [Places].
package catalog

import "context"

// Catalog is one state of a root, on its main line or on a branch. It never changes, and is safe for concurrent use.
type Catalog struct {
	// Head must not be changed, except through a Txn.
	Head *HeadRecord

	state *State
	// kv is the state's keys, as the main line or the branch has them.
	kv keySpace
	// branch and main are nil on the main line.
	branch *BranchRecord
	main   *Catalog
}

// Open reads the head of a state.
func Open(ctx context.Context, kv *State) (*Catalog, error) {
	head, err := get[HeadRecord](ctx, mainKeys{kv}, headKey)
	if err != nil {
		return nil, err
	}
	if head == nil { // nothing has been committed yet
		head = &HeadRecord{Snapshot: -1, NextId: 1, NextFile: 1, SelfContained: true}
	}
	return mainLineOf(kv, head), nil
}

func mainLineOf(state *State, head *HeadRecord) *Catalog {
	return &Catalog{Head: head, state: state, kv: mainKeys{state}}
}

// View is the state that the catalog reads.
func (c *Catalog) View() *State { return c.state }

// newest is the last snapshot that has records, which during an import is past the head.
func (c *Catalog) newest() int64 {
	if c.Head.Import != nil {
		return max(c.Head.Snapshot, c.Head.Import.Snapshot)
	}
	return c.Head.Snapshot
}

// Importing reports whether an import has begun and not finished.
func (c *Catalog) Importing() bool { return c.newest() > c.Head.Snapshot }

// Receipt returns the answer on record for an idempotency key, or nil.
func (c *Catalog) Receipt(ctx context.Context, key string) (*ReceiptRecord, error) {
	return get[ReceiptRecord](ctx, c.kv, receiptPrefix+key)
}

// ReadFunc runs work on whatever state of a root is current. It may run it again on a newer one.
type ReadFunc func(ctx context.Context, work func(*Catalog) error) error

// Ask returns the answer to a question about the state that read gives.
func Ask[T any](ctx context.Context, read ReadFunc, question func(*Catalog) (T, error)) (T, error) {
	var answer T
	err := read(ctx, func(c *Catalog) (err error) {
		answer, err = question(c)
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return answer, nil
}
