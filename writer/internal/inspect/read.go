package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Options say how a root is read.
type Options struct {
	// Timeout is how long to keep trying the store; 30 seconds if zero.
	Timeout time.Duration
	Logger  *slog.Logger
	// Branch, if set, is the one that Describe shows.
	Branch string
}

const (
	defaultTimeout = 30 * time.Second
	// blockMemory is the budget for the SSTs' bytes, and catalogMemory the one for what is decoded from them.
	blockMemory   = 200 << 20
	catalogMemory = 42 << 20
)

// ask answers a question about a root's newest state. If gc takes an SST from under it, the question is
// asked again of a newer state.
func ask[T any](ctx context.Context, root string, options Options, question func(*store.Store, *catalog.Catalog) (*T, error)) (*T, error) {
	location, err := store.Parse(root)
	if err != nil {
		return nil, err
	}
	cache, err := blockcache.New(blockcache.Options{Memory: blockMemory, Logger: cmp.Or(options.Logger, slog.Default())})
	if err != nil {
		return nil, err
	}
	defer cache.Close()

	objects, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer objects.Close()
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	objects.Patience = timeout * 4 / 5 // the store gives up a little sooner, so that the error can say why

	reader, current, err := reach(ctx, objects, lsm.NewCaches(cache, catalogMemory), timeout)
	if err != nil {
		return nil, lsm.Explain(err)
	}
	for {
		answer, err := question(objects, current)
		if !errors.Is(err, lsm.ErrStale) {
			return answer, err
		}

		if _, err := reader.Reload(ctx, current.View(), err); err != nil {
			return nil, err
		}
		current, err = openCatalog(ctx, reader)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
	}
}

// reach reads a root's head, within a time.
func reach(ctx context.Context, objects *store.Store, caches *lsm.Caches, timeout time.Duration) (*lsm.Reader, *catalog.Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	reader, err := lsm.OpenReader(ctx, objects, caches)
	if err != nil {
		return nil, nil, err
	}
	current, err := openCatalog(ctx, reader)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", objects.Location, err)
	}
	return reader, current, nil
}

// openCatalog opens a reader's view, or a newer one if gc has taken an SST of that.
func openCatalog(ctx context.Context, reader *lsm.Reader) (*catalog.Catalog, error) {
	for {
		view := reader.View()
		current, err := catalog.Open(ctx, view)
		if errors.Is(err, lsm.ErrStale) {
			if _, err := reader.Reload(ctx, view, err); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}

		if current.Head.Snapshot < 0 {
			return nil, errors.New("its init or its first import has not finished; wait for that, or run it again")
		}
		return current, nil
	}
}
