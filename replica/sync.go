package replica

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// syncer is the only code that writes to a replica. It has the replica's whole lock, and one connection.
type syncer struct {
	ctx     context.Context
	pool    *Pool
	home    *home
	session *engine.Session
	replica *replica
	table   query.Table
	report  *api.TableReport
}

// errUnusable means that a replica cannot be brought up to date, and must be built again.
var errUnusable = errors.New("the replica cannot follow")

// finalError marks a failure that a rebuild would not cure, such as one to read the lake.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// fromLake sorts a failure to read a table's history. If that has expired, only a rebuild can catch up.
func fromLake(err error) error {
	hasExpired := fault.NotFound.Is(err) || errors.Is(err, snapshots.ErrGone) || errors.Is(err, snapshots.ErrTableExpired)
	if hasExpired || errors.Is(err, errUnusable) {
		return errUnusable
	}
	return finalError{err}
}

// sync makes a replica equal a table. One that is distrusted is built again, whatever its watermark says.
// The caller holds the replica's whole lock.
func (p *Pool) sync(h *home, r *replica, table query.Table, distrusted bool) (*api.TableReport, error) {
	report := &api.TableReport{Table: table.Name.String(), Cache: hit}
	brokeEngine := false

	followOrRebuild := func(session *engine.Session) error {
		s := &syncer{ctx: p.life, pool: p, home: h, session: session, replica: r, table: table, report: report}
		if distrusted {
			return s.rebuild()
		}

		err := s.follow()
		if !s.callsForRebuild(err) {
			return err
		}
		if !errors.Is(err, errUnusable) {
			p.logger.Warn("a replica failed, and is built again", "table", table.Name.String(), "error", h.scratch.Hide(err))
		}

		distrusted = true
		if session.Invalidated() {
			brokeEngine = true
			return err
		}
		return s.rebuild()
	}

	err := h.engine.With(p.life, followOrRebuild)
	if brokeEngine { // the rebuild needs a session of the next instance
		err = h.engine.With(p.life, followOrRebuild)
	}
	if err != nil {
		r.version = ""
		return nil, fmt.Errorf("table %s: %w", table.Name, h.scratch.Hide(err))
	}

	p.counters.addUse(report.Cache)
	return report, nil
}

// callsForRebuild reports whether what follow returned is a failure of the replica itself.
func (s *syncer) callsForRebuild(err error) bool {
	if err == nil || s.ctx.Err() != nil {
		return false
	}
	_, isFinal := errors.AsType[finalError](err)
	return !isFinal && !isEngineTrouble(err)
}

// follow attaches the replica if need be, and applies what has changed since its watermark.
func (s *syncer) follow() error {
	s.report.Sync = &api.SyncResult{To: s.table.Point.Label()}
	if err := s.ensureAttached(); err != nil {
		return err
	}
	s.report.Sync.From = s.replica.mark.Label

	isCurrent, err := s.checkContinues()
	if err != nil {
		return err
	}
	s.report.Sync.Skipped = isCurrent

	if !isCurrent {
		if err := s.applyChanges(); err != nil {
			return err
		}
	}
	return s.finish()
}

// ensureAttached fails with errUnusable unless the file is there, and holds a finished replica.
func (s *syncer) ensureAttached() error {
	r := s.replica
	isAttached := r.mark != nil && r.generation == s.session.Generation
	if isAttached {
		if !r.isIntact() {
			return errUnusable
		}
		return nil
	}

	if _, err := os.Stat(r.file); err != nil {
		return errUnusable
	}
	s.report.Cache = reattach

	if err := r.detach(s.session); err != nil { // a rebuild that failed leaves its file attached
		return err
	}
	if err := r.attach(s.session); err != nil {
		return err
	}
	if r.mark == nil {
		return errUnusable
	}
	return nil
}

// checkContinues fails with errUnusable unless the watermark is of this table's own history.
func (s *syncer) checkContinues() (isCurrent bool, err error) {
	marks := s.replica.mark.Parts
	if len(marks) != len(s.table.Parts) {
		return false, errUnusable
	}

	isCurrent = true
	for i, part := range s.table.Parts {
		mark := marks[i]
		isSameTable := mark.Lake == part.Root.LakeID() && mark.Table == part.State.ID
		if !isSameTable || mark.Since > part.State.Since {
			return false, errUnusable
		}
		if mark.isOf(part.State) {
			continue
		}

		isCurrent = false
		then, err := part.EarlierState(s.ctx, mark.Snapshot)
		if err != nil {
			return false, fromLake(err)
		}
		if then == nil || !mark.isOf(then) {
			return false, errUnusable
		}
	}
	return isCurrent, nil
}

// finish readies a replica that has the table's rows, and makes the table's name stand for it.
func (s *syncer) finish() error {
	if err := s.refreshIndexes(); err != nil {
		return err
	}
	if err := s.keepInBudget(); err != nil {
		return err
	}

	definition := s.replica.selectSQL(s.table.Columns())
	create := func() error { return s.table.Name.Declare(s.session, definition, nil) }
	if err := s.pool.declared.ensure(s.session, s.table.Name, definition, create); err != nil {
		return err
	}

	if err := s.replica.noteIdentity(); err != nil {
		return err
	}
	s.replica.version = s.table.Version()
	return nil
}
