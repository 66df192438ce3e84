package snapshots

import (
	"context"
	"strings"
	"sync"

	"github.com/rlfs/rlfs/catalog"
)

// WarnOfUnreachableData logs, for each root, the prefixes that AllowData lacks for some of its files.
func (r *Roots) WarnOfUnreachableData(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()

	var group sync.WaitGroup
	for _, root := range r.All() {
		group.Go(func() { root.warnOfUnreachableData(ctx) })
	}
	group.Wait()
}

func (r *Root) warnOfUnreachableData(ctx context.Context) {
	prefixes, err := r.unreachable(ctx)
	if err != nil || len(prefixes) == 0 { // whoever reads the catalog next meets the error
		return
	}
	options := "‹allow_data› " + strings.Join(prefixes, " ‹allow_data› ")
	r.roots.Options.Logger.Warn("files outside the root cannot be read; to read them, pass "+options, "root", r.Name)
}

func (r *Root) unreachable(ctx context.Context) ([]string, error) {
	if r.Known() == nil {
		return nil, nil
	}
	// The head records whether any file outside the root was ever added. For a bucket that is trusted, which saves
	// the requests of a search. A local root is cheap to search, so it is searched anyway.
	if r.Known().Head.SelfContained && !r.Location().IsLocal() {
		return nil, nil
	}
	return catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) ([]string, error) { return c.Unreachable(ctx, r.places) })
}
