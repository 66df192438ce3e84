package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// A source says which pieces a version has, not which rows it changed. For the change feed, a piece that ends
// has its rows deleted and one that begins has them inserted, with three exceptions:
//
//   - A piece that only gets other columns carries its rows on.
//   - So do the pieces of a version that the source calls a compaction.
//   - When a file loses some rows, the piece with the rest carries them on, and only the lost ones are deleted.

// noteRows says what a table's change means for its rows. Needed are the pieces that change.Added was made from,
// and regaining has the signatures of those whose rows get values back that they had lost.
func (im *importer) noteRows(ctx context.Context, step tableStep, change *plan.TableReplay, needed []*placedPiece, regaining map[string]bool) error {
	ended := map[string]*plan.PieceFiles{}
	for _, p := range change.Ended {
		p.RowsDeleted = true
		ended[p.Signature] = p
	}
	for _, p := range change.Added {
		old := ended[p.Signature]
		p.RowsInserted = old == nil || regaining[p.Signature]
		if !p.RowsInserted {
			old.RowsDeleted = false
		}
	}

	if change.Reshaped {
		return nil
	}
	if step.keepsRows && rowsOf(change.Ended) == rowsOf(change.Added) {
		carryAll(change)
		return nil
	}
	return im.noteLostRows(ctx, step, change, needed)
}

func carryAll(change *plan.TableReplay) {
	for _, p := range change.Ended {
		p.RowsDeleted = false
	}
	for _, p := range change.Added {
		p.RowsInserted = false
	}
}

func rowsOf(pieces []*plan.PieceFiles) (rows int64) {
	for _, p := range pieces {
		rows += p.Rows()
	}
	return rows
}

// shrinking is a file whose piece has given way to another, as when it loses rows.
type shrinking struct {
	before, after           *lakes.Piece
	filesBefore, filesAfter *plan.PieceFiles
}

// noteLostRows finds the rows that files have lost, as files of their own.
func (im *importer) noteLostRows(ctx context.Context, step tableStep, change *plan.TableReplay, needed []*placedPiece) error {
	pairs := im.shrinkingFiles(step.id, change, needed)
	removed := make([][]*stage.File, len(pairs))
	onlyLost := make([]bool, len(pairs))
	err := stage.Parallel(ctx, parallelPieces, len(pairs), func(ctx context.Context, i int) (err error) {
		removed[i], err = im.Job.Scope(ctx, func(scope *stage.Job) (files []*stage.File, err error) {
			files, onlyLost[i], err = builder{scope: scope, files: im.files}.lostRows(ctx, pairs[i], change.Definition)
			return files, err
		})
		return err
	})
	if err != nil {
		return err
	}

	for i, pair := range pairs {
		if !onlyLost[i] {
			continue
		}
		pair.filesBefore.RowsDeleted = false
		pair.filesAfter.RowsInserted = false
		change.Removed.Files = append(change.Removed.Files, removed[i]...)

		if im.isMirror {
			lostFrom := pair.before.Signature + " less " + pair.after.Signature
			identities, err := im.identify(lostFrom, pair.after, removed[i], change.Definition)
			if err != nil {
				return err
			}
			change.Removed.Identities = append(change.Removed.Identities, identities...)
		}
	}
	return nil
}

func (s shrinking) lost() int64 { return s.filesBefore.Rows() - s.filesAfter.Rows() }

func (im *importer) shrinkingFiles(table int64, change *plan.TableReplay, needed []*placedPiece) (pairs []shrinking) {
	byFile := map[*lakes.File]shrinking{}
	for _, files := range change.Ended {
		before := im.known[pieceKey{table: table, signature: files.Signature}]
		if before != nil && before.File != nil && before.Problem == nil {
			byFile[before.File] = shrinking{before: before, filesBefore: files}
		}
	}

	for i, after := range needed {
		pair, found := byFile[after.File]
		pair.after = after.Piece
		pair.filesAfter = change.Added[i]
		if found && pair.filesAfter.Rows() > 0 {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// lostRows returns files of the rows that a file has lost. It reports false if the file has also got rows back, or if
// what said which rows it had before is gone.
func (b builder) lostRows(ctx context.Context, pair shrinking, definition *schema.Definition) (files []*stage.File, onlyLost bool, err error) {
	file := pair.after.File
	whole, err := b.conform(ctx, file, b.files.fetched[file], definition)
	if err != nil {
		return nil, false, err
	}
	now, err := b.deletedQuery(ctx, pair.after, whole.Rows)
	if err != nil {
		return nil, false, err
	}
	earlier, err := b.deletedQuery(ctx, pair.before, whole.Rows)
	if errors.Is(err, ErrMissingFile) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}

	const none = "SELECT 0 WHERE false"
	selector := byQuery(fmt.Sprintf("(%s) EXCEPT (%s)", cmp.Or(now, none), cmp.Or(earlier, none)))
	selector.OnlyPicked = true
	cut, err := b.scope.Cut(ctx, whole, definition.Columns, selector)
	if err != nil || cut.Picked != pair.lost() {
		return nil, false, err
	}
	return cut.Removed, true, nil
}
