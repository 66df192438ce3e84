package writer

import (
	"context"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// resolver turns head, a tag or an instant into the number of one of a root's snapshots.
type resolver struct {
	root    store.Location
	options Options
}

// resolve reads the root afresh, as any reader would, so that a name means the same to both.
func (r resolver) resolve(ctx context.Context, branch, text string) (int64, error) {
	const memory = 32 << 20
	options := snapshots.Options{Branch: branch, Memory: memory, Timeout: r.options.Timeout, Logger: r.options.Logger}
	roots, err := snapshots.Open(ctx, []string{"root=" + r.root.URL()}, options)
	if err != nil {
		return 0, err
	}
	defer roots.Close()

	point, err := roots.All()[0].Lake().Resolve(ctx, text)
	if err != nil {
		return 0, err
	}
	return point.Parts[0].Number, nil
}
