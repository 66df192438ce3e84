package service

import (
	"context"
	"encoding/hex"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/gc"
)

// Collect deletes what no kept snapshot needs.
func (s *Service) Collect(ctx context.Context, r *api.CollectRequest) (report *api.CollectResponse, err error) {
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
		err = s.Read(ctx, func(current *catalog.Catalog) error {
			report, err = gc.Estimate(ctx, s.Places.Root, current, s.Now(), grace)
			return err
		})
		return report, err
	}
	release, err := take(ctx, s.collecting)
	if err != nil {
		return nil, err
	}
	defer release()
	report, err = gc.Run(ctx, s.Places.Root, gc.Writer{Log: s.log, Commit: s.submit, Floor: s.objectFloor()}, s.Now(), grace)
	if fault.Unknown.Is(err) { // there is nothing to be unsure of: gc can simply be run again
		err = fault.Failed.Errorf("%w", err)
	}
	return report, err
}

// Status describes the writer. It makes no request to the store.
func (s *Service) Status() (*api.StatusResponse, error) {
	counts := &s.Places.Root.Counts
	status := &api.StatusResponse{
		Root: s.Places.Root.Location.String(), LakeId: hex.EncodeToString(s.Lake()), Epoch: s.log.Epoch(), Pid: s.Self.Pid, Started: timestamppb.New(s.started),
		Requests: &api.StoreRequests{
			Gets: counts.Gets.Load(), Lists: counts.Lists.Load(), Puts: counts.Puts.Load(), Deletes: counts.Deletes.Load(),
			BytesRead: counts.BytesRead.Load(), BytesWritten: counts.BytesWritten.Load(),
		},
	}
	s.mu.Lock()
	for j := range s.jobs {
		if progress := j.Progress(); j.id != "" {
			status.Jobs = append(status.Jobs, &api.Job{Id: j.id, Step: progress.Step, Done: progress.Done, Total: progress.Total})
		}
	}
	s.mu.Unlock()
	head := s.head.Load()
	status.Snapshot, status.Oldest = head.Snapshot, head.Oldest
	return status, context.Cause(s.life)
}

// CacheCounts are those of the writer's block cache.
func (s *Service) CacheCounts() blockcache.Counts { return s.cache.Counts() }

// Stalled returns how long the put that is in flight has taken.
func (s *Service) Stalled() time.Duration {
	if since := s.puttingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Confirm fails if the store cannot be reached, or another writer has taken over.
func (s *Service) Confirm(ctx context.Context) error { return s.log.Confirm(ctx) }
