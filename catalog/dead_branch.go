package catalog

import (
	"context"
	"slices"
	"strings"
	"time"
)

// findBases sets bases. On the way it reports all the records of the branches whose grace period is over.
func (s *deadSearch) findBases(ctx context.Context, cutoff time.Time) error {
	for _, branch := range s.Head.Branches {
		s.bases = append(s.bases, span{first: branch.Base, last: branch.Base})
	}

	ended, err := s.EndedBranches(ctx)
	if err != nil {
		return err
	}
	for _, branch := range ended {
		if branch.EndedMicros > cutoff.UnixMicro() {
			s.bases = append(s.bases, span{first: branch.Base, last: branch.Base})
			continue
		}
		if err := s.deadBranch(ctx, branch); err != nil {
			return err
		}
	}
	return nil
}

// deadBranch reports the branch's own record last, so that a run which is cut short leaves it for the next.
func (s *deadSearch) deadBranch(ctx context.Context, branch *BranchRecord) error {
	err := s.eachKeyOf(ctx, branch, func(key string, file Use, _ *FileRecord) error {
		return s.found(Dead{key: strings.Clone(key), file: file})
	})
	if err != nil {
		return err
	}
	return s.report(pastBranchPrefix + ascending(branch.Id))
}

// EndedBranches returns those that have been published or discarded, and that gc has yet to delete.
func (c *Catalog) EndedBranches(ctx context.Context) (ended []*BranchRecord, err error) {
	for item, err := range scan[BranchRecord](ctx, c.kv, pastBranchPrefix, "") {
		if err != nil {
			return nil, err
		}
		ended = append(ended, item.record)
	}
	return ended, nil
}

// LinesOnRecord returns this state on the main line, on each branch, and on each ended one that gc has yet to delete.
func (c *Catalog) LinesOnRecord(ctx context.Context) ([]*Catalog, error) {
	ended, err := c.EndedBranches(ctx)
	if err != nil {
		return nil, err
	}

	lines := []*Catalog{c}
	for _, branch := range slices.Concat(c.Head.Branches, ended) {
		lines = append(lines, c.onBranch(branch))
	}
	return lines, nil
}
