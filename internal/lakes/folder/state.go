package folder

import (
	"context"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// state is one listing, as a lakes.State.
type state struct {
	lake    *lake
	files   []file
	version lakes.Version
}

func (s *state) Summary() *lakes.Outline { return s.outline(s.version) }

// outline has the folder's place for a mark, since nothing in it says which table it is.
func (s *state) outline(version lakes.Version) *lakes.Outline {
	outline := lakes.OutlineOfTable(kind, s.lake.name, s.lake.location().String(), lakes.Versions{version})
	outline.Data = s.lake.objects.Location
	outline.HasNoHistory = true
	return outline
}

func (s *state) Numbers(context.Context, int64) ([]int64, error) { return []int64{s.version.ID}, nil }

func (s *state) Describe(_ context.Context, ids []int64) (versions lakes.Versions, _ error) {
	for _, id := range ids {
		if id != s.version.ID {
			return nil, s.noHistory()
		}
		versions = append(versions, s.version)
	}
	return versions, nil
}

func (s *state) Labels(context.Context, int64) ([]lakes.Label, error) { return nil, nil }

func (s *state) Find(context.Context, int64, string) (lakes.Version, error) {
	return lakes.Version{}, s.noHistory()
}

func (s *state) noHistory() error {
	return fault.NotFound.Errorf("%s is plain Parquet, which keeps no other version than the present one", s.lake.location())
}

// Open goes by the stamp, since a caller may know this listing by the id that an earlier run gave it.
func (s *state) Open(ctx context.Context, versions lakes.Versions) (lakes.Source, error) {
	if len(versions) != 1 || versions[0].Stamp != s.version.Stamp {
		return nil, s.noHistory()
	}

	files, err := s.lake.readFooters(ctx, s.files)
	if err != nil {
		return nil, err
	}
	return newSource(s.outline(versions[0]), files), nil
}
