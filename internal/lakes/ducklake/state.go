package ducklake

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// state is what one look found. It answers from memory, since its copy of the catalog may be gone.
type state struct {
	*history
	lake     *Lake
	contents *contents
	summary  *lakes.Outline
}

func (s *state) Summary() *lakes.Outline { return s.summary }

func (s *state) Numbers(_ context.Context, table int64) ([]int64, error) {
	var ids []int64
	for i, version := range s.versions {
		if s.mayHaveChanged(i, table) {
			ids = append(ids, version.ID)
		}
	}
	return ids, nil
}

// mayHaveChanged reports whether a table may differ between the version at a position and the one before it.
func (s *state) mayHaveChanged(position int, table int64) bool {
	if table == lakes.EveryTable {
		return true
	}

	version := s.versions[position]
	wasThere := position > 0 && s.has(table, s.versions[position-1].ID)
	if wasThere != s.has(table, version.ID) {
		return true
	}
	if !wasThere {
		return false
	}

	_, isRedefined := slices.BinarySearch(s.summary.Tables[table].Redefinitions, version.ID)
	isNamed := slices.ContainsFunc(version.Changes, func(c lakes.Change) bool { return c.Table == table })
	return isRedefined || isNamed || s.unexplained[version.ID] || s.followsGap(position)
}

func (s *state) has(table, snapshot int64) bool {
	if table == lakes.EveryTable {
		return true
	}
	t := s.summary.Tables[table]
	if t == nil {
		return false
	}
	_, exists := t.NameAt(snapshot)
	return exists
}

func (s *state) Describe(_ context.Context, ids []int64) (lakes.Versions, error) {
	versions := make(lakes.Versions, 0, len(ids))
	for _, id := range ids {
		version, err := s.find(id)
		if err != nil {
			return nil, err
		}
		versions = append(versions, version)
	}
	return versions, nil
}

func (s *state) find(id int64) (lakes.Version, error) {
	later := s.versions.From(id)
	if len(later) == 0 {
		return lakes.Version{}, fault.NotFound.Errorf("the DuckLake has no snapshot %d; its newest is %d", id, s.versions.Newest())
	}
	if later[0].ID != id {
		return lakes.Version{}, fault.NotFound.Errorf("the DuckLake's snapshot %d has expired", id)
	}
	return later[0], nil
}

func (s *state) Labels(_ context.Context, table int64) ([]lakes.Label, error) {
	var labels []lakes.Label
	for i, version := range s.versions {
		if s.mayHaveChanged(i, table) && s.has(table, version.ID) {
			labels = append(labels, lakes.Label{Name: version.Label})
		}
	}
	return labels, nil
}

func (s *state) Find(_ context.Context, table int64, label string) (lakes.Version, error) {
	id, err := strconv.ParseInt(label, 10, 64)
	if err != nil || id < 0 || labelOf(id) != label {
		return lakes.Version{}, fault.NotFound.Errorf("%q is not the number of a DuckLake's snapshot", label)
	}
	version, err := s.find(id)
	if err != nil {
		return lakes.Version{}, err
	}
	if !s.has(table, id) {
		return lakes.Version{}, fault.NotFound.Errorf("the DuckLake's snapshot %d does not have the table", id)
	}
	return version, nil
}

func (s *state) Open(_ context.Context, versions lakes.Versions) (lakes.Source, error) {
	if len(versions) == 0 {
		return nil, errors.New("no snapshot of the DuckLake was asked for")
	}
	return s.lake.open(slices.Clone(versions))
}
