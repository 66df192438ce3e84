package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const defaultInterval = 250 * time.Millisecond

// Capture commits the rows of a feed in batches, until the feed ends or a row is bad. It calls respond
// with the starting position, and then for each commit. Once draining ends, it begins no other batch.
// If it fails, it may return while a read of the feed is still under way.
func (s *Service) Capture(ctx, draining context.Context, options *api.CaptureOptions, feed io.Reader, respond func(*api.CaptureResponse) error) error {
	ctx, unbind := s.bound(ctx)
	defer unbind()
	c := &capture{Service: s, options: options, respond: respond, interval: cmp.Or(options.GetInterval().AsDuration(), defaultInterval)}
	if err := c.start(ctx); err != nil {
		return err
	}
	go func() { c.batches.end(c.read(ctx, timedFeed{feed, c.batches})) }()
	defer c.batches.close()
	waiting, stopWaiting := context.WithCancelCause(ctx)
	defer stopWaiting(nil)
	defer context.AfterFunc(draining, func() { stopWaiting(context.Cause(draining)) })()
	for {
		b, err := c.batches.next(waiting, c.interval)
		if b == nil {
			return err
		}
		if err := c.commit(ctx, b); err != nil {
			return err
		}
	}
}

// capture is one stream. Its reader fills a batch while its committer stores the one before.
type capture struct {
	*Service
	options  *api.CaptureOptions
	reading  rows.Options
	respond  func(*api.CaptureResponse) error
	interval time.Duration
	batches  *batcher

	// The reader's.
	table      *catalog.Table
	definition *schema.Definition
	encoder    *rows.Encoder
	sealKey    partitioning.Key
	// openFrom is the table's boundary, or the one that this stream has rolled on to.
	openFrom scalar.Key
	// line counts the rows of the feed, and skip is how many of them were committed before.
	line, skip int64

	// The committer's.
	id        uint64
	committed int64
}

func (c *capture) start(ctx context.Context) (err error) {
	o := c.options
	if o.GetFrom() < 0 || c.interval < 0 || len(o.GetProducer()) > maxKeyLength {
		return fault.Usage.Errorf("‹from› and ‹interval› cannot be negative, and a producer's name has at most %d bytes", maxKeyLength)
	}
	name, err := names.ParseTable(o.GetTable())
	if err != nil {
		return err
	}
	c.reading, err = plan.ReadOptions(o.Read)
	if err != nil {
		return err
	}
	c.reading.IsStream = true
	err = plan.CheckText("message", o.GetMessage())
	if err != nil {
		return err
	}
	err = plan.CheckText("author", o.GetAuthor())
	if err != nil {
		return err
	}

	// Through the loop, so that the last batch of a stream that has just died is counted.
	first := &api.CaptureResponse{Position: o.From}
	err = c.submit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		bound, err := txn.Lookup(ctx, txn.Head.Snapshot, name)
		if err = cmp.Or(err, plan.CheckWritable(&txn.Catalog)); err != nil {
			return err
		}
		if bound == nil || bound.View != nil {
			return fault.NotFound.Errorf("there is no table %s; make it with rlfs create", name)
		}
		if c.id, first.Snapshot = bound.TableId, txn.Head.Snapshot; o.Producer != "" {
			first.Position, err = txn.Position(ctx, c.id, o.Producer)
		}
		return err
	})
	if err != nil {
		return err
	}
	if o.From > first.Position {
		return fault.Conflict.Errorf("the feed starts after row %d, but producer %q has only come to row %d; replay it from there", o.From, o.Producer, first.Position)
	}
	c.line, c.skip, c.committed, c.batches = o.From, first.Position, first.Position, newBatcher()
	if err := c.refresh(ctx); err != nil {
		return err
	}
	return c.respond(first)
}

// refresh takes up the table's current columns and boundary.
func (c *capture) refresh(ctx context.Context) error {
	return c.Read(ctx, func(current *catalog.Catalog) error {
		state, err := current.Table(ctx, c.id, current.Head.Snapshot)
		if err != nil {
			return err
		}
		if state == nil || state.Dropped {
			return fault.NotFound.Errorf("table %s has been dropped", c.options.Table)
		}
		if c.table == nil || state.Definition != c.table.Definition {
			if c.definition, err = current.Definition(ctx, c.id, state.Definition); err != nil {
				return err
			}
			c.encoder, c.openFrom = rows.NewEncoder(c.definition, c.reading), nil
		}
		if !c.options.Roll || bytes.Compare(state.OpenFrom, c.openFrom) >= 0 {
			c.openFrom = state.OpenFrom
		}
		if c.table = state; c.options.Roll || c.openFrom != nil {
			c.sealKey, err = plan.SealKey(state.FullName(), c.definition)
		}
		return err
	})
}

