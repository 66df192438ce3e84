package service

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// Import brings over the snapshots of a DuckLake that the root lacks.
func (s *Service) Import(ctx context.Context, caller Caller, r *api.ImportRequest) (*api.ImportResponse, error) {
	if !caller.Local {
		return nil, fault.Usage.Errorf("an import reads files on the writer's machine, so it is taken only on the Unix socket; run it there")
	}
	ctx, unbind := s.bound(ctx)
	defer unbind()
	if err := s.importing.Lock(ctx); err != nil {
		return nil, err
	}
	defer s.importing.Unlock()

	response, err := s.runImport(ctx, caller, r)
	if fault.Unknown.Is(err) { // there is nothing to be unsure of: the next run goes on from whatever landed
		err = fault.Failed.Errorf("%w; run the import again", err)
	}
	return response, s.shop.Scratch.Hide(err)
}

func (s *Service) runImport(ctx context.Context, caller Caller, r *api.ImportRequest) (*api.ImportResponse, error) {
	j, end := s.newJob(caller.Job)
	defer end()
	source, err := importer.Open(ctx, j.Job, r)
	if err != nil {
		return nil, err
	}
	defer source.Close(ctx)

	allow := func(ctx context.Context, prefix store.Location, remember bool) error {
		if remember {
			return s.allow(ctx, caller, prefix.URL())
		}
		return s.Places.Allow(ctx, prefix)
	}
	return importer.Run(ctx, importer.Writer{Job: j.Job, Read: s.Read, Commit: s.submit, Allow: allow}, source, r)
}
