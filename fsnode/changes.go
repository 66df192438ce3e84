package fsnode

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/snapshots"
)

// changesDir is @changes.
func (p place) changesDir() *kernel.Dir {
	dir := p.dir()
	dir.Open, dir.Lookup = nothingListed, func(ctx context.Context, label string) (kernel.Node, error) {
		span, err := p.lake.Span(ctx, label)
		if err != nil {
			return nil, err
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
		tables, err := p.span.Tables(ctx)
		for _, table := range tables {
			if schema == nil {
				segments = append(segments, names.Escape(table.Schema))
			} else if table.Schema == *schema {
				segments = append(segments, names.Escape(table.Name))
			}
		}
		slices.Sort(segments)
		return slices.Compact(segments), cmp.Or(err, p.span.Check(ctx))
	}
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		all, err := segments(ctx)
		return fixedListing(folders(all)), err
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		all, err := segments(ctx)
		if err != nil || !slices.Contains(all, segment) {
			return nil, cmp.Or(err, errNoEntry)
		}
		name, _ := names.Unescape(segment) // it is one of ours
		if schema == nil {
			return p.namesDir(&name), nil
		}
		return p.tableChangesDir(names.Table{Schema: *schema, Name: name}), nil
	}
	return dir
}

func (p spanPlace) tableChangesDir(table names.Table) *kernel.Dir {
	dir := p.dir()
	sides := []string{"deleted", "inserted"}
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		_, err := p.span.Changes(ctx, table)
		return fixedListing(folders(sides)), err
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
		if !slices.Contains(sides, name) {
			return nil, errNoEntry
		}
		_, err := p.span.Changes(ctx, table)
		return p.rowsDir(table, name == "inserted"), err
	}
	return dir
}

// changedName starts with the snapshot, so that a script can tell the order of changes.
func changedName(snapshot int64, id catalog.FileID) string {
	return strconv.FormatInt(snapshot, 10) + "-" + id.String()
}

// rowsDir is inserted/ or deleted/.
func (p spanPlace) rowsDir(table names.Table, inserted bool) *kernel.Dir {
	last := p.span.To.Parts[0].Number
	load := func(ctx context.Context) (*snapshots.Changes, []snapshots.ChangedFile, error) {
		changes, err := p.span.Changes(ctx, table)
		if err != nil {
			return nil, nil, err
		}
		return changes, map[bool][]snapshots.ChangedFile{true: changes.Inserted, false: changes.Deleted}[inserted], nil
	}
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		changes, files, err := load(ctx)
		if err != nil {
			return kernel.Listing{}, err
		}
		if len(files) == 0 {
			id, _, err := emptyFile(changes.Columns)
			return fixedListing([]kernel.Entry{{Name: changedName(last, id)}}), err
		}
		entries := kernel.Entries{Len: len(files), At: func(i int) kernel.Entry {
			return kernel.Entry{Name: changedName(files[i].Snapshot, files[i].FileID), Data: new(dataNode(files[i].Data, files[i].Entry))}
		}}
		return kernel.Listing{Entries: func(context.Context) (kernel.Entries, error) { return entries, nil }}, nil
	}
	dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
		changes, files, err := load(ctx)
		_, rest, _ := strings.Cut(name, "-")
		id, _ := catalog.ParseFileID(rest)
		at := slices.IndexFunc(files, func(f snapshots.ChangedFile) bool { return f.FileID == id })
		switch {
		case err != nil:
			return nil, err
		case at >= 0 && name == changedName(files[at].Snapshot, id):
			return dataNode(files[at].Data, files[at].Entry), nil
		case len(files) > 0 || name != changedName(last, id):
			return nil, errNoEntry
		}
		var modified time.Time
		if modified, err = p.span.To.Time(ctx); err != nil {
			return nil, err
		}
		return emptyNode(changes.Columns, id, modified)
	}
	return dir
}
