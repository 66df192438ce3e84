// Package verify checks a root from end to end: its log and SSTs, the invariants of its catalog, and its data objects.
// It only reads.
package verify

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// Options configure a check.
type Options struct {
	snapshots.Options
	// Data reads every byte, rather than only see that each object is there.
	Data bool
	// Progress, unless nil, is called after each data object, by one goroutine at a time.
	Progress func(step string, done, total int64)
}

type checker struct {
	Options
	root *snapshots.Root

	// mu guards report while data objects are checked.
	mu     sync.Mutex
	report Report
}

// Run checks a root. It fails only if it cannot finish.
func Run(ctx context.Context, root string, options Options) (*Report, error) {
	location, err := store.Parse(root) // which is never NAME=ROOT
	if err != nil {
		return nil, err
	}
	options.CacheDir = "" // a cached block would say nothing of the store's
	options.Branch = ""   // the main line's check covers them all
	c := &checker{Options: options, report: Report{Problems: []Problem{}}}

	// Damage that stops this step stops the next too, which reports it.
	err = c.checkStorage(ctx, location)
	if err != nil && !errors.Is(err, lsm.ErrDamaged) {
		return nil, lsm.Explain(err)
	}
	if err := c.checkLake(ctx, location); err != nil {
		return nil, err
	}
	return &c.report, nil
}

func (c *checker) add(problem Problem) {
	if problem.Affects == nil {
		problem.Affects = []Effect{} // in JSON, a list rather than null
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Problems = append(c.report.Problems, problem)
}

// checkStorage reads every manifest, log entry and SST.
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

	c.report.CatalogObjects, err = lsm.Check(ctx, places.Root, lsm.NewCaches(cache, 16<<20), func(key string, problem error) {
		c.add(Problem{Object: key, Message: problem.Error(), remedy: restoreObject})
	})
	return err
}

// checkLake opens the root as a reader would, and checks its records and its data.
func (c *checker) checkLake(ctx context.Context, location store.Location) error {
	roots, err := snapshots.Open(ctx, []string{location.URL()}, c.Options.Options)
	if errors.Is(err, lsm.ErrDamaged) {
		withoutAdvice := errors.Unwrap(err) // which is to run verify
		c.add(Problem{Message: fmt.Sprint("no table or snapshot can be read: ", withoutAdvice), remedy: restoreRoot})
		return nil
	}
	if err != nil {
		return err
	}
	defer roots.Close()
	c.root = roots.All()[0]

	before := c.report
	err = c.root.Read(ctx, func(state *catalog.Catalog) error {
		c.report = before // Read may start over
		if err := c.checkRecords(ctx, state); err != nil {
			return err
		}
		return c.checkObjects(ctx, state)
	})
	if errors.Is(err, lsm.ErrDamaged) {
		c.add(Problem{Message: fmt.Sprint("the data cannot all be checked: ", err), remedy: restoreRoot})
		return nil
	}
	return err
}

func (c *checker) checkRecords(ctx context.Context, state *catalog.Catalog) error {
	return state.Check(ctx, func(table *catalog.Table, err error) {
		problem := Problem{Message: err.Error(), remedy: restoreRoot}
		if table != nil {
			problem.Affects = []Effect{{Table: table.FullName().String(), From: state.Head.Oldest, To: state.Head.Snapshot}}
		}
		c.add(problem)
	})
}
