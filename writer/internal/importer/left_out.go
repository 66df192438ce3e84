package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

const skipAdvice = "pass ‹skip_unsupported› to leave out what cannot be shown"

// checkDefinitions refuses, before anything is committed, every table whose columns cannot be shown at
// some snapshot to import.
func (im *importer) checkDefinitions() error {
	var problems []string
	for _, id := range slices.Sorted(maps.Keys(im.Tables)) {
		err := im.definitionProblem(im.Tables[id])
		if err == nil {
			continue
		}
		im.doubtful[id] = true
		problems = append(problems, err.Error())
	}
	if len(problems) == 0 || im.choice.skipUnsupported {
		return nil
	}

	advice := skipAdvice
	if im.last < 0 {
		advice += ", or choose other tables with ‹table›"
	}
	return fault.Invalid.Errorf("%s; %s", strings.Join(problems, "; "), advice)
}

func (im *importer) definitionProblem(t *ducklake.Table) error {
	var snapshots []int64
	for _, life := range im.definitionLives(t) {
		position := im.position(life.Begin)
		if position < len(im.todo) {
			snapshots = append(snapshots, im.todo[position].ID)
		}
	}
	slices.Sort(snapshots)

	for _, snapshot := range slices.Compact(snapshots) {
		_, _, err := im.define(t, snapshot, func(string) {})
		if err != nil {
			return fmt.Errorf("at snapshot %d, %w", snapshot, err)
		}
	}
	return nil
}

// changeOrLeaveOut is changeTable for a table that may not be fit to show. If the user allows it, the
// root then drops the table, and tries it again whenever its definition changes, and at each run.
func (im *importer) changeOrLeaveOut(ctx context.Context, id, snapshot int64, happened *tableEvents, first bool) (*tableChange, error) {
	if im.leftOut[id] != nil {
		if !happened.redefined {
			return nil, nil
		}
		for _, o := range im.origins[id] {
			happened.origins[o] = true
		}
	}

	var pieces []*piece // changeTable replaces them before it knows that it can make the new ones
	if im.choice.skipUnsupported {
		pieces = im.tables[id].allPieces()
	}
	change, err := im.changeTable(ctx, id, snapshot, happened, first)
	switch {
	case err == nil:
		im.takeBack(id, snapshot, change)
		return change, nil
	case !fault.Invalid.Is(err):
		return nil, err
	case !im.choice.skipUnsupported:
		return nil, fmt.Errorf("%w; or %s", err, skipAdvice)
	}

	if im.leftOut[id] == nil {
		im.leftOut[id] = &records.LeftOut{TableId: id, Snapshot: snapshot, Name: im.lastName(id).String()}
	}
	im.leftOut[id].Reason = err.Error()
	return im.drop(id, pieces), nil
}

// takeBack ends the time for which a table was left out, if it was.
func (im *importer) takeBack(id, snapshot int64, change *tableChange) {
	out := im.leftOut[id]
	if out == nil {
		return
	}
	delete(im.leftOut, id)
	if change == nil { // the DuckLake has dropped it
		im.Job.Notice("%s is left out from snapshot %d until it was dropped: %s", out.Name, out.Snapshot, out.Reason)
		return
	}
	im.Job.Notice("%s is left out from snapshot %d, and is back at %d: %s", out.Name, out.Snapshot, snapshot, out.Reason)
}

func (im *importer) lastName(id int64) names.Table {
	all := im.Tables[id].Names
	last := all[len(all)-1]
	return names.Table{Schema: im.schemaName(last.Schema), Name: last.Name}
}

// stillLeftOut returns the tables that the root lacks at the snapshot in hand.
func (im *importer) stillLeftOut() (tables []*records.LeftOut) {
	for _, id := range slices.Sorted(maps.Keys(im.leftOut)) {
		tables = append(tables, im.leftOut[id])
	}
	return tables
}
