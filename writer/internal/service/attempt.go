package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// request is a commit to be planned and applied.
type request struct {
	job *stage.Job
	// branch is nil for the main line.
	branch  *catalog.BranchRecord
	options plan.Options
	draft   func(context.Context, *plan.Plan) error
	// commit runs a finished plan in the loop.
	commit func(context.Context, *plan.Plan) error
}

// maxAttempts is a safety net: from the second attempt on, only a change of names can force another.
const maxAttempts = 10

// run plans a request and commits it.
//
// The first attempt plans with no lock, and holds its tables' locks, shared, only while it commits. If a
// rival has changed what it read, the next attempt holds them exclusively from start to end. Always
// locking would make appends wait behind a long delete. Never locking would let them starve it.
func (s *Service) run(ctx context.Context, r request) (err error) {
	var memory plan.Memory // so that work which is still good is not done again
	var contested []uint64
	for range maxAttempts {
		a := &attempt{Service: s, request: r, memory: &memory, locked: contested}
		err = a.run(ctx)
		if !errors.Is(err, plan.ErrRedo) {
			return err
		}
		contested = a.tables()
	}
	return fault.Conflict.Errorf("%w; try again", err)
}

// attempt is one try at a request.
type attempt struct {
	*Service
	request
	memory *plan.Memory
	// locked are the tables that it keeps every other commit off. A first attempt has none.
	locked []uint64
	// plan is nil until it has been begun.
	plan *plan.Plan
}

// tables returns those that the plan has come to involve, even if it then failed.
func (a *attempt) tables() []uint64 {
	if a.plan == nil {
		return nil
	}
	return a.plan.Tables()
}

func (a *attempt) run(ctx context.Context) error {
	unlock, err := a.locks.lock(ctx, a.locked, exclusive)
	if err != nil {
		return err
	}
	defer unlock()

	err = a.readOn(a.branch)(ctx, func(current *catalog.Catalog) error {
		err := a.drawUp(ctx, current)
		if a.lostFileToRival(current, err) {
			return fmt.Errorf("%w: %s", plan.ErrRedo, err.Error())
		}
		return err
	})
	if err != nil {
		return err
	}

	if len(a.locked) == 0 {
		unlockShared, err := a.locks.lock(ctx, a.tables(), shared)
		if err != nil {
			return err
		}
		defer unlockShared()
	}
	return a.commit(ctx, a.plan)
}

// drawUp makes the plan, and puts its new objects in the store.
func (a *attempt) drawUp(ctx context.Context, current *catalog.Catalog) (err error) {
	a.plan, err = plan.New(a.job, a.memory, current, a.options)
	if err != nil {
		return err
	}
	if err := a.draft(ctx, a.plan); err != nil {
		return err
	}
	return a.plan.Finish(ctx)
}

// lostFileToRival reports whether planning may have failed only because a rival replaced a file, which gc then took.
func (a *attempt) lostFileToRival(planned *catalog.Catalog, err error) bool {
	isMissing := errors.Is(err, catalog.ErrGone) || errors.Is(err, store.ErrNotFound)
	if !isMissing || len(a.locked) > 0 {
		return false
	}
	return a.log.View().Seq() > planned.View().Seq()
}
