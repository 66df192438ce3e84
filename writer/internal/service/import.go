package service

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Import brings over the snapshots of another system's lake that the root lacks.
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
	if err := s.Places.AllowAll(ctx, r.AllowData); err != nil {
		return nil, err
	}
	if err := s.openOrigin(ctx, j.Job, r); err != nil {
		return nil, err
	}

	allow := func(ctx context.Context, prefix store.Location, remember bool) error {
		if remember {
			return s.allow(ctx, caller, prefix.URL())
		}
		return s.Places.Allow(ctx, prefix)
	}
	response, err := s.origin.Import(ctx, importer.Writer{Job: j.Job, Read: s.Read, Commit: s.submit, Allow: allow}, r)
	if err != nil || !r.RecordChanges { // only a caller that follows the source will be back soon
		s.closeOrigin(ctx)
	}
	return response, err
}

// openOrigin opens a request's source, unless the last import has left it open. The caller holds s.importing.
func (s *Service) openOrigin(ctx context.Context, job *stage.Job, r *api.ImportRequest) (err error) {
	if s.origin != nil && s.origin.IsOf(r) {
		return nil
	}
	s.closeOrigin(ctx)
	s.origin, err = importer.OpenOrigin(ctx, job, r, s.Memory)
	return err
}

// closeOrigin needs s.importing to be held.
func (s *Service) closeOrigin(ctx context.Context) {
	if s.origin != nil {
		s.origin.Close(context.WithoutCancel(ctx))
		s.origin = nil
	}
}

// endImports waits for an import that the service's end has cut short, and closes the source.
func (s *Service) endImports() {
	ctx := context.Background()
	_ = s.importing.Lock(ctx) // that context never ends
	defer s.importing.Unlock()
	s.closeOrigin(ctx)
}
