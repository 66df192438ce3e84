package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// A commit takes at most this many versions, and starts no other once it has this many pieces.
const (
	versionsPerCommit = 256
	piecesPerCommit   = 2048
)

// bringOver commits every version to do, many at a time.
func (im *importer) bringOver(ctx context.Context) error {
	if len(im.todo) == 0 {
		return nil
	}
	if err := im.schedule(ctx); err != nil {
		return err
	}

	im.Job.Begin("importing snapshots", int64(len(im.todo)))
	for start := 0; start < len(im.todo); {
		end, arriving := im.nextBatch(start)
		if err := im.files.fetch(ctx, arriving); err != nil {
			return err
		}

		var replays []*plan.Replay
		for position := start; position < end; position++ {
			replay, err := im.replay(ctx, position)
			if err != nil {
				return im.prefixed(fmt.Sprintf("snapshot %d of the %s:", im.todo[position].ID, im.outline.Kind), err)
			}
			replays = append(replays, replay)
			im.Job.Advance(1)
		}

		if err := im.commit(ctx, replays); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// nextBatch returns where the versions of one commit end, and the pieces that they are sure to need.
// Fetching those together packs small files of many versions into one object.
func (im *importer) nextBatch(start int) (end int, arriving []*placedPiece) {
	limit := min(len(im.todo), start+versionsPerCommit)
	for end = start; end < limit && len(arriving) < piecesPerCommit; end++ {
		for id, happened := range im.events[end].tables {
			mayBeLeftOut := im.doubtful[id] || im.leftOut[id] != nil
			if mayBeLeftOut {
				continue
			}
			for _, p := range happened.begun {
				if !im.tables[id].holds(p.Signature) {
					arriving = append(arriving, p)
				}
			}
		}
	}

	slices.SortFunc(arriving, byPosition)
	return end, arriving
}

func byPosition(a, b *placedPiece) int { return a.position - b.position }

// followsOn reports whether the version at a position of todo was made from the one that the root has before it.
func (im *importer) followsOn(position int) bool {
	versions := im.outline.Versions
	at := versions.Position(im.todo[position].ID)
	if at == 0 {
		return false
	}
	rootHasIt := position > 0 || versions[at-1].ID == im.last
	return rootHasIt && versions[at].Follows(versions[at-1])
}

// replay works out the version at a position of todo, and makes its files.
func (im *importer) replay(ctx context.Context, position int) (*plan.Replay, error) {
	version := im.todo[position]
	happened := im.events[position]
	im.events[position] = events{} // to free its pieces when they end

	replay := &plan.Replay{
		Number:    version.ID,
		Micros:    version.Micros,
		Author:    version.Author,
		Message:   version.Message,
		Label:     labelToKeep(version),
		Stamp:     version.Stamp,
		AfterGap:  !im.followsOn(position),
		KnowsRows: im.recordsChanges,
		Schemas:   map[string]*records.Name{},
		Views:     map[names.Table]*records.Name{},
	}
	for _, id := range slices.Sorted(maps.Keys(happened.tables)) {
		step := tableStep{id: id, version: version.ID, tableEvents: happened.tables[id], isFirst: version.ID == im.firstFor(id)}
		step.keepsRows = version.KeepsRows && im.followsOn(position)
		im.follow(step)
		change, err := im.changeOrLeaveOut(ctx, step)
		if err != nil {
			return nil, err
		}
		if change != nil {
			replay.Tables = append(replay.Tables, change)
		}
	}

	if !happened.names {
		return replay, nil
	}
	if err := im.changeSchemas(replay); err != nil {
		return nil, err
	}
	if err := im.changeViews(ctx, replay); err != nil {
		return nil, err
	}
	return replay, nil
}

func (im *importer) commit(ctx context.Context, replays []*plan.Replay) error {
	if err := im.store(ctx, replays); err != nil {
		return err
	}

	last := replays[len(replays)-1].Number
	err := im.Commit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		isFirst := im.last < 0
		overtaken := !isFirst && txn.Head.Import.GetSnapshot() != im.last
		if txn.Head.Snapshot > im.last || overtaken {
			return fault.Conflict.Errorf("the root took a commit of its own while the import ran, so the two have diverged; import into a new root")
		}

		if isFirst {
			txn.Head.Oldest = replays[0].Number
		}
		txn.Head.Import = im.record(last)
		for _, replay := range replays {
			if err := replay.Apply(ctx, txn, im.Job); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	im.last = last
	return nil
}

// store keeps each table's new files apart from those of others, so that dropping one frees its objects.
func (im *importer) store(ctx context.Context, replays []*plan.Replay) error {
	byTable := map[uint64][]*stage.File{}
	for _, replay := range replays {
		for _, change := range replay.Tables {
			for _, p := range change.Added {
				byTable[change.ID] = append(byTable[change.ID], p.Files...)
			}
			byTable[change.ID] = append(byTable[change.ID], change.Removed.Files...)
		}
	}

	for _, files := range byTable {
		if err := im.Job.Store(ctx, files); err != nil {
			return err
		}
	}
	return nil
}

// labelToKeep is empty if the snapshot's number says the same.
func labelToKeep(version lakes.Version) string {
	if version.Label == strconv.FormatInt(version.ID, 10) {
		return ""
	}
	return version.Label
}
