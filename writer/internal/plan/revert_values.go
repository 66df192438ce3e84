package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Once a file has been rewritten, a revert can find its rows only by their values. It counts them in a scratch
// table, called wanted here, which has these columns:
//
//	content      a digest of a row's values
//	copies       how many rows with those values are still to be deleted
//	last_file    the last file in which some were found
//	last_found   how many were found there

// deleteByValue deletes as many copies of each row as some files had. Equal rows cannot be told
// apart, so it fails if a later commit has deleted any row equal to one of them.
func (r *reverting) deleteByValue(ctx context.Context, moved []catalog.ChangedFile) error {
	files, err := r.inPresentShape(ctx, moved)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return nil
	}

	condition := withinAll(r.t.definition.Columns, files)
	gone, err := r.deletedSince(ctx, condition)
	if err != nil {
		return err
	}
	paths, err := r.job.Paths(ctx, slices.Concat(files, gone))
	if err != nil {
		return err
	}

	wanted := "memory.main." + names.Identifier(uuid.NewString())
	defer r.dropWanted(ctx, wanted)
	err = r.job.Engine.With(ctx, func(s *engine.Session) error {
		if err := r.countCopies(s, wanted, paths[:len(files)]); err != nil {
			return err
		}
		return r.checkNoneGone(s, wanted, paths[len(files):])
	})
	if err != nil {
		return err
	}

	deleted, err := r.cutCopies(ctx, condition, wanted)
	if err != nil {
		return err
	}
	if deleted != stage.ShapeOf(r.t.definition, files...).Rows {
		return r.rowsChangedSince()
	}
	return nil
}

// deletedSince returns the files of the rows that were deleted after n, less those that a condition rules out.
func (r *reverting) deletedSince(ctx context.Context, condition *scalar.Condition) ([]*stage.File, error) {
	_, deleted, err := r.catalog.Changes(ctx, r.t.base.ID, r.n, r.head)
	if err != nil {
		return nil, err
	}
	files, err := r.inPresentShape(ctx, deleted)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(f *stage.File) bool { return !condition.MayHold(f.Stats, f.Rows) }), nil
}

func (r *reverting) rowsChangedSince() error {
	return fault.Conflict.Errorf("a later commit has changed or deleted rows that it added to table %s; revert that first, or use rlfs delete", r.t.name)
}

// dropWanted ignores a failure, since the table then goes with the engine.
func (r *reverting) dropWanted(ctx context.Context, wanted string) {
	_ = r.job.Engine.With(context.WithoutCancel(ctx), func(s *engine.Session) error {
		return s.Exec("DROP TABLE IF EXISTS " + wanted)
	})
}

const countCopiesSQL = `
	CREATE OR REPLACE TABLE %s AS
	SELECT content, count(*) AS copies, -1 AS last_file, 0::BIGINT AS last_found FROM %s GROUP BY 1`

// countCopies makes the table of wanted rows from some files.
func (r *reverting) countCopies(s *engine.Session, wanted string, paths []string) error {
	digests, err := s.Digests(engine.ReadSQL(paths), r.t.definition.Columns, "0")
	if err != nil {
		return err
	}
	return s.Exec(fmt.Sprintf(countCopiesSQL, wanted, digests))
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
		return r.rowsChangedSince()
	}
	return nil
}

// cutCopies goes through the files that may carry n's rows, one by one, and deletes the wanted rows from each.
func (r *reverting) cutCopies(ctx context.Context, condition *scalar.Condition, wanted string) (deleted int64, err error) {
	files, err := r.draftFiles(ctx, r.t, condition)
	if err != nil {
		return 0, err
	}
	files = slices.DeleteFunc(files, func(f *draftFile) bool {
		isTooOld := f.isStored() && f.entry.Begin < r.n
		return isTooOld || f.origin != records.Origin_ORIGIN_CARRIED
	})

	cuts := make([]stage.Cut, len(files))
	r.job.Begin("finding rows", int64(len(files)))
	for i, f := range files {
		cuts[i], err = r.job.Cut(ctx, f.file, r.t.definition.Columns, r.copiesSelector(condition, wanted, i))
		if err != nil {
			return 0, err
		}
		deleted += cuts[i].Picked
		r.job.Advance(1)
	}

	r.t.applyCuts(files, cuts)
	return deleted, nil
}

// matchCopiesSQL matches one file's rows with wanted ones, and counts those off. It may be run again
// for the same file, so it first undoes that file's last run.
const matchCopiesSQL = `
	UPDATE %[1]s SET copies = copies + last_found, last_found = 0 WHERE last_file = %[2]d;
	CREATE TEMP TABLE matched AS SELECT n, wanted.rowid AS id FROM %[3]s JOIN %[1]s AS wanted USING (content)
		QUALIFY row_number() OVER (PARTITION BY wanted.rowid ORDER BY n) <= copies;
	UPDATE %[1]s AS wanted SET copies = copies - found, last_found = found, last_file = %[2]d
		FROM (SELECT id, count(*) AS found FROM matched GROUP BY id) WHERE wanted.rowid = id`

func (r *reverting) copiesSelector(condition *scalar.Condition, wanted string, file int) stage.Selector {
	pick := func(s *engine.Session, rows, number string) (string, error) {
		digests, err := s.Digests(rows, r.t.definition.Columns, number)
		if err != nil {
			return "", err
		}
		if err := s.Exec(fmt.Sprintf(matchCopiesSQL, wanted, file, digests)); err != nil {
			return "", err
		}
		return "SELECT n FROM matched", nil
	}
	return stage.Selector{Condition: condition, Reads: everyColumn, Pick: pick}
}
