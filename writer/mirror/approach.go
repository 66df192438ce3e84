package mirror

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// On its way to the newest version a mirror takes in each one between, so that their changes are on record, unless they are
// more than these. It then jumps, which is as good for a replica, and a change feed gets a mirror of its own.
const (
	mostSteps        = 256
	mostFilesInSteps = 4096
)

// withApproach makes some versions go on from a mirror's last. That comes first, if the source still has it, and with
// stepwise so do those after it, unless they are too many.
func (s *sight) withApproach(ctx context.Context, state *catalog.Catalog, versions lakes.Versions, stepwise bool) (lakes.Versions, error) {
	end := state.Head.Snapshot
	versions = versions.From(end + 1)
	described, err := s.state.Describe(ctx, []int64{end})
	if fault.NotFound.Is(err) { // then the importer goes by the lake's marks
		return versions, nil
	}
	if err != nil {
		return nil, err
	}

	last := described[0]
	isSame, err := has(ctx, state, last)
	if err != nil {
		return nil, err
	}
	if !isSame {
		return nil, errUnrelated
	}
	return s.wayFrom(ctx, last, versions, stepwise)
}

// wayFrom returns a version, the steps after it if any are taken, and some later versions.
func (s *sight) wayFrom(ctx context.Context, last lakes.Version, versions lakes.Versions, stepwise bool) (lakes.Versions, error) {
	skipped, err := s.idsBetween(ctx, last, versions[0])
	if err != nil {
		return nil, err
	}
	var steps lakes.Versions
	if stepwise {
		steps, err = s.stepsOf(ctx, skipped)
		if err != nil {
			return nil, err
		}
	}

	// Without the mark, a compaction would be taken to keep the rows of the mirror's last, which a skipped version has changed.
	next := versions[0]
	next.AfterGap = len(steps) < len(skipped)
	return slices.Concat(lakes.Versions{last}, steps, lakes.Versions{next}, versions[1:]), nil
}

// stepsOf returns the versions that have some ids, or none if they are not worth taking in.
func (s *sight) stepsOf(ctx context.Context, ids []int64) (lakes.Versions, error) {
	if len(ids) > mostSteps || s.summary.HasNoHistory {
		return nil, nil
	}
	steps, err := s.describe(ctx, ids)
	if err != nil {
		return nil, err
	}

	var files int64
	for _, step := range steps {
		for _, change := range step.Changes {
			files += change.FilesAdded
		}
	}
	if files > mostFilesInSteps {
		return nil, nil
	}
	return steps, nil
}

// idsBetween spares a lake that counts its commits the listing of them all, if they are few. Of many, it may return only
// enough to show that they are more than mostSteps.
func (s *sight) idsBetween(ctx context.Context, from, to lakes.Version) (ids []int64, err error) {
	if to.IsNumberedByTime() {
		return s.numbersBetween(ctx, from.ID, to.ID)
	}
	for id := from.ID + 1; id < to.ID && len(ids) <= mostSteps; id++ {
		ids = append(ids, id)
	}
	return ids, nil
}
