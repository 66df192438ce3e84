package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

const revertOperation = "revert"

// revert undoes one commit and keeps the later ones.
func (p *Plan) revert(ctx context.Context, m *api.Revert) error {
	n := m.Snapshot
	snapshot, err := p.readSnapshot(ctx, n)
	if err == nil && n == 0 {
		err = fault.Invalid.Errorf("snapshot 0 made the lake, and cannot be reverted")
	}
	if err == nil {
		_, err = p.readSnapshot(ctx, n-1)
	}
	if err = cmp.Or(err, p.catalog.CheckChanges(ctx, n-1, n)); err != nil {
		return fmt.Errorf("cannot revert snapshot %d: %w", n, err)
	}
	for _, change := range slices.Backward(snapshot.Changes) {
		if change.TableId == 0 {
			err = p.revertView(ctx, n, names.Table{Schema: change.Schema, Name: change.Name})
		} else if !slices.Equal(change.Operations, []string{compactOperation}) {
			err = p.revertTable(ctx, n, change)
		} else if !slices.ContainsFunc(snapshot.Changes, func(c *records.Change) bool { return c.Operations[0] != compactOperation }) {
			err = fault.Invalid.Errorf("it only compacted files, and changed no row")
		}
		if err != nil {
			return fmt.Errorf("cannot revert snapshot %d: %w", n, err)
		}
	}
	return nil
}

func (p *Plan) revertView(ctx context.Context, n int64, name names.Table) error {
	b, err := p.bind(ctx, name)
	if err != nil {
		return err
	}
	before, err := p.catalog.Lookup(ctx, n-1, name)
	if err != nil {
		return err
	}
	after, err := p.catalog.Lookup(ctx, n, name)
	if err != nil {
		return err
	}
	if (after == nil) != (b.was == nil) || after != nil && after.Begin != b.was.Begin {
		return fault.Conflict.Errorf("a later commit has changed view %s", name)
	}
	if b.view, b.viewOperations = nil, append(b.viewOperations, revertOperation); before != nil {
		b.view = before.View
	}
	return nil
}

func (p *Plan) revertTable(ctx context.Context, n int64, change *records.Change) error {
	t, err := p.load(ctx, change.TableId)
	if err != nil {
		return err
	}
	before, err := p.catalog.Table(ctx, change.TableId, n-1)
	if err != nil {
		return err
	}
	after, err := p.catalog.Table(ctx, change.TableId, n)
	if err = cmp.Or(err, p.checkUnchanged(t.base), p.list(ctx, t)); err != nil {
		return err
	}
	t.did(revertOperation)
	t.reverts, t.complete = append(t.reverts, n), true
	existed, latest := before != nil && !before.Dropped, t.base.Changed <= n
	redefined := !existed || before.Definition != after.Definition || after.Dropped
	loadedRows := change.RowsInserted > 0 && !slices.Contains(change.Operations, restoreOperation)
	switch {
	case slices.Equal(change.Operations, []string{"seal"}):
		return fault.Invalid.Errorf("it sealed table %s; move the boundary back with rlfs seal ‹reopen›", t.name)
	case t.dropped != after.Dropped, redefined && !latest && !loadedRows:
		return fault.Conflict.Errorf("it changed table %s as a whole, and snapshot %d has changed the table since; use rlfs restore or rlfs alter instead", t.name, t.base.Changed)
	case !existed && latest:
		b, err := p.bind(ctx, t.name)
		if err != nil {
			return err
		}
		return p.dropBound(ctx, b)
	case redefined && latest && t.dropped:
		return cmp.Or(p.undrop(ctx, t, before.FullName()), p.rewind(ctx, t, n-1, revertOperation))
	case redefined && latest:
		err = p.rewind(ctx, t, n-1, revertOperation)
	case redefined:
		p.job.Notice("table %s keeps the columns that snapshot %d gave it, since later commits use them", t.name, n)
		fallthrough
	default:
		err = cmp.Or((&reverting{Plan: p, t: t, n: n}).rows(ctx), p.forgetAdoptions(ctx, t, n-1, n))
	}
	if err != nil || !existed || before.FullName() == after.FullName() {
		return err
	}
	if t.name != after.FullName() {
		return fault.Conflict.Errorf("table %s has been renamed again since", after.FullName())
	}
	b, err := p.bind(ctx, t.name)
	if err != nil {
		return err
	}
	return p.move(ctx, b, before.FullName())
}

