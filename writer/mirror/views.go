package mirror

import (
	"context"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// viewCache has the views of the version last asked for. What each reads is known only once the engine has bound it.
type viewCache struct {
	mu    sync.Mutex
	stamp string
	views []catalog.Member
}

func (c *viewCache) at(ctx context.Context, now *sight, snapshot int64) ([]catalog.Member, error) {
	hasAny := slices.ContainsFunc(now.summary.Views, func(v lakes.View) bool { return v.Has(snapshot) })
	if !hasAny {
		return nil, nil
	}
	version, err := now.version(ctx, snapshot)
	if err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stamp == version.Stamp {
		return c.views, nil
	}
	source, err := now.state.Open(ctx, lakes.Versions{version})
	if err != nil {
		return nil, err
	}
	defer source.Close(ctx)

	views, err := importer.Views(ctx, now.shop.tools.Engine, source, snapshot, now.shop.board.notice)
	if err != nil {
		return nil, err
	}
	c.stamp = version.Stamp
	c.views = views
	return views, nil
}
