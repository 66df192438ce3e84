package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// makeChange makes the files of the pieces that a table needs, and says what that means for its rows.
func (im *importer) makeChange(ctx context.Context, step tableStep, t *table, change *plan.TableReplay, needed []*placedPiece) error {
	for _, p := range needed {
		if p.Problem != nil {
			return p.Problem
		}
	}
	regaining, err := im.findRegaining(ctx, t, needed, change.Definition)
	if err != nil {
		return err
	}
	change.Added, err = im.makePieces(ctx, t, needed, change.Definition, regaining)
	if err != nil {
		return err
	}

	if im.isMirror {
		for i, p := range change.Added {
			p.Identities, err = im.identify(p.Signature, needed[i].Piece, p.Files, change.Definition)
			if err != nil {
				return err
			}
		}
	}
	if !im.recordsChanges {
		return nil
	}
	return im.noteRows(ctx, step, change, needed, regaining)
}

// findRegaining returns the signatures of the held pieces whose files have values for a column that is new to the
// table. That happens when a source goes back to columns that it had dropped.
func (im *importer) findRegaining(ctx context.Context, t *table, needed []*placedPiece, definition *schema.Definition) (map[string]bool, error) {
	added := map[int64]bool{}
	for path := range schema.All(definition.Columns) {
		added[path.Column().Id] = true
	}
	for path := range schema.All(t.definition.GetColumns()) {
		delete(added, path.Column().Id)
	}

	regaining := map[string]bool{}
	if !im.outline.ColumnsMayReturn || len(added) == 0 {
		return regaining, nil
	}
	for _, p := range needed {
		if p.File == nil || !t.holds(p.Signature) {
			continue
		}
		regains, err := builder{scope: im.Job, files: im.files}.hasAnyOf(ctx, p.File, definition, added)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.place(), err)
		}
		regaining[p.Signature] = regains
	}
	return regaining, nil
}

// hasAnyOf reports whether a source's file has, or the source knows, its values for any of some columns.
func (b builder) hasAnyOf(ctx context.Context, file *lakes.File, definition *schema.Definition, ids map[int64]bool) (bool, error) {
	pinned, err := b.files.pin(ctx, file)
	if err != nil {
		return false, err
	}
	parsed, reading, err := b.bind(ctx, file, pinned.File, definition)
	if err != nil {
		return false, err
	}

	for path := range schema.All(parsed.Columns) {
		if ids[path.Column().Id] {
			return true, nil
		}
	}
	for id, value := range reading.Constants {
		if ids[id] && value != nil {
			return true, nil
		}
	}
	return false, nil
}

// makePieces makes files with a definition's columns. Where it can, it alters those that the table holds.
func (im *importer) makePieces(ctx context.Context, t *table, needed []*placedPiece, definition *schema.Definition, regaining map[string]bool) ([]*plan.PieceFiles, error) {
	holdsAny := slices.ContainsFunc(needed, func(p *placedPiece) bool { return t.holds(p.Signature) })
	canAlter := holdsAny && !im.isMirror && keepsValues(t.definition.Columns, definition.Columns)
	isAltered := func(p *placedPiece) bool { return canAlter && t.holds(p.Signature) && !regaining[p.Signature] }

	if err := im.files.fetch(ctx, slices.DeleteFunc(slices.Clone(needed), isAltered)); err != nil {
		return nil, err
	}

	if im.isMirror { // it takes in few versions, so counting those would show nothing
		im.Job.Begin("preparing files", int64(len(needed)))
	}
	made := make([]*plan.PieceFiles, len(needed))
	err := stage.Parallel(ctx, parallelPieces, len(needed), func(ctx context.Context, i int) error {
		p := needed[i]
		files, err := im.Job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
			if isAltered(p) {
				return scope.Evolve(ctx, t.held[p.Signature].Files, t.definition.Columns, definition.Columns)
			}
			return builder{scope: scope, files: im.files}.build(ctx, p.Piece, definition)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", p.place(), err)
		}
		made[i] = &plan.PieceFiles{Signature: p.Signature, Files: files}
		if im.isMirror {
			im.Job.Advance(1)
		}
		return nil
	})
	return made, err
}

// place says where a piece's rows are, for messages.
func (p *placedPiece) place() string {
	if p.File == nil {
		return p.Inlined.Name
	}
	return p.File.Location.String()
}

// keepsValues reports whether altering a piece's files gives what reading it afresh would. A
// default is cast to a column's present type, so after a change of either it may not.
func keepsValues(before, after []*schema.Column) bool {
	for _, c := range after {
		old := footer.Counterpart(before, c)
		if old == nil {
			continue
		}

		sameDefault := (old.InitialDefault == nil) == (c.InitialDefault == nil) && old.GetInitialDefault() == c.GetInitialDefault()
		if !schema.SameType(old, c) || !sameDefault || !keepsValues(old.Children, c.Children) {
			return false
		}
	}
	return true
}
