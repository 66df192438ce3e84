package mirror

import (
	"context"
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// past gives a history to a lake that keeps none, such as a folder: the versions that this process has seen, after
// those that the table's newest mirror has. Only a mirror can show an old one.
type past struct {
	last *rememberedState
}

const mostRemembered = 4096

// remember returns a state with the versions before it. One whose rows have not changed keeps the id that it had.
func (p *past) remember(ctx context.Context, state lakes.State, mirrors *folder) lakes.State {
	if p.last != nil && p.last.State == state {
		return p.last
	}
	var versions lakes.Versions
	if p.last == nil {
		versions = storedVersions(ctx, mirrors)
	} else {
		versions = p.last.versions
	}

	own := state.Summary().Versions[0]
	if len(versions) == 0 {
		versions = lakes.Versions{own}
	}
	before := versions[len(versions)-1]
	if before.Stamp != own.Stamp {
		next := own
		next.ID = max(own.ID, before.ID+1) // the clock may have gone back
		versions = slices.Concat(versions[max(len(versions)-mostRemembered, 0):], lakes.Versions{next})
	}

	p.last = &rememberedState{State: state, versions: versions}
	return p.last
}

// storedVersions returns those of the mirror that has come furthest. Without them, the lake only gets a new number.
func storedVersions(ctx context.Context, mirrors *folder) (newest lakes.Versions) {
	for _, m := range mirrors.near(math.MaxInt64) {
		versions, err := m.versions(ctx)
		if err != nil || len(versions) == 0 {
			continue
		}
		if newest == nil || versions.Newest() > newest.Newest() {
			newest = versions
		}
	}
	return newest
}

func (m *mirror) versions(ctx context.Context) (versions lakes.Versions, err error) {
	state, err := m.refresh(ctx)
	if err != nil || state.Head.Snapshot < 0 {
		return nil, err
	}
	numbers, err := state.Kept(ctx, state.Head.Snapshot)
	if err != nil {
		return nil, err
	}
	snapshots, err := state.Commits(ctx, numbers[max(len(numbers)-mostRemembered, 0):])
	if err != nil {
		return nil, err
	}

	for _, snapshot := range snapshots {
		versions = append(versions, lakes.Version{ID: snapshot.Number, Micros: snapshot.Micros, Stamp: snapshot.Stamp})
	}
	return versions, nil
}

// rememberedState is a state whose only version is the last of several.
type rememberedState struct {
	lakes.State
	versions lakes.Versions
}

func (r *rememberedState) newest() lakes.Versions { return r.versions[len(r.versions)-1:] }

func (r *rememberedState) Summary() *lakes.Outline {
	summary := *r.State.Summary()
	summary.Versions = r.newest()
	return &summary
}

func (r *rememberedState) Numbers(context.Context, int64) (ids []int64, err error) {
	for _, version := range r.versions {
		ids = append(ids, version.ID)
	}
	return ids, nil
}

func (r *rememberedState) Describe(_ context.Context, ids []int64) (versions lakes.Versions, err error) {
	for _, id := range ids {
		from := r.versions.From(id)
		if len(from) == 0 || from[0].ID != id {
			return nil, errForgotten(r.State.Summary().Kind)
		}
		versions = append(versions, from[0])
	}
	return versions, nil
}

func errForgotten(kind string) error {
	return fault.NotFound.Errorf("a %s keeps no history, so only what was read from it, and is still in the cache, can be read again", kind)
}

// Open can open only the newest. The one before may come with it, as the mirror's last.
func (r *rememberedState) Open(ctx context.Context, versions lakes.Versions) (lakes.Source, error) {
	if versions.Newest() != r.versions.Newest() {
		return nil, errForgotten(r.State.Summary().Kind)
	}
	own := r.State.Summary().Versions
	source, err := r.State.Open(ctx, own)
	if err != nil {
		return nil, err
	}

	outline := *source.Outline()
	outline.Versions = r.newest()
	return renumberedSource{Source: source, outline: &outline, own: own}, nil
}

// renumberedSource is a source of one version, which it shows under another id.
type renumberedSource struct {
	lakes.Source
	outline *lakes.Outline
	own     lakes.Versions
}

func (r renumberedSource) Outline() *lakes.Outline { return r.outline }

func (r renumberedSource) Define(table, _ int64, notice lakes.Notice) (*schema.Definition, error) {
	return r.Source.Define(table, r.own.Newest(), notice)
}

func (r renumberedSource) Pieces(ctx context.Context, tables []int64, _ lakes.Versions, files lakes.Files) ([]*lakes.Piece, error) {
	pieces, err := r.Source.Pieces(ctx, tables, r.own, files)
	if err != nil {
		return nil, err
	}
	for i, piece := range pieces {
		pieces[i] = new(*piece)
		pieces[i].Life = lakes.Life{Begin: r.outline.Versions.Newest(), End: lakes.Open}
	}
	return pieces, nil
}
