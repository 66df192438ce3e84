package lakes

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Access is what a lake is read with.
type Access struct {
	// Places has the prefixes that may be read. A lake adds its own folder, and reaches any other place that its
	// metadata names through Find, which refuses those that the user has not allowed.
	Places *store.Places
	// Engine can read the files of Scratch.
	Engine  *engine.Engine
	Scratch *scratch.Dir
	// Memory is the budget, in bytes, for what is known of one table.
	Memory int64
	Notice Notice
	// IsImport is set for an import, which has always taken a DuckLake of any number of files.
	IsImport bool
	// Progress, if set, is told how far a long step has come.
	Progress func(step string, done, total int64)
}

// Folder allows a lake's own folder, and returns a store whose keys start there.
func (a Access) Folder(ctx context.Context, folder store.Location) (*store.Store, error) {
	return a.Places.Open(ctx, folder)
}

// bytesPerFile is about the memory that one file of a table takes while the table is taken in.
const bytesPerFile = 2 << 10

// CheckFileCount refuses a table whose list of files would not fit in the budget.
func (a Access) CheckFileCount(files int) error {
	most := a.Memory / bytesPerFile
	if int64(files) > most {
		return fault.Invalid.Errorf("it has more than %d files, which is the most that fit in the budget of memory; raise ‹memory›", most)
	}
	return nil
}

// ParallelRequests is how many small reads go to a store at once.
const ParallelRequests = 64

// Each runs work for each of count items, many at once, and stops at the first error. It shows that as a step.
func (a Access) Each(ctx context.Context, step string, count int, work func(ctx context.Context, i int) error) error {
	done := newCounter(a.Progress, step, count)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(ParallelRequests)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error {
			defer done.add()
			return work(groupCtx, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx) // if it has ended, some items may never have been started
}

// counter reports the progress of one step.
type counter struct {
	report func(step string, done, total int64)
	step   string
	total  int64
	done   atomic.Int64
}

func newCounter(report func(string, int64, int64), step string, total int) *counter {
	return &counter{report: report, step: step, total: int64(total)}
}

func (c *counter) add() {
	if c.report != nil {
		c.report(c.step, c.done.Add(1), c.total)
	}
}
