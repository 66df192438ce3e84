package mirror

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// sight is what one look at a lake found, and answers questions about the versions up to its newest.
type sight struct {
	shop    *shop
	state   lakes.State
	summary *lakes.Outline
	newest  lakes.Version
	lineage uint64
	// byName has the ids of the tables that have ever had each name, folded.
	byName func() map[names.Table][]int64
	// bySchema has the ids of those that have ever been in each schema, folded.
	bySchema func() map[string]map[int64]bool
}

// versionKey stands for a version by its id, or else by a table's id and a label.
type versionKey struct {
	lineage uint64
	id      int64
	label   string
}

func newSight(shop *shop, state lakes.State) *sight {
	summary := state.Summary()
	s := &sight{shop: shop, state: state, summary: summary, newest: summary.Versions[len(summary.Versions)-1]}
	s.byName = sync.OnceValue(func() map[names.Table][]int64 {
		ids := map[names.Table][]int64{}
		for id, t := range summary.Tables {
			for _, had := range t.Names {
				ids[had.Name.Fold()] = append(ids[had.Name.Fold()], id)
			}
		}
		return ids
	})
	s.bySchema = sync.OnceValue(s.groupBySchema)
	return s
}

func (s *sight) groupBySchema() map[string]map[int64]bool {
	groups := map[string]map[int64]bool{}
	for name, ids := range s.byName() {
		if groups[name.Schema] == nil {
			groups[name.Schema] = map[int64]bool{}
		}
		for _, id := range ids {
			groups[name.Schema][id] = true
		}
	}
	return groups
}

// tableNamed returns the table that has a name, given in any case, at a version.
func (s *sight) tableNamed(name names.Table, version int64) (id int64, spelled names.Table, found bool) {
	for _, id := range s.byName()[name.Fold()] {
		spelled, exists := s.summary.Tables[id].NameAt(version)
		if exists && spelled.Fold() == name.Fold() {
			return id, spelled, true
		}
	}
	return 0, names.Table{}, false
}

func (s *sight) remember(version lakes.Version) {
	s.shop.versions.Put(versionKey{lineage: s.lineage, id: version.ID}, version, costOf(version))
}

func costOf(version lakes.Version) int64 {
	const overhead, perChange = 256, 96
	return int64(overhead + len(version.Author) + len(version.Message) + len(version.Stamp) + perChange*len(version.Changes))
}

// version returns the version of the main line that has an id.
func (s *sight) version(ctx context.Context, id int64) (lakes.Version, error) {
	if id == s.newest.ID {
		return s.newest, nil
	}
	if id > s.newest.ID && s.newest.IsNumberedByTime() {
		return lakes.Version{}, fault.NotFound.Errorf("there is no snapshot %d; here they are times, and the newest is %d; the %s's own ids are under a table's @version",
			id, s.newest.ID, s.summary.Kind)
	}
	if id > s.newest.ID {
		return lakes.Version{}, fault.NotFound.Errorf("there is no snapshot %d; the newest is %d", id, s.newest.ID)
	}

	described, err := s.describe(ctx, []int64{id})
	if fault.NotFound.Is(err) {
		return lakes.Version{}, fault.NotFound.Errorf("snapshot %d never was, or %w: %w", id, catalog.ErrExpired, err)
	}
	if err != nil {
		return lakes.Version{}, err
	}
	return described[0], nil
}

