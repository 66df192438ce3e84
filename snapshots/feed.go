package snapshots

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Feed is what a span did to the rows under one name. In its Columns, the rows at the span's start,
// plus Inserted, minus Deleted, are the rows at its end. It must not be changed.
type Feed struct {
	// Columns are the table's at the span's end or, if the name is gone by then, the last that it had.
	Columns           []*Column
	Inserted, Deleted FeedFiles
}

// FeedFile is a stored file whose rows a snapshot inserted or deleted.
type FeedFile struct {
	ChangedFile
	// ID names the file as the feed shows it. It is the stored file's unless that needs Reshaping.
	ID catalog.FileID
	// Reshaping is nil if the stored file has the feed's columns.
	Reshaping *Reshaping
}

// FeedFiles are in the order of their snapshots.
type FeedFiles []FeedFile

// Find returns the file that a snapshot and an id name.
func (files FeedFiles) Find(snapshot int64, id catalog.FileID) (FeedFile, bool) {
	wanted := FeedFile{ID: id}
	wanted.Snapshot = snapshot
	at, found := slices.BinarySearchFunc(files, wanted, inFeedOrder)
	if !found {
		return FeedFile{}, false
	}
	return files[at], true
}

func inFeedOrder(a, b FeedFile) int {
	if a.Snapshot != b.Snapshot {
		return cmp.Compare(a.Snapshot, b.Snapshot)
	}
	if a.ID.Number != b.ID.Number {
		return cmp.Compare(a.ID.Number, b.ID.Number)
	}
	return cmp.Compare(a.ID.Nonce, b.ID.Nonce)
}

type feedKey struct {
	span spanKey
	name TableName
}

func feedCost(feed *Feed) int64 {
	return int64(cap(feed.Inserted)+cap(feed.Deleted)) * int64(unsafe.Sizeof(FeedFile{}))
}

// Feed returns the changes to the rows under a name, whichever tables it stood for. It reads only the catalog.
func (s Span) Feed(ctx context.Context, name TableName) (*Feed, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}

	key := feedKey{span: s.key(), name: name.Fold()}
	return remember(ctx, s.To.Lake.roots, key, feedCost, func() (*Feed, error) { return s.makeFeed(ctx, name) })
}

func (s Span) makeFeed(ctx context.Context, name TableName) (*Feed, error) {
	// A union's table has no columns to be shown in while its roots disagree on them.
	if s.To.Lake.IsUnion() {
		if _, err := s.To.Table(ctx, name); err != nil && !fault.NotFound.Is(err) {
			return nil, err
		}
	}
	parts, err := s.feedParts(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, fault.NotFound.Errorf("there is no table %s from snapshot %s to %s", name, s.From.Label(), s.To.Label())
	}

	leader := leaderOf(parts)
	for _, part := range parts {
		if !schema.SameShape(part.columns, leader.columns) { // the name has gone from this root, and kept other columns in another
			part.target = leader.target
			part.columns = leader.columns
		}
	}
	err = each(parts, func(_ int, part *feedPart) error { return part.collect(ctx) })
	if err != nil {
		return nil, err
	}

	feed := &Feed{Columns: leader.columns}
	for _, part := range parts {
		feed.Inserted = append(feed.Inserted, part.inserted...)
		feed.Deleted = append(feed.Deleted, part.deleted...)
	}
	slices.SortFunc(feed.Inserted, inFeedOrder)
	slices.SortFunc(feed.Deleted, inFeedOrder)
	return feed, nil
}

// leaderOf returns the part whose columns the feed has: the first whose root has the name at the span's end, or else the first.
func leaderOf(parts []*feedPart) *feedPart {
	for _, part := range parts {
		if part.standsAtEnd() {
			return part
		}
	}
	return parts[0]
}

// feedParts returns a part for each root, or mirror, in which the name was a table at some time of the span.
func (s Span) feedParts(ctx context.Context, name TableName) ([]*feedPart, error) {
	byRoot := make([][]*feedPart, len(s.To.Parts))
	err := each(s.To.Parts, func(i int, end Snapshot) (err error) {
		byRoot[i], err = end.feedPartsSince(ctx, s.From.Parts[i].Number, name)
		return err
	})
	if err != nil {
		return nil, err
	}

	parts := slices.Concat(byRoot...)
	if err := each(parts, func(_ int, part *feedPart) error { return part.findTables(ctx, name) }); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(parts, func(part *feedPart) bool { return len(part.tenures) == 0 }), nil
}

func (s Snapshot) feedPartsSince(ctx context.Context, start int64, name TableName) (parts []*feedPart, err error) {
	source := s.Root.source()
	if source == nil {
		return []*feedPart{{root: s.Root, start: start, end: s.Number}}, nil
	}

	ranges, err := source.Changes(ctx, name, start, s.Number)
	if err != nil {
		return nil, err
	}
	for _, changed := range ranges {
		parts = append(parts, &feedPart{root: s.Root.rootOf(changed.Mirror), start: changed.From, end: changed.To})
	}
	return parts, nil
}
