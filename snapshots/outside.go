package snapshots

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/catalog"
)

// WarnOfUnreachableData logs, for each root, the prefixes that AllowData lacks for some of its files.
func (r *Roots) WarnOfUnreachableData(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.Options.Timeout)
	defer cancel()
	_ = each(r.All(), func(_ int, root *Root) error { // whoever reads the catalog next meets the error
		prefixes, err := root.unreachable(ctx)
		if len(prefixes) > 0 {
			r.Options.Logger.Warn("files outside the root cannot be read; to read them, pass ‹allow_data› "+strings.Join(prefixes, " ‹allow_data› "), "root", root.Name)
		}
		return err
	})
}

func (r *Root) unreachable(ctx context.Context) (prefixes []string, err error) {
	if r.Known() == nil {
		return nil, nil
	}
	// The head's word spares a bucket a round trip. A local root costs none, so it is looked at anyway.
	if r.Known().Head.SelfContained && !r.Location().IsLocal() {
		return nil, nil
	}
	err = r.Read(ctx, func(c *catalog.Catalog) (err error) {
		prefixes, err = c.Unreachable(ctx, r.places)
		return err
	})
	return prefixes, err
}
