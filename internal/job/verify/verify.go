// Package verify checks a root from end to end. It only reads.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// Report is what a check found.
type Report struct {
	CatalogObjects int       `json:"catalog_objects"`
	DataObjects    int64     `json:"data_objects"`
	DataBytes      int64     `json:"data_bytes"`
	Problems       []Problem `json:"problems"`
}

// Problem is one damaged object, or one invariant that does not hold.
type Problem struct {
	Object  string   `json:"object"`
	Message string   `json:"message"`
	Affects []Effect `json:"affects"`

	remedy string
}

// What can be done about a problem.
const (
	restoreObject = "copy each damaged object back from a backup"
	restoreRoot   = "where no object is named, restore the whole root from a backup"
	allowData     = "pass the ‹allow_data› that is shown, so that the files outside the root can be checked"
	// An adopted file is known by its version, which a plain copy would not bring back.
	restoreAdopted = "put each adopted file back as it was, with its modification time or ETag, or load its table afresh with rlfs append ‹replace›"
)

// Remedies says what can be done about the problems, once for each kind.
func (r *Report) Remedies() []string {
	var remedies []string
	for _, problem := range r.Problems {
		if !slices.Contains(remedies, problem.remedy) {
			remedies = append(remedies, problem.remedy)
		}
	}
	return remedies
}

func remedyFor(object string, problem error) string {
	switch {
	case object == "":
		return restoreRoot
	case errors.Is(problem, store.ErrNotAllowed):
		return allowData
	case errors.As(problem, &inAdopted{}):
		return restoreAdopted
	default:
		return restoreObject
	}
}

// inAdopted marks a problem with an object that rlfs did not write.
type inAdopted struct{ error }

func (e inAdopted) Unwrap() error { return e.error }

// Effect is the kept snapshots, from one to another, at which a table needs a damaged object.
type Effect struct {
	Table string `json:"table"`
	From  int64  `json:"from"`
	To    int64  `json:"to"`
}

// Options configure a check.
type Options struct {
	snapshots.Options
	// Data reads every byte, rather than only see that each object is there.
	Data     bool
	Progress func(step string, done, total int64)
}

type checker struct {
	Options
	root *snapshots.Root

	mu     sync.Mutex
	report Report
}

// Run checks a root. It fails only if it cannot finish.
func Run(ctx context.Context, root string, options Options) (*Report, error) {
	c := &checker{Options: options, report: Report{Problems: []Problem{}}}
	c.CacheDir = ""                    // a cached block would say nothing of the store's
	location, err := store.Parse(root) // which is never NAME=ROOT
	if err != nil {
		return nil, err
	}
	err = c.checkStorage(ctx, location)
	if err != nil && !errors.Is(err, lsm.ErrDamaged) {
		return nil, lsm.Explain(err)
	}
	roots, err := snapshots.Open(ctx, []string{location.URL()}, c.Options.Options)
	if errors.Is(err, lsm.ErrDamaged) {
		c.add("", fmt.Errorf("no table or snapshot can be read: %w", errors.Unwrap(err)), nil)
		return &c.report, nil
	} else if err != nil {
		return nil, err
	}
	defer roots.Close()
	c.root = roots.All()[0]
	found := len(c.report.Problems)
	err = c.root.Read(ctx, func(state *catalog.Catalog) error {
		c.report.Problems, c.report.DataObjects, c.report.DataBytes = c.report.Problems[:found], 0, 0
		return cmp.Or(c.checkRecords(ctx, state), c.checkObjects(ctx, state))
	})
	if errors.Is(err, lsm.ErrDamaged) {
		c.add("", fmt.Errorf("the data cannot all be checked: %w", err), nil)
		err = nil
	}
	return &c.report, err
}

func (c *checker) add(object string, problem error, affects []Effect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Problems = append(c.report.Problems, Problem{object, problem.Error(), append([]Effect{}, affects...), remedyFor(object, problem)})
}

