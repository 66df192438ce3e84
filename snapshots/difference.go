package snapshots

import (
	"cmp"
	"context"
	"errors"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Difference is a Feed from one state of a table to any other. It is plumbing.
type Difference struct {
	Feed
	// Before are the first state's columns. Each has the id of the one that it is in the second, or else a negative one.
	Before []*Column
	// MayMisfit is set if the second's types may be unable to hold some of the first's rows. The deleted files then leave those out.
	MayMisfit bool
}

// Differ compares two states of a table in one root, either of which may be nil. It reads only the catalog, and is plumbing.
//
// The files that only one state has always give the difference. The change feed gives it too, while that is on record,
// and often in far fewer bytes: a delete there is only its rows, and a compaction or an alter nothing.
func Differ(ctx context.Context, from, to *Table) (*Difference, error) {
	byFiles, err := differByFiles(ctx, from, to)
	if err != nil {
		return nil, err
	}
	if byFiles.MayMisfit || !hasFeed(from, to) {
		return byFiles, nil
	}

	feed, err := Span{From: from.Point, To: to.Point}.Feed(ctx, to.Name())
	if fault.NotFound.Is(err) || errors.Is(err, ErrTableExpired) {
		return byFiles, nil
	}
	if err != nil {
		return nil, err
	}
	if feed.bytes() < byFiles.bytes() {
		byFiles.Feed = *feed
	}
	return byFiles, nil
}

func hasFeed(from, to *Table) bool {
	if from == nil || to == nil || to.Parts[0].IsMirrored() { // whose feed would take in every version on the way
		return false
	}
	was := from.Parts[0]
	is := to.Parts[0]
	return from.Name() == to.Name() && was.Root == is.Root && was.Number <= is.Number
}

// shareColumnIDs is false for two tables, and for one whose columns have changed both on a branch and beside it.
func shareColumnIDs(a, b Part) bool {
	if a.State.ID != b.State.ID {
		return false
	}
	branch := cmp.Or(a.Root.Branch(), b.Root.Branch())
	return a.Root == b.Root || branch == nil || min(a.State.ColumnsChanged, b.State.ColumnsChanged) <= branch.Base
}

func (f *Feed) bytes() (total int64) {
	for _, side := range []FeedFiles{f.Inserted, f.Deleted} {
		for _, file := range side {
			total += file.Size
		}
	}
	return total
}

func differByFiles(ctx context.Context, from, to *Table) (*Difference, error) {
	before, err := asFeedFiles(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := asFeedFiles(ctx, to)
	if err != nil {
		return nil, err
	}
	switch {
	case from == nil:
		return &Difference{Feed: Feed{Columns: to.Columns(), Inserted: after}}, nil
	case to == nil:
		return &Difference{Feed: Feed{Columns: from.Columns(), Deleted: before}, Before: from.Columns()}, nil
	}

	was := from.Parts[0]
	is := to.Parts[0]
	reshaping := Reshaping{from: was.Root.columnsOf(was.State), to: is.Root.columnsOf(is.State), OmitMisfits: true, isOneTable: shareColumnIDs(was, is)}
	labelled, _, err := reshaping.Columns(ctx)
	if err != nil {
		return nil, err
	}
	form, err := formOf(ctx, reshaping)
	if err != nil {
		return nil, err
	}

	difference := &Difference{Feed: Feed{Columns: to.Columns(), Inserted: after.without(before), Deleted: before.without(after)}, Before: labelled}
	difference.MayMisfit = form.reshaping != nil && form.reshaping.OmitMisfits
	for i := range difference.Deleted {
		difference.Deleted[i].Reshaping = form.reshaping
	}
	return difference, nil
}

func asFeedFiles(ctx context.Context, table *Table) (files FeedFiles, err error) {
	if table == nil {
		return nil, nil
	}
	part := table.Parts[0]
	entries, err := part.Files(ctx)
	if err != nil {
		return nil, err
	}

	data := part.Data()
	for _, entry := range data.InNameOrder(entries) {
		files = append(files, FeedFile{ChangedFile: ChangedFile{ChangedFile: catalog.ChangedFile{Entry: entry}, Data: data}, ID: data.NameOf(entry)})
	}
	return files, nil
}

// without goes by the files' names, which never mean other bytes.
func (files FeedFiles) without(others FeedFiles) (left FeedFiles) {
	isOther := map[catalog.FileID]bool{}
	for _, file := range others {
		isOther[file.ID] = true
	}
	for _, file := range files {
		if !isOther[file.ID] {
			left = append(left, file)
		}
	}
	return left
}
