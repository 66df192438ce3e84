package delta

import (
	"context"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// state is a history as far as one version.
type state struct {
	history *history
	head    lakes.Version
}

func newState(ctx context.Context, h *history, newest int64) (*state, error) {
	head, err := h.describe(ctx, h.listing(), newest)
	if err != nil {
		return nil, err
	}
	return &state{history: h, head: head}, nil
}

// Summary has a mark that says nothing, since the table's id may be in a file that a look does not read.
func (s *state) Summary() *lakes.Outline { return s.history.outline(lakes.Versions{s.head}) }

func (t *table) outline(versions lakes.Versions) *lakes.Outline {
	outline := lakes.OutlineOfTable(kind, t.name, kind, versions)
	outline.Data = t.folder.Location
	return outline
}

// Numbers returns the versions that can be rebuilt.
func (s *state) Numbers(ctx context.Context, _ int64) ([]int64, error) {
	listed, err := s.history.listWhole(ctx)
	if err != nil {
		return nil, err
	}
	// Otherwise a log with a gap would pass for one that ends before it.
	if !listed.canRebuild(s.head.ID) {
		return nil, s.history.whyNot(listed, s.head.ID)
	}
	return slices.DeleteFunc(listed.rebuildable(), func(version int64) bool { return version > s.head.ID }), nil
}

// Describe reads the commits of some versions. One that cannot be rebuilt is not there, even if its commit is.
func (s *state) Describe(ctx context.Context, ids []int64) (versions lakes.Versions, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	for _, id := range ids {
		if id < 0 || id > s.head.ID {
			return nil, s.history.noVersion(label(id))
		}
	}

	err = s.history.retryIfChanged(ctx, func() (err error) {
		versions, err = s.history.describeAll(ctx, ids)
		return err
	})
	return versions, err
}

// Labels are the numbers.
func (s *state) Labels(ctx context.Context, table int64) ([]lakes.Label, error) {
	numbers, err := s.Numbers(ctx, table)
	if err != nil {
		return nil, err
	}

	labels := make([]lakes.Label, len(numbers))
	for i, number := range numbers {
		labels[i].Name = label(number)
	}
	return labels, nil
}

func label(version int64) string { return strconv.FormatInt(version, 10) }

// Find takes a number as Labels spells it.
func (s *state) Find(ctx context.Context, _ int64, text string) (lakes.Version, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	isVersion := err == nil && label(id) == text && 0 <= id && id <= s.head.ID
	if !isVersion {
		return lakes.Version{}, s.history.noVersion(text)
	}
	if id == s.head.ID {
		return s.head, nil
	}

	versions, err := s.Describe(ctx, []int64{id})
	if err != nil {
		return lakes.Version{}, err
	}
	return versions[0], nil
}

func (t *table) noVersion(label string) error {
	return fault.NotFound.Errorf("the Delta table %s has no version %s", t.folder.Location, label)
}
