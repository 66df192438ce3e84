package fsnode

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

const pruneName = "@prune"

// columnsDir holds a folder for each of the table's columns, and by their dotted paths for fields too.
// Each takes any value as a name, and lists none.
func (p tablePlace) columnsDir(value func(ctx context.Context, column, segment string) (kernel.Node, error)) *kernel.Dir {
	dir := p.dir()
	dir.Open = func(ctx context.Context) (kernel.Listing, error) {
		table, err := p.table(ctx, current)
		if err != nil {
			return kernel.Listing{}, err
		}
		segments := make([]string, len(table.Columns()))
		for i, c := range table.Columns() {
			segments[i] = names.Escape(c.Name)
		}
		return fixedListing(folders(segments)), nil
	}
	dir.Lookup = func(ctx context.Context, segment string) (kernel.Node, error) {
		column, err := decodeValue(segment)
		if err != nil {
			return nil, mistyped("%v", err)
		}
		return knownFirst(p.place, func(wanted freshness) (kernel.Node, error) {
			table, err := p.table(ctx, wanted)
			if err != nil {
				return nil, err
			}
			if _, err := schema.Find(table.Columns(), column); err != nil {
				return nil, mistyped("table %s: %v", table.Name(), err)
			}
			values := p.dir()
			values.Open, values.Lookup = nothingListed, func(ctx context.Context, segment string) (kernel.Node, error) { return value(ctx, column, segment) }
			return values, nil
		})
	}
	return dir
}

// pruneDir is @prune, inside the given filters.
func (p tablePlace) pruneDir(outer []snapshots.Filter) *kernel.Dir {
	return p.columnsDir(func(ctx context.Context, column, segment string) (kernel.Node, error) {
		filter, err := parseFilter(column, segment)
		if err != nil {
			return nil, err
		}
		filters := append(slices.Clip(outer), filter)
		if _, err := knownFirst(p.place, func(wanted freshness) (*snapshots.Table, error) {
			table, err := p.table(ctx, wanted)
			if err != nil {
				return nil, err
			}
			return table, table.CheckFilter(filter)
		}); err != nil {
			return nil, err
		}
		dir := p.filesDir(func(ctx context.Context, table *snapshots.Table) (snapshots.Listing, error) {
			return table.Prune(ctx, filters)
		})
		file := dir.Lookup
		dir.Lookup = func(ctx context.Context, name string) (kernel.Node, error) {
			if name == pruneName {
				return p.pruneDir(filters), nil
			}
			return file(ctx, name)
		}
		return dir, nil
	})
}

// parseFilter reads "value" or "low..high". It splits before it decodes, so %2E. is two dots in a value.
func parseFilter(column, segment string) (snapshots.Filter, error) {
	filter := snapshots.Filter{Column: column}
	low, high, isRange := strings.Cut(segment, "..")
	if !isRange {
		high = low
	}
	for i, end := range []**string{&filter.Low, &filter.High} {
		if text := []string{low, high}[i]; text != "" {
			value, err := decodeValue(text)
			if *end = &value; err != nil {
				return filter, err
			}
		}
	}
	return filter, nil
}

func decodeValue(segment string) (string, error) {
	value, err := url.PathUnescape(segment)
	if err != nil {
		return "", fault.Invalid.Errorf("in %q, a %% must begin an escape; write it as %%25", segment)
	}
	return value, nil
}
