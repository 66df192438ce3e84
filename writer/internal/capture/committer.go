package capture

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// committer commits a stream's batches, one at a time, and acknowledges each. One goroutine owns it.
type committer struct {
	writer  Writer
	options *api.CaptureOptions
	tableID uint64
	batches *batcher
	tidier  *tidier
	respond func(*api.CaptureResponse) error
	// position is the last line that has been acknowledged.
	position int64
}

// run commits batches until there are no more. The end of draining stops only the wait for the next
// batch, so one that has been begun is still acknowledged.
func (c *committer) run(ctx, draining context.Context, interval time.Duration) error {
	waiting, stopWaiting := context.WithCancelCause(ctx)
	defer stopWaiting(nil)
	unwatch := context.AfterFunc(draining, func() { stopWaiting(context.Cause(draining)) })
	defer unwatch()

	for {
		b, err := c.batches.next(waiting, interval)
		if err != nil {
			return err
		}
		if b == nil {
			return nil
		}
		if err := c.commit(ctx, b); err != nil {
			return err
		}
	}
}

func (c *committer) commit(ctx context.Context, b *batch) error {
	// Rejects go first. Once the position has passed them, a replay would not report them again.
	if len(b.rejects) > 0 {
		if err := c.respond(&api.CaptureResponse{Position: c.position, Rejects: b.rejects}); err != nil {
			return err
		}
	}

	job, end := c.writer.NewJob()
	defer end()
	files, err := c.writeFiles(ctx, job, b)
	if err != nil {
		return err
	}

	ack := &api.CaptureResponse{Position: b.lastLine, Rows: b.tally.Rows}
	if b.tally.Rows > 0 || c.options.Producer != "" { // a producer's position moves even if no row is left
		ack.Snapshot, err = c.store(ctx, job, plan.Batch{
			Table:      c.tableID,
			Definition: b.definition,
			Files:      files,
			Producer:   c.options.Producer,
			From:       c.position,
			To:         b.lastLine,
			SealBefore: b.sealBefore,
		})
	} else {
		ack.Snapshot, err = catalog.Ask(ctx, c.writer.Read, func(c *catalog.Catalog) (int64, error) { return c.Head.Snapshot, nil })
	}
	if err != nil {
		return err
	}
	c.position = b.lastLine
	return c.respond(ack)
}

// writeFiles turns a batch's rows into local Parquet files, one for each partition.
func (c *committer) writeFiles(ctx context.Context, job *stage.Job, b *batch) ([]*stage.File, error) {
	path, err := job.TempPath()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, b.encoded, 0o600); err != nil {
		return nil, err
	}
	c.batches.recycle(b)

	shape := stage.ShapeOf(b.definition)
	shape.FewPartitions = true // counting them first would read each batch twice
	return job.Load(ctx, path, b.tally, shape)
}

// store commits a batch's files, once their partitions have room for them.
func (c *committer) store(ctx context.Context, job *stage.Job, draft plan.Batch) (snapshot int64, err error) {
	if c.writer.Committed != nil {
		start := time.Now()
		defer func() { c.writer.Committed(time.Since(start), err) }()
	}
	arrival, err := c.tidier.makeRoom(ctx, draft.Files)
	if err != nil {
		return 0, err
	}

	result, err := c.writer.Commit(ctx, Request{
		Job: job,
		Options: plan.Options{
			Message:     c.options.Message,
			Author:      c.options.Author,
			Reopen:      c.options.Reopen,
			Checks:      c.options.Checks,
			InOneObject: true,
		},
		Draft: func(ctx context.Context, p *plan.Plan) error { return p.Capture(ctx, draft) },
	})
	if err != nil {
		c.tidier.withdraw(arrival)
		if fault.Unknown.Is(err) && c.options.Producer != "" {
			return 0, fmt.Errorf("%w; replaying the feed with the same ‹producer› is safe", err)
		}
		return 0, err
	}

	c.tidier.land(arrival, result.Snapshot)
	return result.Snapshot, nil
}
