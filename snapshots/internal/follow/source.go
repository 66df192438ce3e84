package follow

import (
	"context"
	"errors"
	"os"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Source is the lake that is followed, if that is another system's, and has been reached. Its owner closes it.
func (f *Follower) Source() foreign.Lake {
	source := f.source.Load()
	if source == nil {
		return nil
	}
	return *source
}

// Head is the newest that has been seen, of a root or a source. It is nil if neither has been reached.
func (f *Follower) Head() *catalog.HeadRecord {
	if state := f.Known(); state != nil {
		return state.Head
	}
	if source := f.Source(); source != nil {
		return source.Head()
	}
	return nil
}

// lookTimeouts is how many timeouts a look at a source may last. It can take many requests, and each has its own.
const lookTimeouts = 20

func (f *Follower) syncSource(source foreign.Lake) error {
	ctx, cancel := context.WithTimeout(f.life, lookTimeouts*f.options.Timeout)
	defer cancel()
	return source.Sync(ctx)
}

// trySource opens the place as a source, if an error shows that it holds no root. Otherwise it returns that error.
func (f *Follower) trySource(noRoot error) error {
	location := f.options.Store.Location
	mayBeSource := errors.Is(noRoot, lsm.ErrNoLake) || location.IsNamed() || isFile(location)
	if f.options.OpenSource == nil || !mayBeSource {
		return noRoot
	}

	ctx, cancel := context.WithTimeout(f.life, lookTimeouts*f.options.Timeout)
	defer cancel()
	source, err := f.options.OpenSource(ctx, noRoot)
	if err != nil {
		return err
	}
	f.source.Store(&source)
	return nil
}

func isFile(location store.Location) bool {
	if !location.IsLocal() {
		return false
	}
	info, err := os.Stat(location.String())
	return err == nil && !info.IsDir()
}
