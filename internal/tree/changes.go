package tree

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// changesDir is @changes.
func (p place) changesDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = listNothing
	dir.Lookup = p.lookupSpan
	return dir
}

func (p place) lookupSpan(ctx context.Context, label string) (vfs.Node, error) {
	from, to, isRange := strings.Cut(label, "..")
	isNumbered := p.lake.IsLabel(from) && (!isRange || p.lake.IsLabel(to))
	if !isNumbered {
		return p.spanLink(ctx, label)
	}

	span, err := p.lake.Span(ctx, label)
	if err != nil {
		return nil, explainSpan(label, err)
	}
	version, err := pointVersion(ctx, span.To)
	if err != nil {
		return nil, err
	}

	dir := spanPlace{place: p.at(span.To), span: span}.spanDir()
	dir.Version = version
	dir.Expires = true
	return dir, nil
}

// spanLink is for a range with head, a tag or an instant at an end. Those can move, so it is a link to the range by number.
func (p place) spanLink(ctx context.Context, segment string) (vfs.Node, error) {
	var labels []string
	var last snapshots.Point
	for _, end := range strings.SplitN(segment, "..", 2) {
		text, err := decodeValue(end)
		if err != nil {
			return nil, mistyped("%v", err)
		}
		last, err = p.lake.Resolve(ctx, text)
		if err != nil {
			return nil, explainSpan(segment, err)
		}
		labels = append(labels, last.Label())
	}

	modified, err := last.Time(ctx)
	if err != nil {
		return nil, err
	}
	return &vfs.Link{Target: strings.Join(labels, ".."), ModTime: modified}, nil
}

// explainSpan adds how a range is written, unless the label shows that the caller knows.
func explainSpan(label string, err error) error {
	neverExisted := fault.NotFound.Is(err) && !errors.Is(err, catalog.ErrExpired)
	if neverExisted && !strings.Contains(label, "..") {
		return mistyped("%w (@changes takes N or A..B)", err)
	}
	return noted(err)
}

// spanPlace is a range of snapshots. It is pinned at its end.
type spanPlace struct {
	place
	span snapshots.Span
}

// spanDir holds the span's schemas.
func (p spanPlace) spanDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return vfs.Listing{}, err
		}
		return listNames(slices.Collect(maps.Keys(schemas))), nil
	}
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		schema, ok := names.Unescape(segment)
		if !ok || schemas[schema] == nil {
			return nil, mistyped("there is no schema %s with a table at snapshot %s or %s", segment, p.span.From.Label(), p.span.To.Label())
		}
		return p.tablesDir(schema), nil
	}
	return dir
}

// tablesDir holds the tables of one of the span's schemas.
func (p spanPlace) tablesDir(schema string) *vfs.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return vfs.Listing{}, err
		}
		return listNames(schemas[schema]), nil
	}
	dir.Lookup = func(ctx context.Context, segment string) (vfs.Node, error) {
		schemas, err := p.span.Schemas(ctx)
		if err != nil {
			return nil, err
		}
		name, ok := names.Unescape(segment)
		_, found := slices.BinarySearch(schemas[schema], name)
		if !ok || !found {
			return nil, mistyped("there is no table %s in schema %s at snapshot %s or %s", segment, schema, p.span.From.Label(), p.span.To.Label())
		}
		return p.sidesDir(names.Table{Schema: schema, Name: name}), nil
	}
	return dir
}

// listNames has a folder for each name of a schema or a table.
func listNames(plain []string) vfs.Listing {
	segments := make([]string, len(plain))
	for i, name := range plain {
		segments[i] = names.Escape(name)
	}
	slices.Sort(segments)
	return fixedListing(folderEntries(segments))
}

const (
	deletedName  = "deleted"
	insertedName = "inserted"
)

// sidesDir holds a table's deleted/ and inserted/.
func (p spanPlace) sidesDir(table names.Table) *vfs.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (vfs.Listing, error) {
		if _, err := p.span.Feed(ctx, table); err != nil {
			return vfs.Listing{}, err
		}
		return fixedListing(folderEntries([]string{deletedName, insertedName})), nil
	}
	dir.Lookup = func(ctx context.Context, name string) (vfs.Node, error) {
		if name != deletedName && name != insertedName {
			return nil, mistyped("there is no %s here; a table's changes are in the folders inserted and deleted", name)
		}
		if _, err := p.span.Feed(ctx, table); err != nil {
			return nil, err
		}
		return feedSide{spanPlace: p, table: table, inserted: name == insertedName}.rowsDir(), nil
	}
	dir.Expires = !p.mayChange() // with the table's own history
	return dir
}