// describe is State.Describe, and asks only for what is not remembered.
func (s *sight) describe(ctx context.Context, ids []int64) (lakes.Versions, error) {
	versions := make(lakes.Versions, len(ids))
	var unknown []int64
	for i, id := range ids {
		var isKnown bool
		versions[i], isKnown = s.shop.versions.Get(versionKey{lineage: s.lineage, id: id})
		if !isKnown {
			unknown = append(unknown, id)
		}
	}

	const atOnce = 1024 // so that a caller who runs out of time keeps most of the work
	for some := range slices.Chunk(unknown, atOnce) {
		described, err := s.state.Describe(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, version := range described {
			at, _ := slices.BinarySearch(ids, version.ID)
			versions[at] = version
			s.remember(version)
		}
	}
	return versions, nil
}

// numbersUpTo returns the ids of the versions that changed a table, or any, up to one.
func (s *sight) numbersUpTo(ctx context.Context, table, upTo int64) ([]int64, error) {
	ids, err := s.state.Numbers(ctx, table)
	if err != nil {
		return nil, err
	}
	end, _ := slices.BinarySearch(ids, upTo+1)
	return ids[:end:end], nil
}

// numbersBetween leaves out both ends.
func (s *sight) numbersBetween(ctx context.Context, after, before int64) ([]int64, error) {
	ids, err := s.numbersUpTo(ctx, lakes.EveryTable, before-1)
	if err != nil {
		return nil, err
	}
	start, _ := slices.BinarySearch(ids, after+1)
	return ids[start:], nil
}

// between returns two versions, or one that is both, and all that lie between.
func (s *sight) between(ctx context.Context, first, last lakes.Version) (lakes.Versions, error) {
	if first.ID == last.ID {
		return lakes.Versions{last}, nil
	}
	ids, err := s.numbersBetween(ctx, first.ID, last.ID)
	if err != nil {
		return nil, err
	}
	middle, err := s.describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	return slices.Concat(lakes.Versions{first}, middle, lakes.Versions{last}), nil
}

// asOf returns the last version, up to one, that was made at or before an instant.
func (s *sight) asOf(ctx context.Context, micros int64, upTo lakes.Version) (lakes.Version, error) {
	if upTo.Micros <= micros {
		return upTo, nil
	}
	ids, err := s.numbersUpTo(ctx, lakes.EveryTable, upTo.ID-1)
	if err != nil {
		return lakes.Version{}, err
	}

	var best *lakes.Version
	for len(ids) > 0 { // a search by halves, since each version's time may cost a request
		middle := len(ids) / 2
		version, err := s.version(ctx, ids[middle])
		if err != nil {
			return lakes.Version{}, err
		}
		if version.Micros > micros {
			ids = ids[:middle]
			continue
		}
		best = &version
		ids = ids[middle+1:]
	}
	if best == nil {
		instant := time.UnixMicro(micros).UTC().Format(time.RFC3339)
		return lakes.Version{}, fault.NotFound.Errorf("the %s keeps no version that is as old as %s", s.summary.Kind, instant)
	}
	return *best, nil
}

// log returns the commits of a table, or of all, up to a version. Unless last is zero, it returns only that many.
func (s *sight) log(ctx context.Context, table, upTo int64, last int) ([]catalog.Snapshot, error) {
	ids, err := s.numbersUpTo(ctx, table, upTo)
	if err != nil {
		return nil, err
	}
	if last > 0 {
		ids = ids[max(len(ids)-last, 0):]
	}
	versions, err := s.describe(ctx, ids)
	if err != nil {
		return nil, err
	}

	commits := make([]catalog.Snapshot, len(versions))
	for i, version := range versions {
		commits[i] = s.commitOf(version, table)
	}
	return commits, nil
}

// commitOf shows a version as a snapshot, with its changes to one table or to all.
func (s *sight) commitOf(version lakes.Version, table int64) catalog.Snapshot {
	record := &catalog.SnapshotRecord{Micros: version.Micros, Author: version.Author, Message: version.Message, Label: version.Label}
	changes := version.Changes
	if len(changes) == 0 && version.IsNumberedByTime() { // such a lake is one table, and may not say what became of it
		changes = []lakes.Change{{Table: lakes.OnlyTable, Operation: "change"}}
	}

	for _, change := range changes {
		changed := s.summary.Tables[change.Table]
		isWanted := table == lakes.EveryTable || table == change.Table
		if changed == nil || !isWanted {
			continue
		}

		name, exists := changed.NameAt(version.ID)
		if !exists {
			name = changed.LastName()
		}
		record.Changes = append(record.Changes, &catalog.Change{
			Operations:   strings.Split(change.Operation, ","),
			Schema:       name.Schema,
			Name:         name.Name,
			TableId:      importer.MirroredID(change.Table),
			RowsInserted: change.RowsInserted,
			RowsDeleted:  change.RowsDeleted,
			FilesAdded:   change.FilesAdded,
			FilesRemoved: change.FilesRemoved,
		})
	}
	return catalog.Snapshot{Number: version.ID, Snapshot: record}
}
