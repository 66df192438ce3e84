// Package service is a running writer: it holds the fence, and turns requests into commits.
//
// A request does its slow work side by side with the others. As a job, it writes its objects and draws up
// a plan against a pinned view of the catalog (attempt.go). One goroutine, the commit loop, then applies
// the plans in turn, and puts all that were waiting in one entry of the log (loop.go).
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/capture"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/importer"
	"github.com/rlfs/rlfs/writer/internal/presence"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// DefaultMemory is a writer's budget.
const DefaultMemory = 768 << 20

// Options configure a Service.
type Options struct {
	// Self is what other processes are told of this writer.
	Self    *records.WriterInfo
	Claim   Claim
	Scratch *scratch.Dir
	Memory  int64
	Logger  *slog.Logger
	// Now is the clock for commit times and grace periods.
	Now func() time.Time
	// Allowed, if set, is told of each prefix that a client has added to the places that may be read.
	Allowed func(lake []byte, prefix store.Location)
	// Committed, if set, is told how long each request took, and how it ended.
	Committed func(time.Duration, error)
	// TrustPages is stage.Workshop's.
	TrustPages bool
}

// Service is safe for concurrent use.
type Service struct {
	Options
	Places  *store.Places
	log     *lsm.Writer
	cache   *blockcache.Cache
	shop    *stage.Workshop
	streams *capture.Streams
	// life ends when the service can commit no more.
	life       context.Context
	background sync.WaitGroup
	started    time.Time

	// queue leads to the commit loop, which alone sets head, puttingSince and lastPut.
	queue chan *submission
	head  atomic.Pointer[records.Head]
	// puttingSince is when the loop's current put began, and lastPut when the last one ended.
	puttingSince, lastPut atomic.Pointer[time.Time]
	// yielding asks the loop to pause before its next put.
	yielding atomic.Bool
	// hasHeartbeat is set once the store may hold a heartbeat, which Close must then remove.
	hasHeartbeat atomic.Bool
	// objects counts the data objects that have been named in this epoch.
	objects atomic.Uint64

	// collecting is held for the whole of a gc, and importing for the whole of an import.
	collecting, importing ctxlock.Mutex
	// origin is the source that the last import has left open, if any. importing guards it.
	origin   *importer.Origin
	locks    tableLocks
	uploads  uploads
	openKeys openKeys

	// mu guards jobs, and what each of them has reserved. It is never held across a request to the store.
	mu   sync.Mutex
	jobs map[*job]bool
}

// Open makes this process the root's writer.
func Open(ctx context.Context, places *store.Places, options Options) (*Service, error) {
	options.Memory = cmp.Or(options.Memory, DefaultMemory)
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	if options.Now == nil {
		options.Now = time.Now
	}

	cache, err := blockcache.New(blockcache.Options{Memory: options.Memory / 12})
	if err != nil {
		return nil, err
	}
	log, err := acquire(ctx, places.Root, lsm.NewCaches(cache, options.Memory/24), options)
	if err != nil {
		cache.Close()
		return nil, err
	}

	s := &Service{
		Options:    options,
		Places:     places,
		log:        log,
		cache:      cache,
		life:       log.Life(),
		started:    time.Now(),
		queue:      make(chan *submission, maxGroup),
		collecting: ctxlock.New(),
		importing:  ctxlock.New(),
		jobs:       map[*job]bool{},
	}
	s.shop = s.newWorkshop()
	s.streams = s.newStreams()

	err = s.Read(ctx, func(current *catalog.Catalog) error {
		s.head.Store(current.Head)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	s.background.Go(s.loop)
	s.background.Go(s.keepPresence)
	return s, nil
}

func (s *Service) newWorkshop() *stage.Workshop {
	data := catalog.NewData(s.Places, s.cache, s.Lake(), s.Read)
	shop := stage.NewWorkshop(data, s.Scratch, s.Memory*2/3, s.newObjectKey)
	shop.TrustPages = s.TrustPages
	return shop
}

func (s *Service) newObjectKey(extension string) string {
	serial := lsm.Serial{Epoch: s.log.Epoch(), Count: s.objects.Add(1)}
	return gc.ObjectKey(s.Lake(), serial, extension)
}

// Lake is the root's id.
func (s *Service) Lake() []byte { return s.log.View().Lake() }

// Life is a context that ends, with the reason as its cause, when the service can commit no more.
func (s *Service) Life() context.Context { return s.life }

// Read runs work on the current state of the catalog.
func (s *Service) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	view, release := s.log.Pin()
	defer release()

	current, err := catalog.Open(ctx, view)
	if err != nil {
		return err
	}
	return work(current)
}

// readOn is Read on a branch, or with nil on the main line.
func (s *Service) readOn(branch *catalog.BranchRecord) catalog.ReadFunc {
	return catalog.ReadFunc(s.Read).On(branch)
}

// findBranch returns nil for the main line, whose name is empty.
func (s *Service) findBranch(ctx context.Context, name string) (*catalog.BranchRecord, error) {
	if name == "" {
		return nil, nil
	}
	line, err := catalog.Ask(ctx, s.Read, func(current *catalog.Catalog) (*catalog.Catalog, error) { return current.Branch(name) })
	if err != nil {
		return nil, err
	}
	return line.BranchRecord(), nil
}

// Init makes snapshot 0, with the schema main.
func (s *Service) Init(ctx context.Context, author, message string) error {
	return s.submit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		if txn.Head.Snapshot >= 0 || txn.Importing() {
			return lsm.ErrExists
		}

		txn.AddSnapshot(0, &records.Snapshot{
			Micros:  s.Now().UnixMicro(),
			Author:  author,
			Message: message,
			Changes: []*records.Change{{Operations: []string{"init"}, Schema: names.DefaultSchema}},
		})
		if err := txn.SetSchema(ctx, 0, names.DefaultSchema, &records.Name{Name: names.DefaultSchema}); err != nil {
			return err
		}
		return txn.Publish(ctx, 0)
	})
}

// Close ends the epoch cleanly if it can, and stops the service. Requests must have ended.
func (s *Service) Close(ctx context.Context) error {
	s.streams.FinishMerges(ctx)
	unwatch := context.AfterFunc(ctx, s.log.Abandon)
	defer unwatch()

	err := s.log.Close(ctx)
	s.Abandon() // whether or not the epoch was closed
	if err != nil {
		return err
	}
	if !s.hasHeartbeat.Load() {
		return nil
	}
	return presence.Leave(ctx, s.Places.Root, s.log.Epoch())
}

// Abandon stops the service without a word to the store, as a crash would.
func (s *Service) Abandon() {
	s.log.Abandon()
	s.background.Wait()
	s.streams.Wait()
	s.endImports()
	s.shop.Close()
	s.cache.Close()
}

// bound returns a context that also ends when the service does.
func (s *Service) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })
	return ctx, func() {
		unwatch()
		cancel(errors.New("the request has ended"))
	}
}
