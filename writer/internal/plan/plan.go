// Package plan turns a request into a commit, in two phases.
//
// Making a Plan does the heavy work, outside the commit loop, against one state of the catalog. The
// plan is a private draft: each mutation sees those before it. Applying it, inside the loop, checks
// that what it read still stands and writes the records. If that fails with ErrRedo, the plan is made
// again on the newer state, and its Memory spares it the work on every file that has not changed.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// ErrRedo means that another commit has changed what a plan read.
var ErrRedo = errors.New("other commits kept changing the table")

// Options apply to a whole request.
type Options struct {
	Message, Author string
	IfSnapshot      *int64
	Reopen          bool
	// InOneObject puts all new bytes in one object, however many there are.
	InOneObject bool
	// Reserve, if set, is told that the plan is about to compact a table's files with numbers below one.
	Reserve func(table, below uint64)
}

// Plan is the draft of one commit.
type Plan struct {
	Options
	job     *stage.Job
	memory  *Memory
	catalog *catalog.Catalog
	head    int64
	// step counts the mutations, to tell their work apart in the memory.
	step int

	names  map[names.Table]*binding // by folded name
	order  []*binding
	tables []*table
	// read holds the old snapshots whose files the plan brings back, which must still be kept.
	read []int64
	// afterwards run in the commit loop, once the snapshot, if there is one, is made.
	afterwards []func(context.Context, *catalog.Txn, *Result) error
}

// binding is what a name stood for when the plan began, and what it stands for in the draft.
type binding struct {
	name  names.Table
	was   *catalog.Name
	table *table
	view  *records.View
	// viewOperations is what the plan did to a view of this name.
	viewOperations []string
}

func (b *binding) isFree() bool { return b.table == nil && b.view == nil }

// New starts a plan.
func New(job *stage.Job, memory *Memory, base *catalog.Catalog, options Options) (*Plan, error) {
	if err := CheckWritable(base); err != nil {
		return nil, err
	}
	if n := options.IfSnapshot; n != nil && (*n < 0 || *n > base.Head.Snapshot) {
		return nil, fault.Conflict.Errorf("‹if_snapshot› is %d, but the newest snapshot is %d", *n, base.Head.Snapshot)
	}
	return &Plan{Options: options, job: job, memory: memory, catalog: base, head: base.Head.Snapshot, names: map[names.Table]*binding{}}, nil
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

// bind returns the draft's binding of a name.
func (p *Plan) bind(ctx context.Context, name names.Table) (*binding, error) {
	if b := p.names[name.Fold()]; b != nil {
		return b, nil
	}
	was, err := p.catalog.Lookup(ctx, p.head, name)
	if err != nil {
		return nil, err
	}
	b := &binding{name: name, was: was}
	if holder, err := p.catalog.Schema(ctx, p.head, name.Schema); err != nil {
		return nil, err
	} else if holder != nil {
		b.name.Schema = holder.GetName()
	} else if at := slices.IndexFunc(p.order, func(o *binding) bool { return o.name.Fold().Schema == name.Fold().Schema }); at >= 0 {
		b.name.Schema = p.order[at].name.Schema
	}
	if was != nil {
		if b.name.Name, b.view = was.GetName(), was.View; was.View == nil {
			if b.table, err = p.load(ctx, was.TableId); err != nil {
				return nil, err
			}
		}
	}
	p.names[name.Fold()], p.order = b, append(p.order, b)
	return b, nil
}

func (p *Plan) bindText(ctx context.Context, text string) (*binding, error) {
	name, err := names.ParseTable(text)
	if err != nil {
		return nil, err
	}
	return p.bind(ctx, name)
}

// table returns the table that a user names, to be changed.
func (p *Plan) table(ctx context.Context, text string) (*table, error) {
	b, err := p.bindText(ctx, text)
	switch {
	case err != nil:
		return nil, err
	case b.view != nil:
		return nil, fault.Invalid.Errorf("%s is a view, not a table", b.name)
	case b.table == nil:
		return nil, noTable(b.name)
	}
	return b.table, p.checkUnchanged(b.table.base)
}

func noTable(name names.Table) error {
	return fault.NotFound.Errorf("there is no table %s; rlfs status lists those that there are", name)
}

func (p *Plan) checkUnchanged(state *catalog.Table) error {
	if p.IfSnapshot != nil && state != nil && state.Changed > *p.IfSnapshot {
		return fault.Conflict.Errorf("table %s was changed by snapshot %d, after snapshot %d; look at it again, and retry", state.FullName(), state.Changed, *p.IfSnapshot)
	}
	return nil
}

// claim returns a name's binding if a new table, or a new view, may have it.
func (p *Plan) claim(ctx context.Context, name names.Table, forView bool) (*binding, error) {
	what, suffix, twin := "table", "", name
	if forView {
		what, suffix, twin.Name = "view", names.ViewSuffix, name.Name+names.ViewSuffix
	} else {
		twin.Name = strings.TrimSuffix(name.Name, names.ViewSuffix)
	}
	if err := cmp.Or(names.Check("schema", name.Schema, ""), names.Check(what, name.Name, suffix)); err != nil {
		return nil, err
	}
	if twin != name && twin.Name != "" {
		if other, err := p.bind(ctx, twin); err != nil {
			return nil, err
		} else if forView && other.table != nil || !forView && other.view != nil {
			return nil, fault.Conflict.Errorf("%s would have the same path as %s; choose another name", name, other.name)
		}
	}
	b, err := p.bind(ctx, name)
	if err != nil {
		return nil, err
	}
	if !b.isFree() {
		return nil, fault.Conflict.Errorf("%s exists already; drop it first, or choose another name", b.name)
	}
	b.name.Name = name.Name
	return b, nil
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
	var files []*stage.File
	for _, t := range p.tables {
		if err := p.checkSeal(ctx, t); err != nil {
			return err
		}
		// Tables, and deleted rows, get packs of their own, so that gc can delete them on their own.
		for _, deleted := range []bool{false, true} {
			files = files[:0]
			for _, m := range t.added {
				if deleted == (m.origin == records.Origin_ORIGIN_DELETED) {
					files = append(files, m.file)
				}
			}
			store := p.job.Store
			if p.InOneObject {
				store = p.job.StoreTogether
			}
			if err := store(ctx, files); err != nil {
				return err
			}
		}
	}
	return nil
}

// Memory keeps the results of work on files from one attempt at a request to the next.
type Memory struct{ results sync.Map }

// workKey says what work a result is of: a mutation's, on a file, for a table with a definition.
type workKey struct {
	step       int
	kind       string
	file       any
	definition string
}

func remember[T any](m *Memory, key workKey, work func() (T, error)) (T, error) {
	if result, ok := m.results.Load(key); ok {
		return result.(T), nil
	}
	result, err := work()
	if err == nil {
		m.results.Store(key, result)
	}
	return result, err
}
