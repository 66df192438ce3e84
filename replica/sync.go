package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// syncing is the only code that writes to a replica. It has the replica's whole lock, and one connection.
type syncing struct {
	*Pool
	*replica
	ctx     context.Context
	home    *home
	session *engine.Session
	table   query.Table
	result  *api.SyncResult
}

// errUnusable means that a replica cannot be brought up to date, and must be built again.
var errUnusable = errors.New("the replica cannot follow")

// lakeError marks a failure to read the lake, which is no reason to give up a replica.
type lakeError struct{ error }

func (e lakeError) Unwrap() error { return e.error }

func (u *use) sync(r *replica, table query.Table, distrusted bool) (report *api.TableReport, err error) {
	report = &api.TableReport{Table: table.Name.String(), Cache: hit}
	for again := true; again; {
		again = false
		err = u.home.engine.With(u.life, func(s *engine.Session) error {
			report.Sync = &api.SyncResult{To: table.Point.Label()}
			work := &syncing{u.Pool, r, u.life, u.home, s, table, report.Sync}
			if !distrusted {
				problem := work.follow(report)
				if problem == nil || errors.As(problem, &lakeError{}) || errors.Is(problem, engine.ErrRestarted) || errors.Is(problem, engine.ErrMemory) || u.life.Err() != nil {
					return problem
				}
				if !errors.Is(problem, errUnusable) {
					u.logger.Warn("a replica failed, and is built again", "table", table.Name.String(), "error", u.home.scratch.Hide(problem))
				}
				if distrusted = true; s.Invalidated() {
					again = true
					return problem
				}
			}
			work.result = &api.SyncResult{To: table.Point.Label()}
			report.Sync, report.Cache = work.result, rebuild
			return work.rebuild()
		})
	}
	if err != nil {
		r.version = ""
		return nil, fmt.Errorf("table %s: %w", table.Name, u.home.scratch.Hide(err))
	}
	map[string]*atomic.Int64{hit: &u.hits, reattach: &u.reattaches, rebuild: &u.rebuilds}[report.Cache].Add(1)
	return report, nil
}

// follow attaches the replica if need be, and applies what has changed since its watermark.
func (w *syncing) follow(report *api.TableReport) error {
	if w.mark != nil && w.generation == w.session.Generation && !w.isIntact() {
		return errUnusable
	}
	if w.mark == nil || w.generation != w.session.Generation {
		if _, err := os.Stat(w.file); err != nil {
			return errUnusable
		}
		report.Cache = reattach
		if err := errors.Join(w.detach(w.session), w.attach(w.session)); err != nil || w.mark == nil {
			return cmp.Or(err, errUnusable)
		}
	}
	w.result.From = w.mark.Label
	current, err := w.checkContinues()
	if w.result.Skipped = current; err == nil && !current {
		err = w.applyChanges()
	}
	if err != nil {
		return err
	}
	return w.finish()
}

// checkContinues fails with errUnusable unless the watermark is of this table's own history.
func (w *syncing) checkContinues() (current bool, err error) {
	if len(w.mark.Parts) != len(w.table.Parts) {
		return false, errUnusable
	}
	current = true
	for i, part := range w.table.Parts {
		mark := w.mark.Parts[i]
		if mark.Lake != part.Root.LakeID() || mark.Table != part.State.ID || mark.Since > part.State.Since {
			return false, errUnusable
		}
		if mark.Since == part.State.Since && mark.Micros == part.State.Micros {
			continue
		}
		current = false
		err := part.Root.Read(w.ctx, func(c *catalog.Catalog) error {
			then, err := c.Table(w.ctx, mark.Table, max(mark.Snapshot, c.Head.Oldest))
			if err == nil && (then == nil || then.Since != mark.Since || then.Micros != mark.Micros) {
				return errUnusable
			}
			return err
		})
		if err != nil {
			return false, fromLake(err)
		}
	}
	return current, nil
}

func fromLake(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnusable), fault.NotFound.Is(err), errors.Is(err, catalog.ErrGone): // the history has expired
		return errUnusable
	}
	return lakeError{err}
}

// finish builds the indexes that are missing or worn, and makes the table's name stand for the replica.
func (w *syncing) finish() (err error) {
	wanted := w.wantedIndexes(w.table)
	rows, _, _ := w.table.Totals()
	worn := len(wanted) > 0 && w.mark.Churn > w.options.ReindexFloor && w.mark.Churn > rows/4
	if worn || !slices.Equal(wanted, w.mark.Indexes) {
		if err := w.setIndexes(w.session, wanted); err != nil {
			return err
		}
		if worn {
			w.reindexes.Add(1)
		}
		if err := w.session.Exec("FORCE CHECKPOINT " + names.Identifier(w.alias)); err != nil {
			return err
		}
	}
	if err := w.checkSize(); err != nil {
		return err
	}
	definition := w.selectSQL(w.table.Columns())
	if err := w.declare(w.session, w.table.Name, definition, func() error { return w.table.Name.Declare(w.session, definition, nil) }); err != nil {
		return err
	}
	if w.identity, err = os.Stat(w.file); err == nil {
		w.version = w.table.Version()
	}
	return err
}

// declare makes a name stand for a definition, unless it does already.
func (p *Pool) declare(s *engine.Session, name query.Name, definition string, create func() error) error {
	name.Table, definition = name.Fold(), fmt.Sprint(s.Generation, definition)
	p.declaring.Lock()
	defer p.declaring.Unlock()
	if p.declared[name.String()] == definition {
		return nil
	}
	err := create()
	if err == nil {
		p.declared[name.String()] = definition
	}
	return err
}