// reverting undoes what one snapshot did to a table's rows.
type reverting struct {
	*Plan
	t *table
	n int64
}

func (r *reverting) rows(ctx context.Context) error {
	inserted, deleted, err := r.catalog.Changes(ctx, r.t.base.ID, r.n-1, r.n)
	if err == nil {
		err = r.checkNotUndone(ctx, len(deleted) > 0)
	}
	if err != nil {
		return err
	}
	// A file that is still there goes whole. The rows of the others have been carried into later files.
	live := map[uint64]bool{}
	for _, e := range r.t.stored {
		live[e.Number] = true
	}
	var whole []*member
	moved := slices.DeleteFunc(inserted, func(f catalog.ChangedFile) bool {
		if live[f.Number] {
			whole = append(whole, &member{entry: f.Entry})
		}
		return live[f.Number]
	})
	r.t.take(whole, true)
	if err := r.removeByValue(ctx, moved); err != nil {
		return err
	}
	files, err := r.current(ctx, deleted, nil)
	r.t.add(records.Origin_ORIGIN_INSERTED, files...)
	return err
}

// checkNotUndone refuses to undo a commit twice, or to bring back rows that a restore may have.
func (r *reverting) checkNotUndone(ctx context.Context, deletedRows bool) error {
	numbers, err := r.catalog.History(ctx, r.t.base.ID, r.n+1, r.head)
	if err != nil {
		return err
	}
	later, err := r.catalog.Commits(ctx, numbers)
	for _, snapshot := range later {
		for _, change := range snapshot.GetChanges() {
			if change.TableId == r.t.base.ID && (slices.Contains(change.Reverts, r.n) || deletedRows && slices.Contains(change.Operations, restoreOperation)) {
				return fault.Conflict.Errorf("snapshot %d has reverted it already, or restored table %s", snapshot.Number, r.t.name)
			}
		}
	}
	return err
}

// current returns changed files in the table's present shape, less those that a condition rules out.
func (r *reverting) current(ctx context.Context, changed []catalog.ChangedFile, condition *scalar.Condition) (files []*stage.File, err error) {
	id, each := r.t.base.ID, make([][]*stage.File, len(changed))
	err = r.job.Each(ctx, "reading changes", len(changed), func(ctx context.Context, i int) error {
		then, err := r.catalog.Definition(ctx, id, changed[i].Definition)
		if err != nil {
			return err
		}
		members, err := r.storedMembers(ctx, id, []catalog.Entry{changed[i].Entry}, nil)
		if err == nil {
			each[i], err = r.withLayouts(ctx, id, members)
		}
		if err == nil {
			each[i], err = r.catchUp(ctx, each[i], then, r.t.definition, false)
		}
		return err
	})
	return slices.DeleteFunc(slices.Concat(each...), func(f *stage.File) bool { return !condition.MayHold(f.Stats, f.Rows) }), err
}

// removeByValue deletes as many copies of each row as some files had. Equal rows cannot be told
// apart, so it fails if a later commit has deleted any row equal to one of them.
func (r *reverting) removeByValue(ctx context.Context, moved []catalog.ChangedFile) error {
	files, err := r.current(ctx, moved, nil)
	if err != nil || len(files) == 0 {
		return err
	}
	columns, condition := r.t.definition.Columns, &scalar.Condition{}
	for _, c := range columns {
		condition.All = append(condition.All, within(c, files))
	}
	_, laterDeleted, err := r.catalog.Changes(ctx, r.t.base.ID, r.n, r.head)
	if err != nil {
		return err
	}
	gone, err := r.current(ctx, laterDeleted, condition)
	if err != nil {
		return err
	}
	paths, err := r.job.Paths(ctx, slices.Concat(files, gone))
	if err != nil {
		return err
	}
	wanted := "memory.main." + names.Identifier(uuid.NewString())
	defer r.job.Engine.With(context.WithoutCancel(ctx), func(s *engine.Session) error { return s.Exec("DROP TABLE IF EXISTS " + wanted) }) //nolint:errcheck // it goes with the engine
	err = r.job.Engine.With(ctx, func(s *engine.Session) error {
		if err := r.countCopies(s, wanted, paths[:len(files)]); err != nil {
			return err
		}
		return r.checkNoneGone(s, wanted, paths[len(files):])
	})
	if err != nil {
		return err
	}

	removed, err := r.cutCopies(ctx, condition, wanted)
	if err != nil {
		return err
	}
	if removed != stage.ShapeOf(r.t.definition, files...).Rows {
		return r.changedSince()
	}
	return nil
}

