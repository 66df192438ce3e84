package service

import (
	"context"
	"io"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/writer/internal/capture"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Capture commits the rows of a feed in batches, as capture.Streams.Run describes.
func (s *Service) Capture(ctx, draining context.Context, options *api.CaptureOptions, feed io.Reader, respond func(*api.CaptureResponse) error) error {
	ctx, unbind := s.bound(ctx)
	defer unbind()
	return s.streams.Run(ctx, draining, options, feed, respond)
}

func (s *Service) newStreams() *capture.Streams {
	return capture.New(capture.Writer{
		Life:   s.life,
		Logger: s.Logger,
		Read:   s.Read,
		Submit: s.submit,
		NewJob: func() (*stage.Job, func()) {
			j, end := s.newJob("")
			return j.Job, end
		},
		Commit:        s.commitCaptured,
		FirstFreeFile: s.firstFreeFile,
		Committed:     s.Committed,
	})
}

// commitCaptured needs no receipt, since a producer's position is what makes a batch safe to repeat.
func (s *Service) commitCaptured(ctx context.Context, r capture.Request) (*plan.Result, error) {
	var result *plan.Result
	commit := func(ctx context.Context, p *plan.Plan) error {
		return s.submit(ctx, onBranch(r.Branch, func(ctx context.Context, txn *catalog.Txn) (err error) {
			if r.Check != nil {
				if err := r.Check(); err != nil {
					return err
				}
			}
			result, err = p.Apply(ctx, txn, s.Now().UnixMicro())
			return err
		}))
	}

	err := s.run(ctx, request{job: r.Job, branch: r.Branch, options: r.Options, draft: r.Draft, commit: commit})
	if err != nil {
		return nil, err
	}
	return result, nil
}
