package simulation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// process is one life of a writer.
type process struct {
	*service.Service
	link *storetest.Faulty
	// skew is how far its clock is out.
	skew atomic.Int64

	// running ends when it is stopped, and calls are the requests that it has taken. Whoever ends the one
	// or adds to the other holds mu.
	mu       sync.Mutex
	running  context.Context
	stop     context.CancelFunc
	calls    sync.WaitGroup
	stopOnce sync.Once
}

func (p *process) now() time.Time { return time.Now().Add(time.Duration(p.skew.Load())) }

var errRefused = errors.New("connection refused")

// admit takes a request, unless the process has been stopped. The caller marks p.calls done.
func (p *process) admit() bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.running.Err() != nil {
		return false
	}
	p.calls.Add(1)
	return true
}

func (p *process) commit(request *api.CommitRequest) (*api.CommitResponse, error) {
	if !p.admit() {
		return nil, errRefused
	}
	defer p.calls.Done()
	return p.Commit(p.running, service.Caller{}, request)
}

func (p *process) endCalls() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.calls.Wait()
}

func (p *process) close() {
	p.stopOnce.Do(func() {
		p.endCalls()
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		_ = p.Close(ctx) // the store may fail it, and the next writer must cope with that too
	})
}

func (p *process) crash() {
	p.stopOnce.Do(func() {
		p.link.Cut()
		p.endCalls()
		p.Abandon()
	})
}

func (w *world) start(ctx context.Context, claim service.Claim) (*process, error) {
	p := &process{}
	p.running, p.stop = context.WithCancel(context.Background())
	ctx, p.link = w.link(ctx)
	places, err := store.OpenPlaces(ctx, rootLocation, 4*time.Second, nil)
	if err != nil {
		return nil, err
	}

	p.Service, err = service.Open(ctx, places, service.Options{
		Self:       &records.WriterInfo{Host: "simulated", Pid: w.clock.Add(1)},
		Claim:      claim,
		Scratch:    w.scratch,
		Memory:     8 << 20,
		Logger:     quiet,
		TrustPages: true,
		Now:        p.now,
	})
	w.judge("a writer's start", err)
	if err != nil {
		return nil, err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.writers = append(w.writers, p)
	return p, nil
}

// takeOver starts a writer that is the root's, once the store has healed.
func (w *world) takeOver(ctx context.Context) *process {
	for range 20 {
		p, err := w.start(ctx, service.Takeover)
		if err == nil {
			return p
		}
	}
	panic(fmt.Sprint("seed ", w.seed, ": no writer can start on a healthy store"))
}

// keepStartingWriters is one machine. It competes with the others, and leaves its last writer running.
func (w *world) keepStartingWriters(ctx context.Context) {
	for ctx.Err() == nil {
		p, err := w.start(ctx, pick(w, service.Takeover, service.Takeover, service.Standby))
		if err != nil {
			continue
		}
		w.takeovers.Add(1)
		if w.oneIn(3) {
			time.AfterFunc(w.upTo(time.Second), func() { w.skewClock(p) })
		}

		if !sleep(ctx, time.Second+w.upTo(30*time.Second)) {
			return
		}
		if w.oneIn(3) {
			p.close()
		} else {
			p.crash()
			w.crashes.Add(1)
		}
		sleep(ctx, w.upTo(4*time.Second))
	}
}

func (w *world) skewClock(p *process) {
	by := w.upTo(48 * time.Hour)
	p.skew.Store(int64(pick(w, by, -by)))
}

// stopWriters runs when nothing else does, so it needs no lock.
func (w *world) stopWriters() {
	for _, p := range w.writers {
		p.crash()
	}
}

// writer returns the one that started some places before the newest.
func (w *world) writer(age int) *process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return fromEnd(w.writers, age)
}

// someWriter is mostly the newest, and sometimes one that may not know that it has been deposed.
func (w *world) someWriter() *process { return w.writer(pick(w, 0, 0, 0, 0, 1, 2)) }

// keepCollecting starts runs of gc, which may overlap.
func (w *world) keepCollecting(ctx context.Context) {
	var collecting sync.WaitGroup
	for sleep(ctx, 200*time.Millisecond+w.upTo(8*time.Second)) {
		collecting.Go(func() { w.collect(ctx, w.someWriter()) })
	}
	collecting.Wait()
}

// collect expires all but a few snapshots, and runs gc. It gives up when limit ends or the process is stopped.
func (w *world) collect(limit context.Context, p *process) {
	if !p.admit() {
		return
	}
	defer p.calls.Done()
	ctx, cancel := context.WithCancel(p.running)
	defer cancel()
	forgetLimit := context.AfterFunc(limit, cancel)
	defer forgetLimit()

	expire := &api.Expire{KeepLast: new(int64(1 + w.intN(4)))}
	mutations := []*api.Mutation{{Kind: &api.Mutation_Expire{Expire: expire}}}
	if w.oneIn(3) {
		mutations = append(mutations, &api.Mutation{Kind: &api.Mutation_Tag{Tag: &api.Tag{Name: keptTag, Move: true}}})
	}
	_, err := p.Commit(ctx, service.Caller{}, &api.CommitRequest{Mutations: mutations})
	w.judge("expire", err)

	// gc runs even if that failed, since a deposed writer's gc must be safe too.
	report, err := p.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(w.grace)})
	w.judge("gc", err)
	w.deleted.Add(report.GetData().GetObjects() + report.GetAbandoned().GetObjects() + report.GetCatalog().GetObjects())
}

const keptTag = "kept"
