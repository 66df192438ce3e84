package simulation

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
	// life ends when it is stopped, and calls are the requests that it has taken.
	life  context.Context
	end   context.CancelFunc
	mu    sync.Mutex
	calls sync.WaitGroup
	once  sync.Once
}

func (w *world) start(ctx context.Context, claim service.Claim) *process {
	p := &process{}
	p.life, p.end = context.WithCancel(context.Background())
	ctx, p.link = w.link(ctx)
	location, _ := store.Parse(root)
	places, err := store.OpenPlaces(ctx, location, 4*time.Second, nil)
	if err == nil {
		p.Service, err = service.Open(ctx, places, service.Options{
			Self: &records.WriterInfo{Host: "simulated", Pid: w.clock.Add(1)}, Claim: claim, Scratch: w.scratch, Memory: 8 << 20, Logger: quiet, TrustPages: true,
			Now: func() time.Time { return time.Now().Add(time.Duration(p.skew.Load())) },
		})
	}
	if w.judge("a writer's start", err); err != nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writers = append(w.writers, p)
	return p
}

// takeOver starts a writer that is the root's, once the store has healed.
func (w *world) takeOver(ctx context.Context) *process {
	for range 20 {
		if p := w.start(ctx, service.Takeover); p != nil {
			return p
		}
	}
	panic(fmt.Sprint("seed ", w.seed, ": no writer can start on a healthy store"))
}

// serve runs a request, unless the process has been stopped.
func (p *process) serve(request func(context.Context)) {
	p.mu.Lock()
	alive := p.life.Err() == nil
	if alive {
		p.calls.Add(1)
		defer p.calls.Done()
	}
	if p.mu.Unlock(); alive {
		request(p.life)
	}
}

func (p *process) stop(cleanly bool) {
	p.once.Do(func() {
		if !cleanly {
			p.link.Cut()
		}
		p.mu.Lock()
		p.end()
		p.mu.Unlock()
		p.calls.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if cleanly {
			_ = p.Close(ctx)
		} else {
			p.Abandon()
		}
	})
}

// keepStartingWriters is one machine. It competes with the others, and leaves its last writer running.
func (w *world) keepStartingWriters(ctx context.Context) {
	for ctx.Err() == nil {
		p := w.start(ctx, []service.Claim{service.Takeover, service.Takeover, service.Standby}[w.intN(3)])
		if p == nil {
			continue
		}
		w.takeovers.Add(1)
		if w.intN(3) == 0 {
			time.AfterFunc(w.upTo(time.Second), func() { p.skew.Store(int64(w.upTo(48*time.Hour)) * int64(1-2*w.intN(2))) })
		}
		if !sleep(ctx, time.Second+w.upTo(30*time.Second)) {
			return
		}
		cleanly := w.intN(3) == 0
		if p.stop(cleanly); !cleanly {
			w.crashes.Add(1)
		}
		sleep(ctx, w.upTo(4*time.Second))
	}
}

func (w *world) stopWriters() {
	for _, p := range w.writers {
		p.stop(false)
	}
}

// someWriter is mostly the newest, and sometimes one that may not know that it has been deposed.
func (w *world) someWriter() *process {
	back := max(w.intN(6)-3, 0)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writers[max(len(w.writers)-1-back, 0)]
}

func (w *world) keepCollecting(ctx context.Context) {
	var collecting sync.WaitGroup
	for sleep(ctx, 200*time.Millisecond+w.upTo(8*time.Second)) {
		collecting.Go(func() { w.collect(ctx, w.someWriter()) })
	}
	collecting.Wait()
}

func (w *world) collect(limit context.Context, p *process) {
	p.serve(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(limit, cancel)()
		mutations := []*api.Mutation{{Kind: &api.Mutation_Expire{Expire: &api.Expire{KeepLast: new(int64(1 + w.intN(4)))}}}}
		if w.intN(3) == 0 {
			mutations = append(mutations, &api.Mutation{Kind: &api.Mutation_Tag{Tag: &api.Tag{Name: "kept", Move: true}}})
		}
		_, err := p.Commit(ctx, service.Caller{}, &api.CommitRequest{Mutations: mutations})
		w.judge("expire", err)
		report, err := p.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(w.grace)})
		w.judge("gc", err)
		w.deleted.Add(report.GetData().GetObjects() + report.GetAbandoned().GetObjects() + report.GetCatalog().GetObjects())
	})
}

// keepCommitting is one client.
func (w *world) keepCommitting(stormy context.Context) {
	for known := int64(1); sleep(stormy, w.upTo(6*time.Second)); {
		c := change{id: w.lastID.Add(1), replace: w.intN(4) == 0}
		if w.intN(4) == 0 {
			c.ifSnapshot = known
		}
		call := w.clock.Add(1)
		result := w.commit(c)
		known = max(known, result.snapshot)
		w.record(c, result, call)
	}
}

var idColumn = []*schema.Column{{Id: 1, Name: "id", Kind: schema.Int64}}

// commit does as the manual says: after an unknown outcome it retries, with the same key, until it knows.
func (w *world) commit(c change) outcome {
	data, _ := footer.Constant(idColumn, map[int64]scalar.Key{1: scalar.IntKey(c.id)}, 1)
	request := &api.CommitRequest{IdempotencyKey: fmt.Sprint(c.id), Mutations: []*api.Mutation{{Kind: &api.Mutation_Append{Append: &api.Append{
		Table: "t", Replace: c.replace, Files: []*api.File{{Source: &api.File_Data{Data: data}}},
	}}}}}
	if c.ifSnapshot > 0 {
		request.IfSnapshot = &c.ifSnapshot
	}
	for start, inDoubt := time.Now(), false; time.Since(start) < time.Hour; time.Sleep(w.upTo(4 * time.Second)) {
		var response *api.CommitResponse
		p, err := w.someWriter(), errors.New("connection refused")
		p.serve(func(ctx context.Context) { response, err = p.Commit(ctx, service.Caller{}, proto.CloneOf(request)) })
		switch w.judge("a commit", err); {
		case err == nil && w.intN(10) == 0, fault.Unknown.Is(err): // the reply to the client may be lost too
			inDoubt = true
			w.unknowns.Add(1)
		case err == nil:
			w.commits.Add(1)
			return outcome{snapshot: response.Snapshot}
		case fault.Conflict.Is(err) && c.ifSnapshot > 0:
			return outcome{conflict: true}
		case !inDoubt:
			return outcome{failed: true}
		}
		if w.isHealed() && w.newest().Life().Err() != nil { // a straggling takeover has fenced the last writer
			w.takeOver(context.Background())
		}
	}
	w.fail("commit %d never learnt its outcome", c.id)
	return outcome{failed: true}
}

func (w *world) isHealed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.healed
}

func (w *world) newest() *process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writers[len(w.writers)-1]
}