func (c *checker) checkStorage(ctx context.Context, location store.Location) error {
	places, err := store.OpenPlaces(ctx, location, c.Timeout, nil)
	if err != nil {
		return err
	}
	defer places.Close()
	cache, err := blockcache.New(blockcache.Options{Memory: 64 << 20})
	if err != nil {
		return err
	}
	defer cache.Close()
	c.report.CatalogObjects, err = lsm.Check(ctx, places.Root, lsm.NewCaches(cache, 16<<20), func(key string, problem error) { c.add(key, problem, nil) })
	return err
}

func (c *checker) checkRecords(ctx context.Context, state *catalog.Catalog) error {
	return state.Check(ctx, func(table *catalog.Table, problem error) {
		var affects []Effect
		if table != nil {
			affects = []Effect{{table.FullName().String(), state.Head.Oldest, state.Head.Snapshot}}
		}
		c.add("", problem, affects)
	})
}

func (c *checker) checkObjects(ctx context.Context, state *catalog.Catalog) error {
	var total int64
	for object, err := range state.Objects(ctx, "") {
		if total += object.GetSize(); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(32); c.Data {
		group.SetLimit(4) // each reads several ranges at once
	}
	for object, err := range state.Objects(ctx, "") {
		if err != nil || ctx.Err() != nil {
			return cmp.Or(group.Wait(), err, ctx.Err())
		}
		if object.Condemned {
			continue
		}
		group.Go(func() error {
			err := c.checkObject(ctx, object)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.report.DataObjects, c.report.DataBytes = c.report.DataObjects+1, c.report.DataBytes+object.Size
			c.Progress("verifying", c.report.DataBytes, total)
			return err
		})
	}
	return group.Wait()
}

func (c *checker) checkObject(ctx context.Context, record catalog.NamedObject) error {
	object, problem := c.root.Data().Object(record.Name, record.Size, record.Version)
	if problem == nil && c.Data {
		problem = object.Check(ctx)
	} else if problem == nil {
		problem = object.CheckPresent(ctx)
	}
	if !slices.ContainsFunc([]error{store.ErrNotFound, store.ErrNoRoot, store.ErrSize, store.ErrNotAllowed, blockcache.ErrDamaged, catalog.ErrGone}, func(kind error) bool { return errors.Is(problem, kind) }) {
		return problem
	}
	if record.Version != "" {
		problem = inAdopted{problem}
	}
	// A gc that is running may have taken it, so the newest state decides.
	if err := c.root.Sync(ctx, 0); err != nil {
		return err
	}
	return c.root.Read(ctx, func(state *catalog.Catalog) error {
		affects, used, err := effects(ctx, state, record.Name)
		if err == nil && used && (len(affects) > 0 || !errors.Is(problem, store.ErrNotFound) || record.Version == "") {
			c.add(record.Name, problem, affects)
		}
		return err
	})
}

// effects returns, for each table that uses an object, the kept snapshots that need it.
func effects(ctx context.Context, state *catalog.Catalog, object string) (affects []Effect, used bool, err error) {
	uses, err := state.Uses(ctx, object, math.MaxInt)
	if err != nil {
		return nil, false, err
	}
	kept, err := state.Kept(ctx, state.Head.Snapshot)
	if err != nil {
		return nil, false, err
	}
	for _, use := range uses {
		file, err := state.File(ctx, use.Table, use.File)
		if err != nil {
			return nil, false, err
		}
		first, _ := slices.BinarySearch(kept, file.Begin)
		end, _ := slices.BinarySearch(kept, max(cmp.Or(file.End, math.MaxInt64), file.Begin+1)) // deleted rows are in their snapshot's @changes
		if first == end {
			continue
		}
		table, err := state.Table(ctx, use.Table, kept[end-1])
		if err != nil || table == nil {
			return nil, false, err
		}
		effect := Effect{table.FullName().String(), kept[first], kept[end-1]}
		if n := len(affects) - 1; n >= 0 && affects[n].Table == effect.Table && effect.From <= affects[n].To+1 {
			affects[n].To = max(affects[n].To, effect.To)
		} else {
			affects = append(affects, effect)
		}
	}
	return affects, len(uses) > 0, nil
}
