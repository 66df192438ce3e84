// Package service is a running writer: it holds the fence, and turns requests into commits.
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
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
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
	Places *store.Places
	log    *lsm.Writer
	cache  *blockcache.Cache
	shop   *stage.Workshop
	// life ends when the service can commit no more.
	life       context.Context
	background sync.WaitGroup
	started    time.Time

	queue chan *submission
	head  atomic.Pointer[records.Head]
	// puttingSince is when the loop's current put began, and lastPut when the last one ended.
	puttingSince, lastPut atomic.Pointer[time.Time]
	yielding              atomic.Bool
	beaten                atomic.Bool
	objects               atomic.Uint64
	collecting, importing chan struct{}

	mu      sync.Mutex
	jobs    map[*job]bool
	keys    map[string]int // the idempotency keys of commits that are in the loop
	gates   map[uint64]*gate
	uploads map[string]*upload
	tidiers map[uint64]*tidier
}

// Open makes this process the root's writer.
func Open(ctx context.Context, places *store.Places, options Options) (*Service, error) {
	options.Memory, options.Logger = cmp.Or(options.Memory, DefaultMemory), cmp.Or(options.Logger, slog.Default())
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
		Options: options, Places: places, log: log, cache: cache, life: log.Life(), started: time.Now(),
		queue: make(chan *submission, maxGroup), collecting: make(chan struct{}, 1), importing: make(chan struct{}, 1),
		jobs: map[*job]bool{}, keys: map[string]int{}, gates: map[uint64]*gate{}, uploads: map[string]*upload{}, tidiers: map[uint64]*tidier{},
	}
	data := catalog.Data{Places: places, Cache: cache, Lake: s.Lake(), Checksums: func(ctx context.Context, object string, first, count int64) (sums []uint32, err error) {
		err = s.Read(ctx, func(c *catalog.Catalog) error {
			sums, err = c.Checksums(ctx, object, first, count)
			return err
		})
		return sums, err
	}}
	s.shop = stage.NewWorkshop(data, options.Scratch, options.Memory*2/3, func(extension string) string {
		return gc.ObjectKey(s.Lake(), gc.Serial{Epoch: log.Epoch(), Count: s.objects.Add(1)}, extension)
	})
	s.shop.TrustPages = options.TrustPages
	if err := s.Read(ctx, func(current *catalog.Catalog) error { s.head.Store(current.Head); return nil }); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	s.background.Go(s.loop)
	s.background.Go(s.keepPresence)
	return s, nil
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

// Init makes snapshot 0, with the schema main.
func (s *Service) Init(ctx context.Context, author, message string) error {
	return s.submit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		if txn.Head.Snapshot >= 0 || txn.Importing() {
			return lsm.ErrExists
		}
		change := &records.Change{Operations: []string{"init"}, Schema: names.DefaultSchema}
		txn.AddSnapshot(0, &records.Snapshot{Micros: s.Now().UnixMicro(), Author: author, Message: message, Changes: []*records.Change{change}})
		return errors.Join(txn.SetSchema(ctx, 0, names.DefaultSchema, &records.Name{Name: names.DefaultSchema}), txn.Publish(ctx, 0))
	})
}

// Close ends the epoch cleanly if it can, and stops the service. Requests must have ended.
func (s *Service) Close(ctx context.Context) error {
	s.awaitTidiers(ctx)
	stop := context.AfterFunc(ctx, s.log.Abandon)
	defer stop()
	err := s.log.Close(ctx)
	s.Abandon()
	if s.beaten.Load() && err == nil {
		err = presence.Leave(ctx, s.Places.Root, s.log.Epoch())
	}
	return err
}

// Abandon stops the service without a word to the store, as a crash would.
func (s *Service) Abandon() {
	s.log.Abandon()
	s.background.Wait()
	s.shop.Close()
	s.cache.Close()
}

// bound returns a context that also ends when the service does.
func (s *Service) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })
	return ctx, func() {
		stop()
		cancel(errors.New("the request has ended"))
	}
}

// take waits for a turn at something that only one request may do at a time.
func take(ctx context.Context, turn chan struct{}) (release func(), err error) {
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
