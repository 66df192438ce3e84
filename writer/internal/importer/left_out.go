package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

const skipAdvice = "pass ‹skip_unsupported› to leave out what cannot be shown"

// checkDefinitions refuses, before anything is committed, every table whose columns cannot be shown at
// some version to import.
func (im *importer) checkDefinitions() error {
	var problems []string
	for _, id := range slices.Sorted(maps.Keys(im.outline.Tables)) {
		if err := im.checkDefinitionsOf(id); err != nil {
			im.doubtful[id] = true
			problems = append(problems, err.Error())
		}
	}
	if len(problems) == 0 || im.choice.skipUnsupported {
		return nil
	}

	if im.isMirror {
		return fault.Invalid.Errorf("%s", strings.Join(problems, "; "))
	}
	advice := skipAdvice
	if im.last < 0 {
		advice += ", or choose other tables with ‹table›"
	}
	return fault.Invalid.Errorf("%s; %s", strings.Join(problems, "; "), advice)
}

func (im *importer) checkDefinitionsOf(id int64) error {
	for _, version := range im.redefinedAt(id) {
		if _, _, err := im.define(id, version, quietly); err != nil {
			return im.prefixed(fmt.Sprintf("at snapshot %d,", version), err)
		}
	}
	return nil
}

// explainProblem says which table has a piece that cannot be shown, and what an import can do about it.
func (im *importer) explainProblem(p *lakes.Piece) error {
	if im.isMirror {
		return p.Problem
	}
	return fmt.Errorf("table %s: %w; or %s", im.outline.Tables[p.Table].LastName(), p.Problem, skipAdvice)
}

// changeOrLeaveOut is changeTable for a table that may not be fit to show. If the user allows it, the
// root then drops the table, and tries it again whenever its definition changes, and at each run.
func (im *importer) changeOrLeaveOut(ctx context.Context, step tableStep) (*plan.TableReplay, error) {
	if im.leftOut[step.id] != nil && !step.redefined {
		return nil, nil
	}

	change, err := im.changeTable(ctx, step)
	if fault.Invalid.Is(err) {
		return im.leaveOut(step, err)
	}
	if err != nil {
		return nil, err
	}
	im.takeBack(step, change)
	return change, nil
}

func (im *importer) leaveOut(step tableStep, why error) (*plan.TableReplay, error) {
	if im.isMirror {
		return nil, why
	}
	if !im.choice.skipUnsupported {
		return nil, fmt.Errorf("%w; or %s", why, skipAdvice)
	}

	if im.leftOut[step.id] == nil {
		name := im.outline.Tables[step.id].LastName()
		im.leftOut[step.id] = &records.LeftOut{TableId: step.id, Snapshot: step.version, Name: name.String()}
	}
	im.leftOut[step.id].Reason = why.Error()
	return im.drop(step.id), nil
}

// takeBack ends the time for which a table was left out, if it was.
func (im *importer) takeBack(step tableStep, change *plan.TableReplay) {
	out := im.leftOut[step.id]
	if out == nil {
		return
	}

	delete(im.leftOut, step.id)
	if change == nil { // the source has dropped it
		im.Job.Notice("%s is left out from snapshot %d until it was dropped: %s", out.Name, out.Snapshot, out.Reason)
		return
	}
	im.Job.Notice("%s is left out from snapshot %d, and is back at %d: %s", out.Name, out.Snapshot, step.version, out.Reason)
}

// stillLeftOut returns the tables that the root lacks at the version in hand.
func (im *importer) stillLeftOut() (tables []*records.LeftOut) {
	for _, id := range slices.Sorted(maps.Keys(im.leftOut)) {
		tables = append(tables, im.leftOut[id])
	}
	return tables
}
