package fsnode

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
		top := spanPlace{p.at(span.To), span}.schemasDir()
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

// schemasDir holds the span's schemas.
func (p spanPlace) schemasDir() *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		schemas, err := p.span.Schemas(ctx)
		return namedFolders(slices.Collect(maps.Keys(schemas))), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		schema, _ := names.Unescape(segment)
		if schemas[schema] == nil || names.Escape(schema) != segment {
			return nil, mistyped("there is no schema %s with a table at snapshot %s or %s", segment, p.span.From.Label(), p.span.To.Label())
		}
		return p.tablesDir(schema), nil
	}
	return dir
}

// tablesDir holds the tables of one of the span's schemas.
func (p spanPlace) tablesDir(schema string) *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		schemas, err := p.span.Schemas(ctx)
		return namedFolders(schemas[schema]), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		name, _ := names.Unescape(segment)
		_, found := slices.BinarySearch(schemas[schema], name)
		if !found || names.Escape(name) != segment {
			return nil, mistyped("there is no table %s in schema %s at snapshot %s or %s", segment, schema, p.span.From.Label(), p.span.To.Label())
		}
		return p.tableChangesDir(names.Table{Schema: schema, Name: name}), nil
	}
	return dir
}

func namedFolders(plain []string) kernel.Listing {
	segments := make([]string, len(plain))
	for i, name := range plain {
		segments[i] = names.Escape(name)
	}
	slices.Sort(segments)
	return fixedListing(folders(segments))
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
