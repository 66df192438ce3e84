package snapshots

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// feedPart works out one root's share of a feed.
//
// It cuts the span into stretches, in each of which the name stands for one table and a row looks the
// same in the feed's columns from its insertion to its deletion. Within a stretch, the table's own
// changes are the feed's. All its rows are inserted where a stretch begins and deleted where it ends,
// except at the ends of the span.
type feedPart struct {
	root       *Root
	start, end int64
	tenures    []catalog.Tenure
	target     tableColumns
	columns    []*schema.Column

	inserted, deleted FeedFiles
}

func (p *feedPart) standsAtEnd() bool { return p.tenures[len(p.tenures)-1].Last == p.end }

// findTables finds the tables that had a name, and the columns that the last had under it.
func (p *feedPart) findTables(ctx context.Context, name names.Table) error {
	err := p.root.Read(ctx, func(c *catalog.Catalog) (err error) {
		p.tenures, err = c.Tenures(ctx, name, p.start, p.end)
		return err
	})
	if err != nil || len(p.tenures) == 0 {
		return err
	}

	last := p.tenures[len(p.tenures)-1]
	state, err := p.root.tableState(ctx, last.Table, last.Last)
	if err != nil {
		return err
	}
	p.target = p.root.columnsOf(state)
	p.columns, err = p.target.load(ctx)
	return err
}

