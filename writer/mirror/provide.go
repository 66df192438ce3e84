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
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// On its way to the newest version a mirror takes in each one between, so that their changes are on record, unless they are
// more than these. It then jumps, which is as good for a replica, and a change feed gets a mirror of its own.
const (
	mostSteps        = 256
	mostFilesInSteps = 4096
)

// errUnrelated means that a mirror cannot lead to the versions that are wanted.
var errUnrelated = errors.New("the mirror has another history")

// provide finds a mirror that has what is wanted, or else adds to the one that lacks least, or else makes one.
func (t *table) provide(ctx context.Context, w want, isNewest bool) (*mirror, error) {
	if w.first.Aside {
		return t.makeMirror(ctx, w)
	}
	complete, base, err := t.survey(ctx, w)
	if err != nil || complete != nil {
		return complete, err
	}
	if base == nil {
		return t.makeMirror(ctx, w)
	}

	err = t.extend(ctx, base, w, isNewest)
	if err == nil {
		return base, nil
	}
	if isBeyondHelp(ctx, err) {
		return nil, err
	}
	t.Logger.Debug("a mirror could not go on, so another is made", "table", w.name.String(), "error", err)
	return t.makeMirror(ctx, w)
}

// isBeyondHelp reports whether another way to the same version would fail alike.
func isBeyondHelp(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrDenied)
}

// survey returns a mirror that has all that is wanted, or else the best to add it to, if there is any.
func (t *table) survey(ctx context.Context, w want) (complete, base *mirror, err error) {
	baseEnd := int64(-1)
	for _, s := range t.folder.near(w.first.ID) {
		state, err := s.refresh(ctx)
		if errors.Is(err, lsm.ErrNoLake) || errors.Is(err, errLost) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}

		isComplete, mayGoOn, err := t.assess(ctx, state, w)
		if err != nil {
			return nil, nil, s.judge(err)
		}
		if (isComplete || mayGoOn) && t.isOutdated(ctx, s, state) {
			s.Discard()
			continue
		}
		if isComplete {
			return s, nil, nil
		}
		if mayGoOn && !s.isOutgrown() && state.Head.Snapshot > baseEnd {
			base = s
			baseEnd = state.Head.Snapshot
		}
	}
	return nil, base, nil
}

// isOutdated looks, once, at one file that a mirror from an earlier process has pinned. If a table has been copied over
// itself, its versions are the same but its files are not, and every read through that mirror would fail.
func (t *table) isOutdated(ctx context.Context, s *mirror, state *catalog.Catalog) bool {
	wasTrusted := s.isTrusted.Swap(true)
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
	object, err := s.Data().Object(file.Objects[at].Name, file.Objects[at].Size, file.Objects[at].Version)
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
	gap, err := hasGap(ctx, state, w.first.ID, min(end, w.last.ID))
	if err != nil {
		return false, false, err
	}
	if gap && !t.latest().summary.HasNoHistory {
		return false, false, nil
	}
	if end < w.last.ID {
		return false, true, nil
	}

	isComplete, err = has(ctx, state, w.last)
	return isComplete, false, err
}

func (t *table) makeMirror(ctx context.Context, w want) (*mirror, error) {
	made, err := t.folder.mirror(mirrorName(w.first, w.last), true)
	if err != nil {
		return nil, err
	}
	made.isTrusted.Store(true)
	err = t.extend(ctx, made, w, false)
	if err == nil {
		return made, nil
	}

	state := made.state.Load()
	if state == nil || state.Head.Snapshot < 0 {
		made.Discard()
	}
	return nil, err
}

// extend adds to a mirror what it lacks. With stepwise, it tries to take the versions on the way too.
func (t *table) extend(ctx context.Context, s *mirror, w want, stepwise bool) error {
	if stepwise {
		err := s.change(ctx, func(state *catalog.Catalog) error { return t.add(ctx, s, state, w, true) })
		if err == nil || isBeyondHelp(ctx, err) || errors.Is(err, errUnrelated) {
			return err
		}
		// A version on the way may have lost its files.
	}
	return s.change(ctx, func(state *catalog.Catalog) error { return t.add(ctx, s, state, w, false) })
}

func (t *table) add(ctx context.Context, s *mirror, state *catalog.Catalog, w want, stepwise bool) error {
	isComplete, mayGoOn, err := t.assess(ctx, state, w) // another process may have been at work
	if err != nil || isComplete {
		return err
	}
	isEmpty := state.Head.Snapshot < 0
	if !isEmpty && !mayGoOn {
		return errUnrelated
	}

	source := t.sightOf(w.last)
	versions, err := source.between(ctx, w.first, w.last)
	if err != nil {
		return err
	}
	if !isEmpty {
		versions, err = source.withApproach(ctx, state, versions, stepwise)
		if err != nil {
			return err
		}
	}

	in := &intake{shop: t.shop, mirror: s, table: t.id, name: w.name}
	return in.run(ctx, source.state, versions)
}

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
