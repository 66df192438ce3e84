package service

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/gc"
)

// Collect deletes what no kept snapshot needs.
func (s *Service) Collect(ctx context.Context, r *api.CollectRequest) (*api.CollectResponse, error) {
	ctx, unbind := s.bound(ctx)
	defer unbind()

	grace := gc.DefaultGrace
	if r.Grace != nil {
		grace = r.Grace.AsDuration()
	}
	if grace < 0 {
		return nil, fault.Usage.Errorf("‹grace› cannot be negative")
	}
	if r.DryRun {
		return catalog.Ask(ctx, s.Read, func(current *catalog.Catalog) (*api.CollectResponse, error) {
			return gc.Estimate(ctx, s.Places.Root, current, s.Now(), grace)
		})
	}

	if err := s.collecting.Lock(ctx); err != nil {
		return nil, err
	}
	defer s.collecting.Unlock()

	writer := gc.Writer{Log: s.log, Commit: s.submit, Floor: s.objectFloor()}
	report, err := gc.Run(ctx, s.Places.Root, writer, s.Now(), grace)
	if fault.Unknown.Is(err) { // there is nothing to be unsure of: gc can simply be run again
		return report, fault.Failed.Errorf("%w", err)
	}
	return report, err
}
