package fsnode

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// changesDir is @changes.
func (p place) changesDir() *kernel.Dir {
	dir := p.dir()
	dir.Open, dir.Lookup = nothingListed, func(ctx context.Context, label string) (kernel.Node, error) {
		span, err := p.lake.Span(ctx, label)
		if fault.NotFound.Is(err) && !strings.Contains(label, "..") && !errors.Is(err, catalog.ErrExpired) {
			return nil, mistyped("%w (@changes takes N or A..B)", err)
		}
		if err != nil {
			return nil, noted(err)
		}
		top := spanPlace{p.at(span.To), span}.namesDir(nil)
		top.Expires, top.Version = true, span.To.RootsID()
		return top, nil
	}
	return dir
}

// spanPlace is a range of snapshots. It is frozen at its end.
type spanPlace struct {
	place
	span snapshots.Span
}

// namesDir holds the span's schemas or, given one, that schema's tables.
func (p spanPlace) namesDir(schema *string) *kernel.Dir {
	segments := func(ctx context.Context) (segments []string, err error) {
		if err := p.span.Check(ctx); err != nil {
			return nil, err
		}
		tables, err := p.span.Tables(ctx)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			if schema == nil {
				segments = append(segments, names.Escape(table.Schema))
			} else if table.Schema == *schema {
				segments = append(segments, names.Escape(table.Name))
			}
		}
		slices.Sort(segments)
		return slices.Compact(segments), nil
	}
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		all, err := segments(ctx)
		return fixedListing(folders(all)), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		all, err := segments(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(all, segment) {
			return nil, p.noSuchName(schema, segment)
		}
		name, _ := names.Unescape(segment) // it is one of ours
		if schema == nil {
			return p.namesDir(&name), nil
		}
		return p.tableChangesDir(names.Table{Schema: *schema, Name: name}), nil
	}
	return dir
}

func (p spanPlace) noSuchName(schema *string, segment string) error {
	from, to := p.span.From.Label(), p.span.To.Label()
	if schema == nil {
		return mistyped("there is no schema %s with a table at snapshot %s or %s", segment, from, to)
	}
	return mistyped("there is no table %s in schema %s at snapshot %s or %s", segment, *schema, from, to)
}

func (p spanPlace) tableChangesDir(table names.Table) *kernel.Dir {
	dir := p.dir()
	sides := []string{"deleted", "inserted"}
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		_, err := p.span.Feed(ctx, table)
		return fixedListing(folders(sides)), err
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
		if !slices.Contains(sides, name) {
			return nil, mistyped("there is no %s here; a table's changes are in the folders inserted and deleted", name)
		}
		_, err := p.span.Feed(ctx, table)
		return feedSide{p, table, name == "inserted"}.rowsDir(), err
	}
	return dir
}

// changedName starts with the snapshot, so that a script can tell the order of changes.
func changedName(snapshot int64, id catalog.FileID) string {
	return strconv.FormatInt(snapshot, 10) + "-" + id.String()
}

// parseChangedName undoes changedName.
func parseChangedName(name string) (snapshot int64, id catalog.FileID, ok bool) {
	digits, rest, _ := strings.Cut(name, "-")
	snapshot, _ = strconv.ParseInt(digits, 10, 64)
	id, _ = catalog.ParseFileID(rest)
	return snapshot, id, name == changedName(snapshot, id)
}

// feedSide is a table's inserted/ or deleted/.
type feedSide struct {
	spanPlace
	table    names.Table
	inserted bool
}

func (s feedSide) rowsDir() *kernel.Dir {
	dir := s.dir()
	dir.Open, dir.Lookup = s.open, s.lookup
	return dir
}

func (s feedSide) load(ctx context.Context) ([]*schema.Column, snapshots.FeedFiles, error) {
	feed, err := s.span.Feed(ctx, s.table)
	if err != nil {
		return nil, nil, err
	}
	if s.inserted {
		return feed.Columns, feed.Inserted, nil
	}
	return feed.Columns, feed.Deleted, nil
}

// last is the snapshot in the name of the file of no rows.
func (s feedSide) last() int64 { return s.span.To.Parts[0].Number }

func (s feedSide) open(ctx context.Context) (kernel.Listing, error) {
	columns, files, err := s.load(ctx)
	if err != nil {
		return kernel.Listing{}, err
	}
	if len(files) == 0 {
		id, _, err := emptyFile(columns)
		return fixedListing([]kernel.Entry{{Name: changedName(s.last(), id)}}), err
	}

	entries := kernel.Entries{Len: len(files), At: func(i int) kernel.Entry {
		file := files[i]
		entry := kernel.Entry{Name: changedName(file.Snapshot, file.ID)}
		if file.Reshaping == nil { // any other's size has to wait until someone asks for it
			entry.Data = new(dataNode(file.Data, file.Entry))
		}
		return entry
	}}
	return kernel.Listing{Entries: func(context.Context) (kernel.Entries, error) { return entries, nil }}, nil
}

func (s feedSide) lookup(ctx context.Context, name string) (kernel.Node, error) {
	snapshot, id, ok := parseChangedName(name)
	if !ok {
		return nil, errNoEntry
	}
	columns, files, err := s.load(ctx)
	if err != nil {
		return nil, err
	}

	if len(files) == 0 && snapshot == s.last() {
		modified, err := s.span.To.Time(ctx)
		if err != nil {
			return nil, err
		}
		return emptyNode(columns, id, modified)
	}

	file, found := files.Find(snapshot, id)
	if !found {
		return nil, errNoEntry
	}
	if file.Reshaping == nil {
		return dataNode(file.Data, file.Entry), nil
	}
	return kernel.Derived{Source: reshapedSource{s.reshaper, source{file.Data}, *file.Reshaping}, Number: file.Number}, nil
}
