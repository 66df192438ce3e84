package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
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
	// isFirst is set at the first version of a run that has the table, when the root may hold pieces that the source no longer knows.
	isFirst bool
	// keepsRows is set if the source says that the version only moved rows between files.
	keepsRows bool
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
	change.Ended, needed = t.compare(im.wanted[step.id], step, im.outdatedBy(t, change))
	if err := im.makeChange(ctx, step, t, change, needed); err != nil {
		return nil, im.prefixed(fmt.Sprintf("table %s:", change.After), err)
	}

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
	for _, p := range t.held {
		p.RowsDeleted = im.recordsChanges
	}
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
		return names.Table{}, nil, im.prefixed(fmt.Sprintf("table %s:", name), err)
	}
	return name, definition, nil
}

// quietly is a notice that goes nowhere.
func quietly(string, ...any) {}

// outdated says which of the pieces that a table keeps must be made again.
type outdated struct {
	all, inlined bool
}

func (o outdated) has(p *placedPiece) bool { return o.all || o.inlined && p.Inlined != nil }

// outdatedBy returns all pieces for new columns. Inlined rows get a file for each partition, so a mirror writes them
// again for new keys, as one that began at this version would.
func (im *importer) outdatedBy(t *table, change *plan.TableReplay) outdated {
	isSameKey := func(a, b *records.PartitionKey) bool { return proto.Equal(a, b) }
	keepsKeys := slices.EqualFunc(t.definition.GetPartitionBy(), change.Definition.PartitionBy, isSameKey)
	return outdated{all: change.Reshaped, inlined: im.isMirror && !keepsKeys}
}

// compare returns the held pieces that must end, and the wanted ones that must be made. Unless some are
// outdated, it looks only at those that the step names.
func (t *table) compare(wanted map[string]*placedPiece, step tableStep, stale outdated) (ended []*plan.PieceFiles, needed []*placedPiece) {
	var signatures []string
	for _, p := range slices.Concat(step.ended, step.begun) {
		signatures = append(signatures, p.Signature)
	}
	if stale.all || stale.inlined || step.isFirst {
		signatures = slices.AppendSeq(signatures, maps.Keys(t.held))
		signatures = slices.AppendSeq(signatures, maps.Keys(wanted))
	}
	slices.Sort(signatures)

	for _, signature := range slices.Compact(signatures) {
		ours, theirs := t.held[signature], wanted[signature]
		if ours != nil && theirs != nil && !stale.has(theirs) {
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
