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
	if !stepwise {
		return slices.Concat(described, versions), nil
	}

	steps, err := s.stepsBetween(ctx, last, versions[0])
	return slices.Concat(described, steps, versions), err
}

// stepsBetween returns the versions that lie between two, or none if they are not worth taking in.
func (s *sight) stepsBetween(ctx context.Context, from, to lakes.Version) (lakes.Versions, error) {
	ids, err := s.idsBetween(ctx, from, to)
	if err != nil || len(ids) > mostSteps || s.summary.HasNoHistory {
		return nil, err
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

// idsBetween spares a lake that counts its commits the listing of them all, if they are few.
func (s *sight) idsBetween(ctx context.Context, from, to lakes.Version) (ids []int64, err error) {
	if to.IsNumberedByTime() {
		return s.numbersBetween(ctx, from.ID, to.ID)
	}
	for id := from.ID + 1; id < to.ID && len(ids) <= mostSteps; id++ {
		ids = append(ids, id)
	}
	return ids, nil
}
