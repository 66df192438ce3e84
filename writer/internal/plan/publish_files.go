package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// netChange is what a branch has done to a table, as if in one commit. A row that came and went on the branch is no part of it.
//
// Say the base has the files A (1, 2) and B (3). The branch appends C (4), updates 2 to 5, which makes D (1, 5) out of A, and
// deletes 3. Then B is gone, A is superseded, C is inserted and D is carried; insertedRows has 5, and deletedRows has 2.
type netChange struct {
	// gone are the base's files whose rows are all deleted, and superseded those whose rows may live on in carried.
	gone, superseded []catalog.Entry
	// inserted are files that have only new rows. carried have the base's rows, and perhaps new ones too.
	inserted, carried []*stage.File
	// For the change feed: the new rows in carried, and the rows of superseded that it lacks.
	insertedRows, deletedRows []*stage.File
}

func (n *netChange) deletesRows() bool { return len(n.gone)+len(n.deletedRows) > 0 }

func (m *tableMerge) hasNewColumns() bool { return m.now.ColumnsChanged > m.record.Base }

func (m *tableMerge) netChange(ctx context.Context) (*netChange, error) {
	if m.net != nil {
		return m.net, nil
	}
	files, err := m.compareFiles(ctx)
	if err != nil {
		return nil, err
	}

	// Once columns have been restored, an old file's rows need not be what the table showed when they were deleted.
	isUntraceable := m.hasNewColumns() && hasAny(m.operations, restoreOperation, revertOperation)
	isPlain := len(files.ended) == 0 || len(files.carried) == 0
	if isPlain || isUntraceable {
		m.net = &netChange{gone: files.ended, inserted: slices.Concat(files.carried, files.inserted)}
		return m.net, nil
	}

	m.net, err = m.traceRows(ctx, files)
	return m.net, err
}

// changedFiles has the base's files that the branch has ended, and the branch's own that are still there.
type changedFiles struct {
	ended             []catalog.Entry
	inserted, carried []*stage.File
}

func (m *tableMerge) compareFiles(ctx context.Context) (*changedFiles, error) {
	now, err := m.branch.catalog.Files(ctx, m.now)
	if err != nil {
		return nil, err
	}
	changed := &changedFiles{}
	if m.was != nil {
		then, err := m.branch.catalog.Files(ctx, m.was)
		if err != nil {
			return nil, err
		}
		changed.ended = without(then, now)
	}

	own := slices.DeleteFunc(now, func(e catalog.Entry) bool { return e.Begin <= m.record.Base })
	drafted, err := m.branch.storedFiles(ctx, m.id, own, nil)
	if err != nil {
		return nil, err
	}
	files, err := m.branch.withLayouts(ctx, m.id, drafted)
	if err != nil {
		return nil, err
	}
	for i, f := range drafted {
		if f.origin == records.Origin_ORIGIN_INSERTED {
			changed.inserted = append(changed.inserted, files[i])
		} else {
			changed.carried = append(changed.carried, files[i])
		}
	}
	return changed, nil
}

// without returns those of some entries that are not among others.
func without(entries, others []catalog.Entry) []catalog.Entry {
	isOther := numbersOf(others)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return isOther[e.Number] })
}

// shared returns those of some entries that are also among others.
func shared(entries, others []catalog.Entry) []catalog.Entry {
	return without(entries, without(entries, others))
}

