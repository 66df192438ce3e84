package importer

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/records"
)

// selection chooses the versions of one import.
type selection struct {
	*Origin
	writer  Writer
	request *api.ImportRequest
	// isTrial is set if nothing will be imported. Where each version costs requests, only the newest is then opened.
	isTrial bool

	// earlier is nil, and last has the ID -1, if the root has had no import.
	earlier *records.Import
	last    lakes.Version
	// nextTable is an id that no table of the root has had.
	nextTable int64
}

func (s *selection) noteRoot(ctx context.Context, current *catalog.Catalog) error {
	s.earlier = current.Head.Import
	s.last = lakes.Version{ID: -1}
	s.nextTable = sourceID(current.Head.NextId)
	if s.earlier == nil {
		return nil
	}
	for _, cursor := range s.earlier.Cursors {
		s.nextTable = max(s.nextTable, cursor.TableId+1)
	}

	s.last.ID = s.earlier.Snapshot
	if s.last.ID < current.Head.Oldest {
		return nil
	}
	commits, err := current.Commits(ctx, []int64{s.last.ID})
	if err != nil {
		return err
	}
	s.last.Micros = commits[0].Micros
	return nil
}

func (s *selection) open(ctx context.Context) (lakes.Source, error) {
	if s.found.Warehouse != nil {
		return s.openWarehouse(ctx)
	}
	state, err := s.found.Lake.Look(ctx)
	if err != nil {
		return nil, err
	}

	if state.Summary().Versions[0].IsNumberedByTime() {
		return s.openTable(ctx, state)
	}
	return s.openCounted(ctx, state)
}

// openCounted opens a lake whose own numbers become the root's.
func (s *selection) openCounted(ctx context.Context, state lakes.State) (lakes.Source, error) {
	summary := state.Summary()
	newest := summary.Versions.From(summary.Versions.Newest())
	isDuckLake := summary.Kind == duckLake
	hasNothingNew := newest[0].ID == s.last.ID
	if hasNothingNew || (s.isTrial && !isDuckLake) {
		return state.Open(ctx, newest)
	}

	ids, err := state.Numbers(ctx, lakes.EveryTable)
	if err != nil {
		return nil, err
	}
	start, _ := slices.BinarySearch(ids, s.request.GetFromSnapshot())
	if s.earlier != nil { // the newest that both may have shows whether they are one lake
		start, _ = slices.BinarySearch(ids, s.last.ID+1)
		start--
	}
	source, err := openIDs(ctx, state, ids[min(max(start, 0), len(ids)-1):])
	if err != nil || isDuckLake {
		return source, err
	}
	return s.withoutLost(ctx, source, s.last.ID)
}

func openIDs(ctx context.Context, state lakes.State, ids []int64) (lakes.Source, error) {
	versions, err := state.Describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	return state.Open(ctx, versions)
}