func (p *feedPart) collect(ctx context.Context) error {
	for _, tenure := range p.tenures {
		stretches, err := p.root.stretches(ctx, tenure, p.target)
		if err != nil {
			return err
		}
		for i, stretch := range stretches {
			if err := p.addStretch(ctx, stretch, i > 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *feedPart) addStretch(ctx context.Context, stretch catalog.Tenure, afterAlter bool) error {
	var inserted, deleted, opening, closing []catalog.ChangedFile
	err := p.root.Read(ctx, func(c *catalog.Catalog) (err error) {
		inserted, deleted, err = c.Changes(ctx, stretch.Table, stretch.First, stretch.Last)
		return err
	})
	if err != nil {
		return err
	}
	if stretch.First > p.start {
		opening, err = p.wholeTable(ctx, stretch.Table, stretch.First, stretch.First)
		if err != nil {
			return err
		}
	}
	if stretch.Last < p.end {
		closing, err = p.wholeTable(ctx, stretch.Table, stretch.Last, stretch.Last+1)
		if err != nil {
			return err
		}
	}
	deleted = append(deleted, closing...)
	if afterAlter { // so that undoing a drop-column shows no rows that nobody inserted
		opening, deleted = withoutCommon(opening, deleted)
	}

	// A row that the feed's types cannot hold is not among the rows at the end. If it came within the
	// span it also went, and both sides can do without it. One that was there at the start cannot be left out.
	mayHoldOldMisfits, err := p.startsWithMisfits(ctx, stretch)
	if err != nil {
		return err
	}
	p.inserted, err = p.show(ctx, p.inserted, stretch.Table, append(opening, inserted...), true)
	if err != nil {
		return err
	}
	p.deleted, err = p.show(ctx, p.deleted, stretch.Table, deleted, !mayHoldOldMisfits)
	return err
}

// wholeTable returns a table's files at one snapshot, as changes of another.
func (p *feedPart) wholeTable(ctx context.Context, table uint64, at, changedBy int64) ([]catalog.ChangedFile, error) {
	state, err := p.root.tableState(ctx, table, at)
	if err != nil {
		return nil, err
	}
	entries, err := Part{Snapshot: Snapshot{p.root, at}, State: state}.Files(ctx)
	if err != nil {
		return nil, err
	}

	files := make([]catalog.ChangedFile, len(entries))
	for i, entry := range entries {
		files[i] = catalog.ChangedFile{Entry: entry, Snapshot: changedBy, Definition: state.ColumnsChanged}
	}
	return files, nil
}

// withoutCommon takes the files that are in both lists out of both.
func withoutCommon(a, b []catalog.ChangedFile) (onlyA, onlyB []catalog.ChangedFile) {
	seen := map[uint64]int{}
	for _, file := range slices.Concat(a, b) {
		seen[file.Number]++
	}
	isCommon := func(file catalog.ChangedFile) bool { return seen[file.Number] > 1 }
	return slices.DeleteFunc(a, isCommon), slices.DeleteFunc(b, isCommon)
}

// startsWithMisfits reports whether a stretch has the rows of the span's start, in types that the feed's may not hold.
func (p *feedPart) startsWithMisfits(ctx context.Context, stretch catalog.Tenure) (bool, error) {
	if stretch.First > p.start {
		return false, nil
	}
	state, err := p.root.tableState(ctx, stretch.Table, p.start)
	if err != nil {
		return false, err
	}
	from, to, err := Reshaping{from: p.root.columnsOf(state), to: p.target}.Columns(ctx)
	if err != nil {
		return false, err
	}
	return state.Rows > 0 && !alwaysFit(from, to), nil
}

// show adds some of a table's files to one side of the feed.
func (p *feedPart) show(ctx context.Context, side FeedFiles, table uint64, files []catalog.ChangedFile, omitMisfits bool) (FeedFiles, error) {
	data := p.root.tableData(table)
	forms := map[int64]feedForm{}
	for _, file := range files {
		form, known := forms[file.Definition]
		if !known {
			var err error
			form, err = formOf(ctx, Reshaping{from: tableColumns{data, file.Definition}, to: p.target, OmitMisfits: omitMisfits})
			if err != nil {
				return nil, err
			}
			forms[file.Definition] = form
		}
		id := catalog.FileID{Number: file.Number, Nonce: file.Nonce ^ form.fingerprint}
		side = append(side, FeedFile{ChangedFile{file, data}, id, form.reshaping})
	}
	return side, nil
}

// feedForm is how the files that have some columns are shown. The zero one shows them as they are.
type feedForm struct {
	reshaping *Reshaping
	// fingerprint changes a file's name, since no name may stand for two contents.
	fingerprint uint64
}

func formOf(ctx context.Context, reshaping Reshaping) (feedForm, error) {
	from, to, err := reshaping.Columns(ctx)
	if err != nil {
		return feedForm{}, err
	}
	if schema.SameColumns(from, to) {
		return feedForm{}, nil
	}
	if alwaysFit(from, to) { // then both sides share one form
		reshaping.OmitMisfits = false
	}
	return feedForm{&reshaping, fingerprint(from, to, reshaping.OmitMisfits)}, nil
}

// stretches cuts a tenure at each change of columns across which a row would not look the same in the target's.
func (r *Root) stretches(ctx context.Context, tenure catalog.Tenure, target tableColumns) ([]catalog.Tenure, error) {
	after, err := r.tableState(ctx, tenure.Table, tenure.Last)
	if err != nil {
		return nil, err
	}

	var later []catalog.Tenure
	for after.ColumnsChanged > tenure.First {
		changed := after.ColumnsChanged
		before, err := r.tableState(ctx, tenure.Table, changed-1)
		if err != nil {
			return nil, err
		}
		alike, err := target.showsAlike(ctx, r.columnsOf(before), r.columnsOf(after))
		if err != nil {
			return nil, err
		}
		if !alike {
			later = append(later, catalog.Tenure{Table: tenure.Table, First: changed, Last: tenure.Last})
			tenure.Last = changed - 1
		}
		after = before
	}

	slices.Reverse(later)
	return append([]catalog.Tenure{tenure}, later...), nil
}

// RegainedColumn reports whether one of the part's columns was dropped after a snapshot, and restored.
// If so, a row that was deleted in between has lost a value that it had when it was inserted.
func (p Part) RegainedColumn(ctx context.Context, after int64) (bool, error) {
	tenure := catalog.Tenure{Table: p.State.ID, First: after, Last: p.Number}
	stretches, err := p.Root.stretches(ctx, tenure, p.Root.columnsOf(p.State))
	return len(stretches) > 1, err
}

// tableState returns a table's state at a kept snapshot at which it existed.
func (r *Root) tableState(ctx context.Context, table uint64, snapshot int64) (*catalog.Table, error) {
	var state *catalog.Table
	err := Snapshot{r, snapshot}.Read(ctx, func(c *catalog.Catalog) (err error) {
		state, err = c.Table(ctx, table, snapshot)
		return err
	})
	if err != nil {
		return nil, err
	}
	if state == nil || state.ColumnsChanged > snapshot {
		return nil, fmt.Errorf("%w: table %d has no valid state at snapshot %d", lsm.ErrDamaged, table, snapshot)
	}
	return state, nil
}

func (r *Root) columnsOf(state *catalog.Table) tableColumns {
	return tableColumns{r.tableData(state.ID), state.ColumnsChanged}
}