// traceRows finds, from the branch's own change feed, how the rows of the carried files differ from those of the superseded.
func (m *tableMerge) traceRows(ctx context.Context, files *changedFiles) (*netChange, error) {
	inserted, deleted, err := m.branch.catalog.Changes(ctx, m.id, m.record.Base, m.branch.head)
	if err != nil {
		return nil, err
	}
	now, err := m.branch.catalog.Files(ctx, m.now)
	if err != nil {
		return nil, err
	}

	// A file that was inserted and is still there, or was deleted whole, is no part of either.
	isLive := numbersOf(now)
	wasInserted := changedNumbers(inserted)
	wasDeleted := changedNumbers(deleted)
	inserted = slices.DeleteFunc(inserted, func(f catalog.ChangedFile) bool { return isLive[f.Number] || wasDeleted[f.Number] })
	deleted = slices.DeleteFunc(deleted, func(f catalog.ChangedFile) bool { return wasInserted[f.Number] })

	net := &netChange{superseded: files.ended, inserted: files.inserted, carried: files.carried}
	if !m.hasNewColumns() {
		net.gone = slices.DeleteFunc(slices.Clone(files.ended), func(e catalog.Entry) bool { return !wasDeleted[e.Number] })
		net.superseded = without(files.ended, net.gone)
		deleted = slices.DeleteFunc(deleted, func(f catalog.ChangedFile) bool { return f.Begin <= m.record.Base })
	}

	insertedRows, err := m.branch.inShapeOf(ctx, m.id, m.definition, inserted)
	if err != nil {
		return nil, err
	}
	deletedRows, err := m.branch.inShapeOf(ctx, m.id, m.definition, deleted)
	if err != nil {
		return nil, err
	}
	net.insertedRows, net.deletedRows, err = m.main.netOf(ctx, m.definition.Columns, insertedRows, deletedRows)
	return net, err
}

func changedNumbers(files []catalog.ChangedFile) map[uint64]bool {
	numbers := map[uint64]bool{}
	for _, f := range files {
		numbers[f.Number] = true
	}
	return numbers
}

// applyFiles ends the files that the branch has ended, and adds those that it has added. It takes another way if the main
// line has compacted any of the first kind, since they are then no longer there to be ended.
func (m *tableMerge) applyFiles(ctx context.Context) error {
	t := m.t
	net, err := m.netChange(ctx)
	if err != nil {
		return err
	}
	if err := m.main.listFiles(ctx, t); err != nil {
		return err
	}

	isCompacted := len(without(slices.Concat(net.gone, net.superseded), t.stored)) > 0
	switch {
	case m.hasNewColumns(): // which has ended every file, so it does not matter which the main line has
		m.endAll(len(net.gone) > 0)
	case isCompacted && !net.deletesRows(): // the main line's files stay, and the branch's own compaction is lost
		t.add(records.Origin_ORIGIN_INSERTED, slices.Concat(net.insertedRows, net.inserted)...)
		return nil
	case isCompacted:
		if err := m.endBaseFiles(ctx, net); err != nil {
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

func (m *tableMerge) endAll(withTheirRows bool) {
	if withTheirRows {
		m.t.deleteFiles(asDrafted(m.t.stored))
		return
	}
	m.t.supersedeFiles(asDrafted(m.t.stored))
}

// endBaseFiles is for a main line that has only compacted the table, and so still has the base's rows. It goes back to the
// base's files, which the branch has kept from gc, and so reads no data.
func (m *tableMerge) endBaseFiles(ctx context.Context, net *netChange) error {
	t := m.t
	base, err := m.branch.catalog.Files(ctx, m.was)
	if err != nil {
		return err
	}
	kept := without(base, slices.Concat(net.gone, net.superseded))
	untouched, err := m.branch.filesToAddAgain(ctx, m.id, without(kept, t.stored))
	if err != nil {
		return err
	}
	gone, err := m.branch.filesToAddAgain(ctx, m.id, without(net.gone, t.stored))
	if err != nil {
		return err
	}

	t.deleteFiles(asDrafted(shared(t.stored, net.gone)))
	t.supersedeFiles(asDrafted(without(t.stored, kept)))
	t.add(records.Origin_ORIGIN_CARRIED, untouched...)
	t.add(records.Origin_ORIGIN_DELETED, gone...)
	m.main.job.Notice("table %s has the branch's files in place of those that the main line had compacted; rlfs compact merges them again", t.name)
	return nil
}