func (c *capture) read(ctx context.Context, feed io.Reader) error {
	if c.options.Arrow {
		return rows.EachArrowRow(feed, c.definition.Columns, func(row []byte) error { return c.row(ctx, row, nil, true) })
	}
	return rows.EachLine(feed, func(line []byte, tooLong, whole bool) error {
		var problem error
		if tooLong {
			problem = rows.ErrLongLine
		}
		return c.row(ctx, line, problem, whole)
	})
}

// row takes one row of the feed. One that is not whole is the last, and has no line ending.
func (c *capture) row(ctx context.Context, text []byte, problem error, whole bool) error {
	if c.line++; c.line <= c.skip {
		return nil
	}
	if c.batches.isFresh() {
		if err := c.refresh(ctx); err != nil {
			return err
		}
	}
	item := batchItem{line: c.line, definition: c.definition}
	if problem == nil && len(bytes.TrimSpace(text)) > 0 {
		if item.row, item.sealBefore, problem = c.encode(text); problem != nil { // the table may just have been altered to suit it
			if err := c.refresh(ctx); err != nil {
				return err
			}
			item.definition = c.definition
			item.row, item.sealBefore, problem = c.encode(text)
		}
	}
	switch {
	case problem == nil:
	case !whole: // passing over it would make a replay skip the row that it was to be
		return fmt.Errorf("line %d, the last, is cut short or bad: %w", c.line, problem)
	case !c.options.Reject:
		return fmt.Errorf("line %d, %w", c.line, problem)
	default:
		item.reject = &api.Reject{Line: c.line, Error: strings.ToValidUTF8(problem.Error(), "\uFFFD"), Text: strings.ToValidUTF8(string(text), "\uFFFD")}
	}
	return c.batches.add(item)
}

// encode checks a row. With roll, it also returns the first partition key's value if that has advanced.
func (c *capture) encode(text []byte) (row []byte, advanced scalar.Key, err error) {
	if row, err = c.encoder.Encode(text); err != nil || c.openFrom == nil && !c.options.Roll {
		return row, nil, err
	}
	value := c.encoder.Partition(0)
	switch order := bytes.Compare(value, c.openFrom); {
	case value == nil:
	case order < 0 && !c.options.Reopen:
		return nil, nil, plan.SealedError(c.table.FullName(), c.sealKey, c.openFrom)
	case c.options.Roll && (order > 0 || c.openFrom == nil):
		c.openFrom, advanced = value, value
	}
	return row, advanced, nil
}

func (c *capture) commit(ctx context.Context, b *batch) error {
	if len(b.rejects) > 0 {
		if err := c.respond(&api.CaptureResponse{Position: c.committed, Rejects: b.rejects}); err != nil {
			return err
		}
	}
	j, end := c.newJob("")
	defer end()
	path, err := j.TempPath()
	if err == nil {
		err = os.WriteFile(path, b.encoded, 0o600)
	}
	c.batches.recycle(b)
	draft := plan.Batch{Table: c.id, Definition: b.definition, Producer: c.options.Producer, From: c.committed, To: b.lastLine, SealBefore: b.sealBefore}
	if err == nil {
		shape := stage.ShapeOf(b.definition)
		shape.FewPartitions = true // a look would read each batch twice
		draft.Files, err = j.Load(ctx, path, b.tally, shape)
	}
	if err != nil {
		return err
	}
	ack := &api.CaptureResponse{Position: b.lastLine, Rows: b.tally.Rows, Snapshot: c.head.Load().Snapshot}
	if b.tally.Rows > 0 || c.options.Producer != "" {
		if ack.Snapshot, err = c.store(ctx, j, draft); err != nil {
			return err
		}
	}
	c.committed = b.lastLine
	return c.respond(ack)
}

func (c *capture) store(ctx context.Context, j *job, draft plan.Batch) (snapshot int64, err error) {
	if c.Committed != nil {
		defer func(start time.Time) { c.Committed(time.Since(start), err) }(time.Now())
	}
	landed, err := c.tidier(c.id).makeRoom(ctx, draft.Files)
	if err != nil {
		return 0, err
	}
	result, err := c.runPlain(ctx, j, plan.Options{Message: c.options.Message, Author: c.options.Author, Reopen: c.options.Reopen, InOneObject: true},
		func(ctx context.Context, p *plan.Plan) error { return p.Capture(ctx, draft) })
	landed(result)
	if fault.Unknown.Is(err) && c.options.Producer != "" {
		err = fmt.Errorf("%w; replaying the feed with the same ‹producer› is safe", err)
	}
	if err != nil {
		return 0, err
	}
	return result.Snapshot, nil
}
