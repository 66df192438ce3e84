package main

import (
	"context"

	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

// served is what a command that runs until it is stopped serves from.
type served struct {
	roots *snapshots.Roots
	pool  *replica.Pool
}

func (s served) sample(sample telemetry.Sample) {
	s.roots.Sample(sample)
	s.pool.Sample(sample)
}

// keepOpen opens the roots of some arguments, and follows the roots file for as long as serve runs.
func (r *readerFlags) keepOpen(ctx context.Context, arguments []string, replicas *replicaFlags, serve func(context.Context, served) error) error {
	roots, err := r.open(ctx, arguments)
	if err != nil {
		return err
	}
	defer roots.Close()
	roots.WarnOfUnreachableData(ctx)
	if err := r.prepareSources(ctx, roots); err != nil {
		return err
	}

	pool, err := replicas.open(roots)
	if err != nil {
		return err
	}
	defer pool.Close()

	ctx, stop := r.reloadOnHangup(ctx, roots)
	defer stop()
	return serve(ctx, served{roots: roots, pool: pool})
}
