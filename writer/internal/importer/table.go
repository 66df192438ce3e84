package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// table is a table as the root has it at the version in hand.
type table struct {
	name       names.Table
	definition *schema.Definition
	// held are its pieces, by their signatures.
	held map[string]*plan.PieceFiles
}

// holds is false for a nil table.
func (t *table) holds(signature string) bool { return t != nil && t.held[signature] != nil }

// A source's table ids start at zero, which in a root is no table's.
func rootID(source int64) uint64 { return uint64(source) + 1 }
func sourceID(root uint64) int64 { return int64(root - 1) }

// tableStep is one table at one version.
type tableStep struct {
	id, version int64
	*tableEvents
	// isFirst is set at the first version of a run, when the root may hold pieces that the source no longer knows.
	isFirst bool
}

// follow brings what is wanted of a table up to a version.
func (im *importer) follow(step tableStep) {
	if im.wanted[step.id] == nil {
		im.wanted[step.id] = map[string]*placedPiece{}
	}
	for _, p := range step.ended {
		delete(im.wanted[step.id], p.Signature)
	}
	for _, p := range step.begun {
		im.wanted[step.id][p.Signature] = p
	}
}

// changeTable works out a table's change at a version and makes its files. It returns nil if there is no
// change. After an error the table is as it was.
func (im *importer) changeTable(ctx context.Context, step tableStep) (*plan.TableReplay, error) {
	t := im.tables[step.id]
	if t == nil {
		t = &table{held: map[string]*plan.PieceFiles{}}
	}
	change := &plan.TableReplay{ID: rootID(step.id), Before: t.name, After: t.name, Definition: t.definition}
	if step.redefined {
		if err := im.redefine(step, t, change); err != nil {
			return nil, err
		}
	}
	if change.Definition == nil {
		return im.drop(step.id), nil
	}

	var needed []*placedPiece
	change.Ended, needed = t.compare(im.wanted[step.id], step, change.Reshaped)
	added, err := im.makePieces(ctx, t, needed, change.Definition)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", change.After, err)
	}
	change.Added = added

	t.apply(change)
	im.tables[step.id] = t
	sameFiles := len(change.Ended) == 0 && len(change.Added) == 0
	if change.Before == change.After && !change.Redefined && sameFiles {
		return nil, nil
	}
	return change, nil
}

func (t *table) apply(change *plan.TableReplay) {
	t.name = change.After
	t.definition = change.Definition
	for _, p := range change.Ended {
		delete(t.held, p.Signature)
	}
	for _, p := range change.Added {
		t.held[p.Signature] = p
	}
}

// drop takes a table out of the root, if it is there.
func (im *importer) drop(id int64) *plan.TableReplay {
	t := im.tables[id]
	if t == nil {
		return nil
	}
	delete(im.tables, id)
	return &plan.TableReplay{ID: rootID(id), Before: t.name, Definition: t.definition, Ended: slices.Collect(maps.Values(t.held))}
}

// redefine gives a change the table's name and definition at its version.
func (im *importer) redefine(step tableStep, t *table, change *plan.TableReplay) (err error) {
	change.After, change.Definition, err = im.define(step.id, step.version, im.Job.Notice)
	if err != nil || change.Definition == nil {
		return err
	}

	change.Reshaped = !schema.SameColumns(t.definition.GetColumns(), change.Definition.Columns)
	if !change.Reshaped {
		change.Definition.NextColumnId = t.definition.NextColumnId // so that a column added later does not change this snapshot
	}
	change.Redefined = !proto.Equal(t.definition, change.Definition)
	return nil
}

// define returns a table's name and definition at a version, or nothing if it is not there then.
func (im *importer) define(id, version int64, notice lakes.Notice) (names.Table, *schema.Definition, error) {
	t := im.outline.Tables[id]
	if t == nil {
		return names.Table{}, nil, nil
	}
	name, exists := t.NameAt(version)
	if !exists {
		return names.Table{}, nil, nil
	}
	if err := checkName("table", name, ""); err != nil {
		return names.Table{}, nil, err
	}

	noticeOfTable := func(format string, args ...any) {
		notice("table %s: "+format, slices.Concat([]any{name}, args)...)
	}
	definition, err := im.source.Define(id, version, noticeOfTable)
	if err != nil {
		return names.Table{}, nil, fmt.Errorf("table %s: %w", name, err)
	}
	return name, definition, nil
}

// quietly is a notice that goes nowhere.
func quietly(string, ...any) {}

// compare returns the held pieces that must end, and the wanted ones that must be made. With new
// columns that is all of them. Otherwise it looks only at those that the step names.
func (t *table) compare(wanted map[string]*placedPiece, step tableStep, reshaped bool) (ended []*plan.PieceFiles, needed []*placedPiece) {
	var signatures []string
	for _, p := range slices.Concat(step.ended, step.begun) {
		signatures = append(signatures, p.Signature)
	}
	if reshaped || step.isFirst {
		signatures = slices.AppendSeq(signatures, maps.Keys(t.held))
		signatures = slices.AppendSeq(signatures, maps.Keys(wanted))
	}
	slices.Sort(signatures)

	for _, signature := range slices.Compact(signatures) {
		ours, theirs := t.held[signature], wanted[signature]
		if ours != nil && theirs != nil && !reshaped {
			continue
		}
		if ours != nil {
			ended = append(ended, ours)
		}
		if theirs != nil {
			needed = append(needed, theirs)
		}
	}
	slices.SortFunc(needed, byPosition)
	return ended, needed
}

// makePieces makes files with a definition's columns. Where it can, it alters those that the table holds.
func (im *importer) makePieces(ctx context.Context, t *table, needed []*placedPiece, definition *schema.Definition) ([]*plan.PieceFiles, error) {
	holdsAny := slices.ContainsFunc(needed, func(p *placedPiece) bool { return t.holds(p.Signature) })
	canAlter := holdsAny && keepsValues(t.definition.Columns, definition.Columns)
	isAltered := func(p *placedPiece) bool { return canAlter && t.holds(p.Signature) }

	for _, p := range needed {
		if p.Problem != nil {
			return nil, p.Problem
		}
	}
	if err := im.files.fetch(ctx, slices.DeleteFunc(slices.Clone(needed), isAltered)); err != nil {
		return nil, err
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
