package tree

import (
	"context"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/snapshots"
)

// duckLakeFile is a catalog.
type duckLakeFile struct {
	*spooled
	modified time.Time
	// standIns are the tables in whose place it has a view that fails.
	standIns []names.Table
}

// duckLakeFiles keeps the catalogs that were last used.
type duckLakeFiles struct {
	made *memo.Cache[duckLakeProvider, *duckLakeFile]
	// budget is in bytes of disk.
	budget   int64
	failures *memo.Cache[duckLakeProvider, duckLakeFailure]
	timeout  time.Duration
	// turn is held while DuckDB writes a catalog, so that only one takes memory at a time.
	turn ctxlock.Mutex
}

type duckLakeFailure struct {
	err   error
	ended time.Time
}

func newDuckLakeFiles(options snapshots.Options) *duckLakeFiles {
	budget := 2 * options.Memory
	return &duckLakeFiles{
		made:     memo.New[duckLakeProvider, *duckLakeFile](budget),
		budget:   budget,
		failures: memo.New[duckLakeProvider, duckLakeFailure](1 << 16),
		timeout:  options.Timeout,
		turn:     ctxlock.New(),
	}
}

func (c *duckLakeFiles) load(ctx context.Context, provider duckLakeProvider) (*duckLakeFile, error) {
	return c.made.Load(ctx, provider, func() (*duckLakeFile, int64, error) {
		file, err := c.make(ctx, provider)
		if err != nil {
			return nil, 0, fmt.Errorf("%s of snapshot %s cannot be made: %w", duckLakeName, provider.label, err)
		}
		return file, file.cost(c.budget), nil
	})
}

// make repeats a slow failure for a moment. One ATTACH looks the name up several times, and would wait for each.
func (c *duckLakeFiles) make(ctx context.Context, provider duckLakeProvider) (*duckLakeFile, error) {
	const failureLasts = time.Second
	if last, hasFailed := c.failures.Get(provider); hasFailed && time.Since(last.ended) < failureLasts {
		return nil, last.err
	}

	began := time.Now()
	file, err := provider.make(ctx)
	wasSlow := time.Since(began) > c.timeout/2
	if err != nil && wasSlow && ctx.Err() == nil {
		c.failures.Put(provider, duckLakeFailure{err: err, ended: time.Now()}, 0)
	}
	return file, err
}
