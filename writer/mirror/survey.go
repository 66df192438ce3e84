package mirror

import (
	"context"
	"errors"
	"slices"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// survey returns a mirror that has all that is wanted, or else the best to add it to, if there is any.
func (t *table) survey(ctx context.Context, w want) (complete, base *mirror, err error) {
	baseEnd := int64(-1)
	for _, m := range t.folder.near(w.first.ID) {
		state, err := m.refresh(ctx)
		if errors.Is(err, lsm.ErrNoLake) || errors.Is(err, errLost) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}

		isComplete, mayGoOn, err := t.assess(ctx, state, w)
		if err != nil {
			return nil, nil, m.judge(err)
		}
		if (isComplete || mayGoOn) && t.isOutdated(ctx, m, state) {
			m.Discard()
			continue
		}
		if isComplete {
			return m, nil, nil
		}
		if mayGoOn && !m.isOutgrown() && state.Head.Snapshot > baseEnd {
			base = m
			baseEnd = state.Head.Snapshot
		}
	}
	return nil, base, nil
}

// isOutdated looks, once, at one file that a mirror from an earlier process has pinned. If a table has been copied over
// itself, its versions are the same but its files are not, and every read through that mirror would fail.
func (t *table) isOutdated(ctx context.Context, m *mirror, state *catalog.Catalog) bool {
	wasTrusted := m.isTrusted.Swap(true)
	if wasTrusted || t.latest().summary.HasNoHistory { // there a file that changes makes a new version
		return false
	}
	file, err := state.File(ctx, importer.MirroredID(t.id), state.Head.NextFile-1)
	if err != nil {
		return false
	}

	at := slices.IndexFunc(file.Objects, func(use *catalog.ObjectUse) bool { return use.Version != "" })
	if at < 0 {
		return false
	}
	object, err := m.Data().Object(file.Objects[at].Name, file.Objects[at].Size, file.Objects[at].Version)
	return err == nil && errors.Is(object.CheckPresent(ctx), blockcache.ErrDamaged)
}

// assess reports whether a mirror's state has all that is wanted, and if not, whether later versions could complete it.
func (t *table) assess(ctx context.Context, state *catalog.Catalog, w want) (isComplete, mayGoOn bool, err error) {
	end := state.Head.Snapshot
	if end < w.first.ID {
		return false, end >= 0, nil
	}

	hasFirst, err := has(ctx, state, w.first)
	if err != nil || !hasFirst {
		return false, false, err
	}
	lacksSome, err := t.latest().hasMoreThan(ctx, state, w.first.ID, min(end, w.last.ID))
	if err != nil || lacksSome {
		return false, false, err
	}
	if end < w.last.ID {
		return false, true, nil
	}

	isComplete, err = has(ctx, state, w.last)
	return isComplete, false, err
}

// has reports whether a state has a version.
func has(ctx context.Context, state *catalog.Catalog, version lakes.Version) (bool, error) {
	snapshot, err := state.Snapshot(ctx, version.ID)
	if fault.NotFound.Is(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return snapshot.Stamp == version.Stamp, nil
}

// hasMoreThan reports whether the source has a version that a mirror's state lacks, between two that it has.
func (s *sight) hasMoreThan(ctx context.Context, state *catalog.Catalog, after, upTo int64) (bool, error) {
	if after >= upTo || s.summary.HasNoHistory {
		return false, nil
	}
	ours, err := state.Kept(ctx, upTo)
	if err != nil {
		return false, err
	}
	ours = slices.DeleteFunc(ours, func(n int64) bool { return n <= after })

	snapshots, err := state.Commits(ctx, ours)
	if err != nil {
		return false, err
	}
	hasGap := slices.ContainsFunc(snapshots, func(one catalog.Snapshot) bool { return one.AfterGap })
	if !hasGap {
		return false, nil
	}

	// The source may have the same gap, where it has expired some versions.
	theirs, err := s.numbersBetween(ctx, after, upTo)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(theirs, func(id int64) bool {
		_, isOurs := slices.BinarySearch(ours, id)
		return !isOurs
	}), nil
}
