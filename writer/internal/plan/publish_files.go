package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// netChange is what a branch has done to a table, as if in one commit. A row that came and went on the branch is no part of it.
type netChange struct {
	// gone are the base's files whose rows are all deleted, and superseded those whose rows may live on in carried.
	gone, superseded []catalog.Entry
	// inserted are files that have only new rows. carried have the base's rows, and perhaps new ones too.
	inserted, carried []*stage.File
	// For the change feed: the new rows in carried, and the rows of superseded that it lacks.
	insertedRows, deletedRows []*stage.File
}

func (n *netChange) deletesRows() bool { return len(n.gone)+len(n.deletedRows) > 0 }

func (s *staged) hasNewColumns() bool { return s.now.ColumnsChanged > s.base }

func (s *staged) netChange(ctx context.Context) (*netChange, error) {
	if s.net != nil {
		return s.net, nil
	}
	net, err := s.compareFiles(ctx)
	if err != nil {
		return nil, err
	}

	// Once columns have been restored, an old file's rows need not be what the table showed when they were deleted.
	isUntraceable := s.hasNewColumns() && s.didAny(restoreOperation, revertOperation)
	isPlain := len(net.superseded) == 0 || len(net.carried) == 0
	if isPlain || isUntraceable {
		s.net = &netChange{gone: net.superseded, inserted: slices.Concat(net.carried, net.inserted)}
		return s.net, nil
	}

	if err := s.traceRows(ctx, net); err != nil {
		return nil, err
	}
	s.net = net
	return net, nil
}

// compareFiles sets superseded to all of the base's files that the branch has ended, and inserted and carried to its own.
func (s *staged) compareFiles(ctx context.Context) (*netChange, error) {
	now, err := s.branch.catalog.Files(ctx, s.now)
	if err != nil {
		return nil, err
	}
	net := &netChange{}
	if s.was != nil {
		then, err := s.branch.catalog.Files(ctx, s.was)
		if err != nil {
			return nil, err
		}
		net.superseded = notAmong(now, then)
	}

	own := slices.DeleteFunc(now, func(e catalog.Entry) bool { return e.Begin <= s.base })
	drafted, err := s.branch.storedFiles(ctx, s.id, own, nil)
	if err != nil {
		return nil, err
	}
	files, err := s.branch.withLayouts(ctx, s.id, drafted)
	if err != nil {
		return nil, err
	}
	for i, f := range drafted {
		if f.origin == records.Origin_ORIGIN_INSERTED {
			net.inserted = append(net.inserted, files[i])
		} else {
			net.carried = append(net.carried, files[i])
		}
	}
	return net, nil
}

// notAmong returns those of some entries that a list lacks.
func notAmong(list, entries []catalog.Entry) []catalog.Entry {
	isListed := numbersOf(list)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return isListed[e.Number] })
}

func among(list, entries []catalog.Entry) []catalog.Entry {
	isListed := numbersOf(list)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return !isListed[e.Number] })
}

// traceRows finds, from the branch's own change feed, how the rows of the carried files differ from those of the superseded.
func (s *staged) traceRows(ctx context.Context, net *netChange) error {
	inserted, deleted, err := s.branch.catalog.Changes(ctx, s.id, s.base, s.branch.head)
	if err != nil {
		return err
	}
	now, err := s.branch.catalog.Files(ctx, s.now)
	if err != nil {
		return err
	}

	// A file that was inserted and is still there, or was deleted whole, is no part of either.
	isLive := numbersOf(now)
	wasInserted := changedNumbers(inserted)
	wasDeleted := changedNumbers(deleted)
	inserted = slices.DeleteFunc(inserted, func(f catalog.ChangedFile) bool { return isLive[f.Number] || wasDeleted[f.Number] })
	deleted = slices.DeleteFunc(deleted, func(f catalog.ChangedFile) bool { return wasInserted[f.Number] })
	if !s.hasNewColumns() {
		net.gone = slices.DeleteFunc(slices.Clone(net.superseded), func(e catalog.Entry) bool { return !wasDeleted[e.Number] })
		net.superseded = notAmong(net.gone, net.superseded)
		deleted = slices.DeleteFunc(deleted, func(f catalog.ChangedFile) bool { return f.Begin <= s.base })
	}

	insertedRows, err := s.branch.inShapeOf(ctx, s.id, s.definition, inserted)
	if err != nil {
		return err
	}
	deletedRows, err := s.branch.inShapeOf(ctx, s.id, s.definition, deleted)
	if err != nil {
		return err
	}
	net.insertedRows, net.deletedRows, err = s.netOf(ctx, s.definition.Columns, insertedRows, deletedRows)
	return err
}

