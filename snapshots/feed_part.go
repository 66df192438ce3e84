package snapshots

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/snapshots/internal/shape"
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
	// target names the feed's columns, and columns are they.
	target  tableColumns
	columns []*Column

	inserted, deleted FeedFiles
}

func (p *feedPart) standsAtEnd() bool { return p.tenures[len(p.tenures)-1].Last == p.end }

// findTables finds the tables that had a name, and the columns that the last had under it.
func (p *feedPart) findTables(ctx context.Context, name TableName) (err error) {
	p.tenures, err = catalog.Ask(ctx, p.root.Read, func(c *catalog.Catalog) ([]catalog.Tenure, error) {
		return c.Tenures(ctx, name, p.start, p.end)
	})
	if err != nil || len(p.tenures) == 0 {
		return err
	}

	last := p.tenures[len(p.tenures)-1]
	state, err := p.root.existingState(ctx, last.Table, last.Last)
	if err != nil {
		return err
	}
	p.target = p.root.columnsOf(state)
	p.columns, err = p.target.load(ctx)
	return err
}

// collect fills inserted and deleted.
func (p *feedPart) collect(ctx context.Context) error {
	for _, tenure := range p.tenures {
		stretches, err := p.root.stretches(ctx, tenure, p.target)
		if err != nil {
			return err
		}
		for i, stretch := range stretches {
			afterAlter := i > 0
			if err := p.addStretch(ctx, stretch, afterAlter); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *feedPart) addStretch(ctx context.Context, stretch catalog.Tenure, afterAlter bool) error {
	inserted, deleted, err := p.filesOf(ctx, stretch, afterAlter)
	if err != nil {
		return err
	}

	// A misfit is a row that the feed's types cannot hold, so it is not among the rows at the end. If it came within the
	// span it also went, and both sides can do without it. One that was there at the start cannot be left out.
	mayHoldOldMisfits, err := p.startsWithMisfits(ctx, stretch)
	if err != nil {
		return err
	}
	p.inserted, err = p.appendShown(ctx, p.inserted, stretch.Table, inserted, true)
	if err != nil {
		return err
	}
	p.deleted, err = p.appendShown(ctx, p.deleted, stretch.Table, deleted, !mayHoldOldMisfits)
	return err
}

// filesOf returns a stretch's own changes, with the whole table as it opens and as it closes.
func (p *feedPart) filesOf(ctx context.Context, stretch catalog.Tenure, afterAlter bool) (inserted, deleted []catalog.ChangedFile, err error) {
	err = p.root.Read(ctx, func(c *catalog.Catalog) (err error) {
		inserted, deleted, err = c.Changes(ctx, stretch.Table, stretch.First, stretch.Last)
		return err
	})
	if err != nil {
		return nil, nil, err
	}

	var opening []catalog.ChangedFile
	if stretch.First > p.start {
		opening, err = p.wholeTable(ctx, stretch.Table, stretch.First, stretch.First)
		if err != nil {
			return nil, nil, err
		}
	}
	if stretch.Last < p.end {
		closing, err := p.wholeTable(ctx, stretch.Table, stretch.Last, stretch.Last+1)
		if err != nil {
			return nil, nil, err
		}
		deleted = append(deleted, closing...)
	}

	if afterAlter { // so that undoing a drop-column shows no rows that nobody inserted
		opening, deleted = withoutCommon(opening, deleted)
	}
	return append(opening, inserted...), deleted, nil
}

// wholeTable returns a table's files at one snapshot, as changes of another.
func (p *feedPart) wholeTable(ctx context.Context, table uint64, at, changedBy int64) ([]catalog.ChangedFile, error) {
	state, err := p.root.existingState(ctx, table, at)
	if err != nil {
		return nil, err
	}
	part := Part{Snapshot: Snapshot{Root: p.root, Number: at}, State: state}
	entries, err := part.Files(ctx)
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
	state, err := p.root.existingState(ctx, stretch.Table, p.start)
	if err != nil {
		return false, err
	}
	reshaping := Reshaping{from: p.root.columnsOf(state), to: p.target}
	from, to, err := reshaping.Columns(ctx)
	if err != nil {
		return false, err
	}
	return state.Rows > 0 && !shape.AlwaysFit(from, to), nil
}

// appendShown adds some of a table's files to one side of the feed, each with how it is to be shown.
func (p *feedPart) appendShown(ctx context.Context, side FeedFiles, table uint64, files []catalog.ChangedFile, omitMisfits bool) (FeedFiles, error) {
	data := p.root.tableData(table)
	forms := map[int64]feedForm{}
	for _, file := range files {
		form, known := forms[file.Definition]
		if !known {
			var err error
			stored := tableColumns{data: data, since: file.Definition}
			form, err = formOf(ctx, Reshaping{from: stored, to: p.target, OmitMisfits: omitMisfits})
			if err != nil {
				return nil, err
			}
			forms[file.Definition] = form
		}

		id := data.NameOf(file.Entry)
		id.Nonce ^= form.fingerprint
		side = append(side, FeedFile{
			ChangedFile: ChangedFile{ChangedFile: file, Data: data},
			ID:          id,
			Reshaping:   form.reshaping,
		})
	}
	return side, nil
}
