package service

import (
	"context"
	"errors"
	"fmt"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// job is the work for one request.
type job struct {
	*stage.Job
	id string
	// firstObject is below the count in the name of any object that the job writes.
	firstObject uint64
	// reserved has, for each table that the job compacts, the number after its files. The service's lock guards it.
	reserved map[uint64]uint64
}

// newJob starts a job. Until it is ended, gc leaves alone every object that it writes.
func (s *Service) newJob(id string) (j *job, end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j = &job{Job: s.shop.NewJob(), id: id, firstObject: s.objects.Load(), reserved: map[uint64]uint64{}}
	s.jobs[j] = true
	return j, func() {
		j.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, j)
	}
}

// objectFloor is a serial such that every earlier object belongs to a job that has ended.
func (s *Service) objectFloor() gc.Serial {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.objects.Load()
	for j := range s.jobs {
		last = min(last, j.firstObject)
	}
	return gc.Serial{Epoch: s.log.Epoch(), Count: last + 1}
}

// reserve keeps background merges off a table's files below a number until a job has ended, since each
// would spoil the job's work.
func (s *Service) reserve(j *job, table, below uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.reserved[table] = below
}

// firstFreeFile is the number from which no file of a table is reserved.
func (s *Service) firstFreeFile(table uint64) (first uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for j := range s.jobs {
		first = max(first, j.reserved[table])
	}
	return first
}

// gate lets a request that has had to be redone keep other commits off a table until it is through.
type gate struct{ *semaphore.Weighted }

// enter passes the gates of some tables, in the order of their ids.
func (s *Service) enter(ctx context.Context, tables []uint64, alone bool) (leave func(), err error) {
	weight := int64(1)
	if alone {
		weight = math.MaxInt32
	}
	var passed []*gate
	leave = func() {
		for _, g := range passed {
			g.Release(weight)
		}
		passed = nil
	}
	for _, id := range tables {
		s.mu.Lock()
		if s.gates[id] == nil {
			s.gates[id] = &gate{semaphore.NewWeighted(math.MaxInt32)}
		}
		g := s.gates[id]
		s.mu.Unlock()
		if g.Acquire(ctx, weight) != nil {
			leave()
			return leave, context.Cause(ctx)
		}
		passed = append(passed, g)
	}
	return leave, nil
}

// request is a commit to be planned and applied.
type request struct {
	job     *job
	options plan.Options
	draft   func(context.Context, *plan.Plan) error
	// commit runs a finished plan in the loop.
	commit func(context.Context, *plan.Plan) error
}

// maxAttempts is a safety net: from the second attempt on, only a change of names can force another.
const maxAttempts = 10

// run plans a request and commits it. The first attempt holds nothing, since most meet no rival.
func (s *Service) run(ctx context.Context, r request) (err error) {
	var memory plan.Memory
	var tables []uint64
	for range maxAttempts {
		if tables, err = s.attempt(ctx, r, &memory, tables); !errors.Is(err, plan.ErrRedo) {
			return err
		}
	}
	return fault.Conflict.Errorf("%w; try again", err)
}

// attempt holds the gates of the given tables throughout, and returns those that the plan involves.
func (s *Service) attempt(ctx context.Context, r request, memory *plan.Memory, held []uint64) ([]uint64, error) {
	leave, err := s.enter(ctx, held, true)
	if err != nil {
		return nil, err
	}
	defer func() { leave() }()
	var p *plan.Plan
	err = s.Read(ctx, func(current *catalog.Catalog) (err error) {
		if p, err = plan.New(r.job.Job, memory, current, r.options); err == nil {
			err = r.draft(ctx, p)
		}
		if err == nil {
			err = p.Finish(ctx)
		}
		if errors.Is(err, catalog.ErrGone) || errors.Is(err, store.ErrNotFound) { // gc may have taken a file that a rival replaced
			if s.log.View().Seq() > current.View().Seq() && len(held) == 0 {
				return fmt.Errorf("%w: %s", plan.ErrRedo, err.Error())
			}
		}
		return err
	})
	if p == nil {
		return nil, err
	}
	if err == nil && len(held) == 0 {
		leave, err = s.enter(ctx, p.Tables(), false)
	}
	if err == nil {
		err = r.commit(ctx, p)
	}
	return p.Tables(), err
}

// runPlain is run for a request of the writer's own, which needs no receipt.
func (s *Service) runPlain(ctx context.Context, j *job, options plan.Options, draft func(context.Context, *plan.Plan) error) (*plan.Result, error) {
	var result *plan.Result
	err := s.run(ctx, request{j, options, draft, func(ctx context.Context, p *plan.Plan) error {
		return s.submit(ctx, func(ctx context.Context, txn *catalog.Txn) (err error) {
			result, err = p.Apply(ctx, txn, s.Now().UnixMicro())
			return err
		})
	}})
	if err != nil {
		return nil, err
	}
	return result, nil
}
