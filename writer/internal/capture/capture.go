// Package capture commits a stream of rows to a table, in batches.
//
// Each stream has two goroutines. Its reader checks rows and fills a batch, while its committer stores
// the batch before. A position counts the lines of a feed. It is committed with the rows, under the name
// of the feed's producer, so a feed that is replayed skips what has landed. Batches leave small files,
// which a tidier for each table merges in the background.
package capture

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const (
	defaultInterval   = 250 * time.Millisecond
	maxProducerLength = 1024
)

// Writer is what capture needs of the root's writer.
type Writer struct {
	// Life ends when the writer can commit no more.
	Life   context.Context
	Logger *slog.Logger
	// Read runs work on the current state of the catalog.
	Read func(ctx context.Context, work func(*catalog.Catalog) error) error
	// Submit runs a change in the commit loop, after all that were submitted before it.
	Submit func(ctx context.Context, change func(context.Context, *catalog.Txn) error) error
	// NewJob starts a job, whose objects gc leaves alone until it is ended.
	NewJob func() (job *stage.Job, end func())
	// Commit plans a request and commits it, and plans it again if a rival commit gets in its way.
	Commit func(context.Context, Request) (*plan.Result, error)
	// FirstFreeFile returns the number from which no compaction has reserved a file of a table.
	FirstFreeFile func(table uint64) uint64
	// Committed, if set, is told how long each batch took to commit, and how that ended.
	Committed func(time.Duration, error)
}

// Request asks for one commit: a batch, or a merge of small files.
type Request struct {
	Job *stage.Job
	// Branch is nil for the main line.
	Branch  *catalog.BranchRecord
	Options plan.Options
	// Draft puts its work in a new plan.
	Draft func(context.Context, *plan.Plan) error
	// Check, if set, runs in the commit loop just before the plan is applied, and may refuse it.
	Check func() error
}

// on returns the writer as a stream to a branch sees it. With nil, that is as it is.
func (w Writer) on(branch *catalog.BranchRecord) Writer {
	main := w
	w.Read = catalog.ReadFunc(main.Read).On(branch)
	w.Commit = func(ctx context.Context, r Request) (*plan.Result, error) {
		r.Branch = branch
		return main.Commit(ctx, r)
	}
	return w
}

// Streams runs all of a writer's streams, and their tables' tidiers. It is safe for concurrent use.
type Streams struct {
	writer Writer
	passes sync.WaitGroup

	mu      sync.Mutex
	tidiers map[tidierKey]*tidier
}

type tidierKey struct{ branch, table uint64 }

// destination is a table on a branch, or with nil on the main line.
type destination struct {
	branch *catalog.BranchRecord
	table  uint64
}

// New starts nothing until the first stream runs.
func New(writer Writer) *Streams {
	return &Streams{writer: writer, tidiers: map[tidierKey]*tidier{}}
}

// Run commits the rows of a feed in batches, until the feed ends or a row is bad. It calls respond
// with the starting position, and then for each commit. Once draining ends, it begins no other batch.
// If it fails, it may return while a read of the feed is still under way.
func (s *Streams) Run(ctx, draining context.Context, options *api.CaptureOptions, feed io.Reader, respond func(*api.CaptureResponse) error) error {
	parsed, err := parseOptions(options)
	if err != nil {
		return err
	}
	to, start, err := s.findStart(ctx, parsed.table, options)
	if err != nil {
		return err
	}

	batches := newBatcher()
	defer batches.close()
	reader := &reader{
		writer:  s.writer.on(to.branch),
		options: options,
		reading: parsed.reading,
		tableID: to.table,
		batches: batches,
		line:    options.From,
		skip:    start.Position,
	}
	committer := &committer{
		writer:   s.writer.on(to.branch),
		options:  options,
		tableID:  to.table,
		batches:  batches,
		tidier:   s.tidier(to),
		respond:  respond,
		position: start.Position,
	}
	if err := reader.refresh(ctx); err != nil {
		return err
	}
	if err := respond(start); err != nil {
		return err
	}

	go func() { batches.end(reader.read(ctx, feed)) }()
	return committer.run(ctx, draining, parsed.interval)
}

type parsedOptions struct {
	table    names.Table
	reading  rows.Options
	interval time.Duration
}

func parseOptions(options *api.CaptureOptions) (parsedOptions, error) {
	interval := cmp.Or(options.GetInterval().AsDuration(), defaultInterval)
	if options.GetFrom() < 0 || interval < 0 || len(options.GetProducer()) > maxProducerLength {
		return parsedOptions{}, fault.Usage.Errorf("‹from› and ‹interval› cannot be negative, and a producer's name has at most %d bytes", maxProducerLength)
	}
	table, err := names.ParseTable(options.GetTable())
	if err != nil {
		return parsedOptions{}, err
	}
	reading, err := plan.ReadOptions(options.Read)
	if err != nil {
		return parsedOptions{}, err
	}
	reading.IsStream = true

	if err := plan.CheckText("message", options.Message); err != nil {
		return parsedOptions{}, err
	}
	if err := plan.CheckText("author", options.Author); err != nil {
		return parsedOptions{}, err
	}
	return parsedOptions{table: table, reading: reading, interval: interval}, nil
}

// findStart returns where the rows go, and the position that its producer has come to. It looks from inside
// the commit loop. A plain read could miss the last batch of a stream that has just died, which may
// still be on its way to the log.
func (s *Streams) findStart(ctx context.Context, name names.Table, options *api.CaptureOptions) (destination, *api.CaptureResponse, error) {
	var to destination
	start := &api.CaptureResponse{Position: options.From}
	err := s.writer.Submit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		line, err := txn.Branch(options.Branch)
		if err != nil {
			return err
		}
		bound, err := line.Lookup(ctx, line.Head.Snapshot, name)
		if err != nil {
			return err
		}
		if err := plan.CheckWritable(line); err != nil {
			return err
		}
		if bound == nil || bound.View != nil {
			return fault.NotFound.Errorf("there is no table %s; make it with rlfs create", name)
		}

		to = destination{branch: line.BranchRecord(), table: bound.TableId}
		start.Snapshot = line.Head.Snapshot
		if options.Producer == "" {
			return nil
		}
		start.Position, err = line.Position(ctx, to.table, options.Producer)
		return err
	})
	if err != nil {
		return destination{}, nil, err
	}

	if options.From > start.Position {
		return destination{}, nil, fault.Conflict.Errorf("the feed starts after row %d, but producer %q has only come to row %d; replay it from there",
			options.From, options.Producer, start.Position)
	}
	return to, start, nil
}

func (s *Streams) tidier(to destination) *tidier {
	s.mu.Lock()
	defer s.mu.Unlock()

	key := tidierKey{branch: to.branch.GetId(), table: to.table}
	if s.tidiers[key] == nil {
		s.tidiers[key] = &tidier{writer: s.writer.on(to.branch), passes: &s.passes, table: to.table, arrivals: map[*arrival]bool{}}
	}
	return s.tidiers[key]
}

// FinishMerges waits, until ctx ends, for the merges that are under way. A writer that closed without
// it would leave their objects for gc.
func (s *Streams) FinishMerges(ctx context.Context) {
	s.mu.Lock()
	tidiers := slices.Collect(maps.Values(s.tidiers))
	s.mu.Unlock()

	for _, t := range tidiers {
		t.finishPass(ctx)
	}
}

// Wait returns when no merge is running. Call it once the writer's Life has ended, which stops them.
func (s *Streams) Wait() { s.passes.Wait() }
