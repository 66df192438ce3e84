package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	partSize      = 16 << 20
	partsAtOnce   = 4
	maxParts      = 9000 // S3 allows 10,000
	uploadTries   = 3
	abortPatience = 3 * time.Second
)

// errUploadLost means that the store no longer has an upload's parts. A store may also say so
// when it has joined them, and the reply to that was lost.
var errUploadLost = errors.New("the store has forgotten the upload")

// putInParts writes a large object. Each request has its own retries, so the upload as a whole
// begins again only if the store has lost it.
func (b *bucket) putInParts(ctx context.Context, key string, body *io.SectionReader, retrier retrier) error {
	var err error
	for range uploadTries {
		err = b.cloud.putInParts(ctx, b.prefix+key, io.NewSectionReader(body, 0, body.Size()), sender{b, retrier})
		if !errors.Is(err, errUploadLost) {
			return b.classifyForBucket(err)
		}
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// sender makes the requests of one upload.
type sender struct {
	bucket  *bucket
	retrier retrier
}

func (s sender) send(ctx context.Context, request func(context.Context) error) error {
	return s.retrier.retry(ctx, func(ctx context.Context) error { return s.bucket.classifyForBucket(request(ctx)) })
}

// join sends the request that joins the parts, over which a store may take a long time in silence.
func (s sender) join(ctx context.Context, request func(context.Context) error) error {
	s.retrier.stall = max(s.retrier.stall, s.retrier.patience)
	return s.send(ctx, request)
}

// abort sends the request that drops the parts, even though ctx has ended.
func (s sender) abort(ctx context.Context, request func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortPatience)
	defer cancel()
	_ = s.send(ctx, request) // the upload's own error says more
}

// sendParts sends a few parts at a time, and returns when none is in flight.
func (s sender) sendParts(ctx context.Context, parts []*io.SectionReader, request func(context.Context, int, *io.SectionReader) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i, part := range parts {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return s.send(ctx, func(ctx context.Context) error {
				return request(ctx, i, io.NewSectionReader(part, 0, part.Size()))
			})
		})
	}
	return group.Wait()
}

func splitParts(body *io.SectionReader) []*io.SectionReader {
	size := max(partSize, body.Size()/maxParts)

	var parts []*io.SectionReader
	for offset := int64(0); offset < body.Size(); offset += size {
		parts = append(parts, io.NewSectionReader(body, offset, min(size, body.Size()-offset)))
	}
	return parts
}
