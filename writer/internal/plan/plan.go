// Package plan turns a request into a commit, in two phases.
//
// Making a Plan does the heavy work, outside the commit loop, against one state of the catalog. The
// plan is a private draft: each mutation sees those before it. Applying it, inside the loop, checks
// that what it read still stands and writes the records. If that fails with ErrRedo, the plan is made
// again on the newer state, and its Memory spares it the work on every file that has not changed.
package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// ErrRedo means that another commit has changed what a plan read.
var ErrRedo = errors.New("other commits kept changing the table")

// Options apply to a whole request.
type Options struct {
	Message, Author string
	// IfSnapshot, if set, refuses the request if a later snapshot has changed a table or a view that it changes.
	IfSnapshot *int64
	// Reopen allows changes to sealed partitions.
	Reopen bool
	// Checks are queries over the lake as it would be. If one returns a row, the plan fails.
	Checks []string
	// InOneObject puts all new bytes in one object, however many there are.
	InOneObject bool
	// Reserve, if set, is told that the plan is about to compact those of a table's files whose numbers are below a limit.
	Reserve func(table, below uint64)
}

// Plan is the draft of one commit.
type Plan struct {
	Options
	job     *stage.Job
	memory  *Memory
	catalog *catalog.Catalog
	head    int64
	// mutation is the position in the request of the one that is being drafted.
	mutation int
	// readsLake is set once that mutation's SQL has read a table.
	readsLake bool
	// published is the branch that the plan brings in, as the plan found it.
	published *catalog.BranchRecord

	// bindings has the names that the plan has looked up, in that order. names has the same by folded name.
	bindings []*binding
	names    map[names.Table]*binding
	tables   []*table
	// snapshotsRead are the old snapshots whose files the plan brings back, and pastsRead the tables that it takes them from.
	// They must still be kept when it is applied.
	snapshotsRead []int64
	pastsRead     []past
	// afterwards run in the commit loop, once the snapshot, if there is one, is made.
	afterwards []func(context.Context, *catalog.Txn, *Result) error
}

// New starts a plan, on the main line or on the branch that the catalog is of. It must be applied there.
func New(job *stage.Job, memory *Memory, base *catalog.Catalog, options Options) (*Plan, error) {
	if err := CheckWritable(base); err != nil {
		return nil, err
	}

	head := base.Head.Snapshot
	if n := options.IfSnapshot; n != nil {
		if *n < 0 || *n > head {
			return nil, fault.Conflict.Errorf("‹if_snapshot› is %d, but the newest snapshot is %d", *n, head)
		}
	}
	return &Plan{Options: options, job: job, memory: memory, catalog: base, head: head, names: map[names.Table]*binding{}}, nil
}

// CheckWritable refuses a root that is not ready for ordinary commits.
func CheckWritable(c *catalog.Catalog) error {
	if c.Importing() {
		return fault.Invalid.Errorf("an import into this root has not finished; run rlfs import again to finish it")
	}
	if c.Head.Snapshot < 0 {
		return fault.Invalid.Errorf("this root was never fully initialised; run rlfs init, or rlfs import, again")
	}
	return nil
}

// Tables returns, in order, the ids of the existing tables that the plan has looked at.
func (p *Plan) Tables() (ids []uint64) {
	for _, t := range p.tables {
		if t.base != nil {
			ids = append(ids, t.base.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// Finish checks the draft as a whole, and puts its new bytes in the store.
func (p *Plan) Finish(ctx context.Context) error {
	for _, t := range p.tables {
		if err := p.checkSeal(ctx, t); err != nil {
			return err
		}
	}
	if err := p.runChecks(ctx); err != nil {
		return err
	}

	for _, t := range p.tables {
		if p.mutation > 0 {
			if err := p.netFeed(ctx, t); err != nil {
				return err
			}
		}
		if err := p.storeAdded(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// storeAdded gives a table packs of its own, and its change feed others, so that gc can delete each on its own.
func (p *Plan) storeAdded(ctx context.Context, t *table) error {
	var live, feed []*stage.File
	for _, f := range t.added {
		if f.isOnlyInFeed() {
			feed = append(feed, f.file)
		} else {
			live = append(live, f.file)
		}
	}

	store := p.job.Store
	if p.InOneObject {
		store = p.job.StoreTogether
	}
	if err := store(ctx, live); err != nil {
		return err
	}
	if err := p.job.PackFooters(ctx, live); err != nil {
		return err
	}
	return store(ctx, feed)
}
