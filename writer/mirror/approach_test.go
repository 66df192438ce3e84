package mirror

import (
	"context"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/test/assert"
)

// line is a state that has only versions.
type line struct {
	lakes.State
	versions lakes.Versions
}

func (l line) Numbers(context.Context, int64) (ids []int64, err error) {
	for _, version := range l.versions {
		ids = append(ids, version.ID)
	}
	return ids, nil
}

func (l line) Describe(_ context.Context, ids []int64) (lakes.Versions, error) {
	isUnwanted := func(v lakes.Version) bool { return !slices.Contains(ids, v.ID) }
	return slices.DeleteFunc(slices.Clone(l.versions), isUnwanted), nil
}

// Times, unlike counts, do not show a gap by themselves.
func TestAJumpOverVersionsThatAreNumberedByTimeIsMarked(t *testing.T) {
	const micros = 1 << 50
	all := lakes.Versions{{ID: micros}, {ID: micros + 1000}, {ID: micros + 2000}}
	s := &sight{shop: &shop{versions: memo.New[versionKey, lakes.Version](1 << 20)}, state: line{versions: all}, summary: &lakes.Outline{}}

	lastFollows := func(wanted lakes.Version, stepwise bool) bool {
		way := assert.Must(s.wayFrom(t.Context(), all[0], lakes.Versions{wanted}, stepwise))
		return way[len(way)-1].Follows(way[len(way)-2])
	}
	assert.Equal(t, "the next version follows", lastFollows(all[1], false), true)
	assert.Equal(t, "a later one follows, step by step", lastFollows(all[2], true), true)
	assert.Equal(t, "a later one follows, in a jump", lastFollows(all[2], false), false)
}
