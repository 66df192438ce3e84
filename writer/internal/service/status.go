package service

import (
	"context"
	"encoding/hex"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/blockcache"
)

// Status describes the writer. It makes no request to the store. If the writer has stopped, it returns
// the reason together with the figures.
func (s *Service) Status() (*api.StatusResponse, error) {
	head := s.head.Load()
	counts := &s.Places.Root.Counts
	status := &api.StatusResponse{
		Root:     s.Places.Root.Location.String(),
		LakeId:   hex.EncodeToString(s.Lake()),
		Epoch:    s.log.Epoch(),
		Pid:      s.Self.Pid,
		Started:  timestamppb.New(s.started),
		Snapshot: head.Snapshot,
		Oldest:   head.Oldest,
		Jobs:     s.namedJobs(),
		Requests: &api.StoreRequests{
			Gets:         counts.Gets.Load(),
			Lists:        counts.Lists.Load(),
			Puts:         counts.Puts.Load(),
			Deletes:      counts.Deletes.Load(),
			BytesRead:    counts.BytesRead.Load(),
			BytesWritten: counts.BytesWritten.Load(),
		},
	}
	return status, context.Cause(s.life)
}

// namedJobs returns the progress of the jobs that a client has given an id.
func (s *Service) namedJobs() (named []*api.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for j := range s.jobs {
		if j.id == "" {
			continue
		}
		progress := j.Progress()
		named = append(named, &api.Job{Id: j.id, Step: progress.Step, Done: progress.Done, Total: progress.Total})
	}
	return named
}

// CacheCounts are those of the writer's block cache.
func (s *Service) CacheCounts() blockcache.Counts { return s.cache.Counts() }

// Stalled returns how long the put that is in flight has taken, or zero if there is none.
func (s *Service) Stalled() time.Duration {
	since := s.puttingSince.Load()
	if since == nil {
		return 0
	}
	return time.Since(*since)
}

// Confirm fails if the store cannot be reached, or another writer has taken over.
func (s *Service) Confirm(ctx context.Context) error { return s.log.Confirm(ctx) }
