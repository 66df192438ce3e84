package catalog

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// A branch is a catalog of its own, whose snapshots go on from one of the main line's: its base. It stores only the keys
// that it has changed (branch_keys.go), over the main line's as they were at the base (base_keys.go). So all the rest of
// this package works on it unchanged. It shares the main line's objects, ids of tables and numbers of files.

// secondFormat is that of a root with a branch, or with an expired table. A release that knew neither would collect what
// the one needs, and show the other as damaged.
const secondFormat = 2

// MainLine returns the same state on the main line.
func (c *Catalog) MainLine() *Catalog {
	if c.main != nil {
		return c.main
	}
	return c
}

// BranchRecord is nil on the main line.
func (c *Catalog) BranchRecord() *BranchRecord { return c.branch }

// Branch returns the same state on the branch of a name, given in any case, or with "" on the main line.
func (c *Catalog) Branch(name string) (*Catalog, error) {
	main := c.MainLine()
	if name == "" {
		return main, nil
	}

	for _, branch := range main.Head.Branches {
		if names.Fold(branch.Name) == names.Fold(name) {
			return main.onBranch(branch), nil
		}
	}
	return nil, fault.NotFound.Errorf("there is no branch %q; rlfs branch lists those that there are, and makes one", name)
}

// SameBranch returns this state on a branch that another state had, or with nil on the main line.
// A later branch of the same name is not the same.
func (c *Catalog) SameBranch(earlier *BranchRecord) (*Catalog, error) {
	main := c.MainLine()
	if earlier == nil {
		return main, nil
	}

	at := slices.IndexFunc(main.Head.Branches, func(b *BranchRecord) bool { return b.Id == earlier.Id })
	if at < 0 {
		return nil, fault.NotFound.Errorf("the branch %q has been published or discarded", earlier.Name)
	}
	return main.onBranch(main.Head.Branches[at]), nil
}

// On returns a ReadFunc whose states are on a branch, or with nil on the main line.
func (read ReadFunc) On(branch *BranchRecord) ReadFunc {
	return func(ctx context.Context, work func(*Catalog) error) error {
		return read(ctx, func(current *Catalog) error {
			line, err := current.SameBranch(branch)
			if err != nil {
				return err
			}
			return work(line)
		})
	}
}

func (c *Catalog) onBranch(branch *BranchRecord) *Catalog {
	keys := branchKeys{id: branch.Id, stored: c.kv, base: baseKeys{main: c, branch: branch}}
	return &Catalog{Head: headOf(branch, c.Head), state: c.state, kv: keys, branch: branch, main: c}
}

// headOf is the head as a branch has it. Whatever the main line has expired, the branch has its base.
func headOf(branch *BranchRecord, main *HeadRecord) *HeadRecord {
	head := &HeadRecord{
		Snapshot:          branch.Snapshot,
		Micros:            branch.Micros,
		Nonce:             branch.Nonce,
		Oldest:            min(main.Oldest, branch.Base),
		LatestTableExpiry: min(main.LatestTableExpiry, branch.Base),
		TableExpiries:     main.TableExpiries,
		NextId:            main.NextId,
		NextFile:          main.NextFile,
		RetentionChanges:  main.RetentionChanges,
		SelfContained:     main.SelfContained,
	}
	if main.Import == nil {
		return head
	}

	head.Import = &Import{Snapshot: min(main.Import.Snapshot, branch.Base)}
	if after := main.Import.ChangesAfter; after != nil {
		head.Import.ChangesAfter = new(min(*after, branch.Base))
	}
	return head
}

// OnBranch makes changes on a branch, or with nil on the main line. The Txn must be the main line's.
func (t *Txn) OnBranch(branch *BranchRecord, change func(*Txn) error) error {
	if branch == nil {
		return change(t)
	}
	current, err := t.SameBranch(branch)
	if err != nil {
		return err
	}

	inner := &Txn{Catalog: *current, batch: branchWriter{id: branch.Id, stored: t.stored}, stored: t.stored}
	if err := change(inner); err != nil {
		return err
	}
	if inner.err != nil {
		return inner.err
	}

	current.branch.Snapshot = inner.Head.Snapshot
	current.branch.Micros = inner.Head.Micros
	current.branch.Nonce = inner.Head.Nonce
	t.Head.NextId = inner.Head.NextId
	t.Head.NextFile = inner.Head.NextFile
	t.Head.RetentionChanges = inner.Head.RetentionChanges
	t.Head.SelfContained = inner.Head.SelfContained
	return nil
}

// AddBranch starts a branch at a snapshot, at the given time. It writes nothing but the head.
func (t *Txn) AddBranch(name string, base Snapshot, micros int64) {
	t.stored.Require(secondFormat)
	t.Head.LastBranch++
	t.Head.Branches = append(t.Head.Branches, &BranchRecord{
		Id:         t.Head.LastBranch,
		Name:       name,
		Base:       base.Number,
		BaseMicros: base.Micros,
		Snapshot:   base.Number,
		Micros:     base.Micros,
		Nonce:      base.Nonce,
		MadeMicros: micros,
		AfterGap:   base.Number < t.Head.Oldest,
	})
}

// EndBranch makes a branch unreadable, at the given time, and leaves its records to gc.
func (t *Txn) EndBranch(branch *BranchRecord, micros int64) {
	ended := proto.CloneOf(branch)
	ended.EndedMicros = micros
	t.insert(pastBranchPrefix+ascending(ended.Id), ended)

	t.Head.Branches = slices.DeleteFunc(t.Head.Branches, func(b *BranchRecord) bool { return b.Id == ended.Id })
	t.Head.RetentionChanges++
}

// OwnNames returns, folded, the names of tables and views that a branch has bound or freed at some time.
func (c *Catalog) OwnNames(ctx context.Context) (own []TableName, err error) {
	prefix := branchKey(c.branch.Id, namePrefix)
	it := c.main.under(ctx, prefix)
	for it.Next() {
		schema, rest, _ := strings.Cut(strings.Clone(it.Key()[len(prefix):]), "\x00")
		name, _, _ := strings.Cut(rest, "\x00")
		own = append(own, TableName{Schema: schema, Name: name})
	}
	return slices.Compact(own), it.Err()
}

// OwnProducers returns the names of the feeds that a branch has taken into a table.
func (c *Catalog) OwnProducers(ctx context.Context, table uint64) (own []string, err error) {
	prefix := branchKey(c.branch.Id, tableKey(table, producerPart))
	it := c.main.under(ctx, prefix)
	for it.Next() {
		own = append(own, strings.Clone(it.Key()[len(prefix):]))
	}
	return own, it.Err()
}
