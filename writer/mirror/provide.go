package mirror

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/store"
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
	if errors.Is(err, blockcache.ErrNoRoom) { // it may be what has filled the cache
		base.release()
	}
	return t.makeMirror(ctx, w)
}

// isBeyondHelp reports whether another way to the same version would fail alike.
func isBeyondHelp(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrDenied)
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

	if errors.Is(err, errUnrelated) { // it has this name, but went another way after a failure
		made.Discard()
		return nil, errLost
	}
	if !made.hasBeenOfUse() {
		made.Discard()
	}
	return nil, err
}

// extend adds to a mirror what it lacks. With stepwise, it tries to take the versions on the way too.
func (t *table) extend(ctx context.Context, m *mirror, w want, stepwise bool) error {
	if stepwise {
		err := m.change(ctx, func(state *catalog.Catalog) error { return t.add(ctx, m, state, w, true) })
		if err == nil || isBeyondHelp(ctx, err) || errors.Is(err, errUnrelated) {
			return err
		}
		// A version on the way may have lost its files.
	}
	return m.change(ctx, func(state *catalog.Catalog) error { return t.add(ctx, m, state, w, false) })
}

func (t *table) add(ctx context.Context, m *mirror, state *catalog.Catalog, w want, stepwise bool) error {
	isComplete, mayGoOn, err := t.assess(ctx, state, w) // another process may have been at work
	if err != nil || isComplete {
		return err
	}
	isEmpty := state.Head.Snapshot < 0
	if !isEmpty && !mayGoOn {
		return errUnrelated
	}

	source := t.sightOf(w.last)
	lacksFirst := !w.isOneVersion() && state.Head.Snapshot < w.first.ID
	if lacksFirst && source.summary.HasNoHistory { // it would bring only the last
		return errForgotten(source.summary.Kind)
	}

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

	in := &intake{shop: t.shop, mirror: m, table: t.id, name: w.name}
	if err := in.run(ctx, source.state, versions); err != nil {
		return err
	}
	if isEmpty {
		return m.writeFirstSize(ctx)
	}
	return nil
}