func (r *reverting) changedSince() error {
	return fault.Conflict.Errorf("a later commit has changed or deleted rows that it added to table %s; revert that first, or use rlfs delete", r.t.name)
}

// countCopies makes the table of wanted rows from some files.
func (r *reverting) countCopies(s *engine.Session, wanted string, paths []string) error {
	digests, err := s.Digests(engine.ReadSQL(paths), r.t.definition.Columns, "0")
	if err != nil {
		return err
	}
	return s.Exec(fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT content, count(*) AS copies, -1 AS taker, 0::BIGINT AS taken FROM %s GROUP BY 1", wanted, digests))
}

// checkNoneGone fails if files of deleted rows have a wanted one.
func (r *reverting) checkNoneGone(s *engine.Session, wanted string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	digests, err := s.Digests(engine.ReadSQL(paths), r.t.definition.Columns, "0")
	if err != nil {
		return err
	}

	var overlap bool
	err = s.Row(fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s SEMI JOIN %s USING (content))", digests, wanted), &overlap)
	if err != nil {
		return err
	}
	if overlap {
		return r.changedSince()
	}
	return nil
}

// takeCopiesSQL matches one file's rows with wanted ones, and counts those off. It may be run again
// for the same file, so it first gives back what that file took.
const takeCopiesSQL = `
	UPDATE %[1]s SET copies = copies + taken, taken = 0 WHERE taker = %[2]d;
	CREATE TEMP TABLE matched AS SELECT n, wanted.rowid AS id FROM %[3]s JOIN %[1]s AS wanted USING (content)
		QUALIFY row_number() OVER (PARTITION BY wanted.rowid ORDER BY n) <= copies;
	UPDATE %[1]s AS wanted SET copies = copies - found, taken = found, taker = %[2]d
		FROM (SELECT id, count(*) AS found FROM matched GROUP BY id) WHERE wanted.rowid = id`

// cutCopies goes through the carried files one by one, each taking its share of the wanted rows.
func (r *reverting) cutCopies(ctx context.Context, condition *scalar.Condition, wanted string) (removed int64, err error) {
	members, err := r.members(ctx, r.t, condition)
	if err != nil {
		return 0, err
	}
	members = slices.DeleteFunc(members, func(m *member) bool {
		return m.origin != records.Origin_ORIGIN_CARRIED || m.isStored() && m.entry.Begin <= r.n
	})
	cuts := make([]stage.Cut, len(members))
	r.job.Begin("finding rows", int64(len(members)))
	for i, m := range members {
		selector := stage.Selector{
			Condition: condition,
			Reads:     func(*schema.Column) bool { return true },
			Pick: func(s *engine.Session, rows, number string) (string, error) {
				digests, err := s.Digests(rows, r.t.definition.Columns, number)
				if err != nil {
					return "", err
				}
				return "SELECT n FROM matched", s.Exec(fmt.Sprintf(takeCopiesSQL, wanted, i, digests))
			},
		}
		if cuts[i], err = r.job.Cut(ctx, m.file, r.t.definition.Columns, selector); err != nil {
			return 0, err
		}
		removed += cuts[i].Picked
		r.job.Advance(1)
	}
	r.t.applyCuts(members, cuts)
	return removed, nil
}