func changedNumbers(files []catalog.ChangedFile) map[uint64]bool {
	numbers := map[uint64]bool{}
	for _, f := range files {
		numbers[f.Number] = true
	}
	return numbers
}

func (s *staged) applyFiles(ctx context.Context) error {
	t := s.t
	net, err := s.netChange(ctx)
	if err != nil {
		return err
	}
	if err := s.listFiles(ctx, t); err != nil {
		return err
	}

	isCompacted := len(notAmong(t.stored, slices.Concat(net.gone, net.superseded))) > 0
	switch {
	case s.hasNewColumns(): // which has ended every file, so it does not matter which the main line has
		s.endAll(len(net.gone) > 0)
	case isCompacted && !net.deletesRows(): // the main line's files stay, and the branch's own compaction is lost
		t.add(records.Origin_ORIGIN_INSERTED, slices.Concat(net.insertedRows, net.inserted)...)
		return nil
	case isCompacted:
		if err := s.endBaseFiles(ctx, net); err != nil {
			return err
		}
	default:
		t.deleteFiles(asDrafted(net.gone))
		t.supersedeFiles(asDrafted(net.superseded))
	}

	t.add(records.Origin_ORIGIN_CARRIED, net.carried...)
	t.add(records.Origin_ORIGIN_INSERTED, net.inserted...)
	t.add(records.Origin_ORIGIN_DELETED, net.deletedRows...)
	t.addToFeed(net.insertedRows...)
	return nil
}

func asDrafted(entries []catalog.Entry) []*draftFile {
	files := make([]*draftFile, len(entries))
	for i, entry := range entries {
		files[i] = &draftFile{entry: entry}
	}
	return files
}

func (s *staged) endAll(withTheirRows bool) {
	if withTheirRows {
		s.t.deleteFiles(asDrafted(s.t.stored))
		return
	}
	s.t.supersedeFiles(asDrafted(s.t.stored))
}

// endBaseFiles is for a main line that has only compacted the table, and so still has the base's rows. It goes back to the
// base's files, which the branch has kept from gc, and so reads no data.
func (s *staged) endBaseFiles(ctx context.Context, net *netChange) error {
	t := s.t
	base, err := s.branch.catalog.Files(ctx, s.was)
	if err != nil {
		return err
	}
	kept := notAmong(slices.Concat(net.gone, net.superseded), base)
	untouched, err := s.branch.filesToAddAgain(ctx, s.id, notAmong(t.stored, kept))
	if err != nil {
		return err
	}
	gone, err := s.branch.filesToAddAgain(ctx, s.id, notAmong(t.stored, net.gone))
	if err != nil {
		return err
	}

	t.deleteFiles(asDrafted(among(net.gone, t.stored)))
	t.supersedeFiles(asDrafted(notAmong(kept, t.stored)))
	t.add(records.Origin_ORIGIN_CARRIED, untouched...)
	t.add(records.Origin_ORIGIN_DELETED, gone...)
	s.job.Notice("table %s has the branch's files in place of those that the main line had compacted; rlfs compact merges them again", t.name)
	return nil
}
