package iceberg

import (
	"bytes"
	"cmp"
	"context"

	"github.com/rlfs/rlfs/internal/lakes"
)

// catalogFinder takes a catalog's word for a table's metadata.
type catalogFinder struct {
	access lakes.Access
	load   func(context.Context) (Loaded, error)

	loaded Loaded
	last   *found
}

func (f *catalogFinder) find(ctx context.Context) (*found, error) {
	loaded, err := f.load(ctx)
	if err != nil {
		return nil, err
	}
	if f.last != nil && f.isAsBefore(loaded) {
		return f.last, nil
	}

	parsed, err := parseMetadata(cmp.Or(loaded.Location, "that the catalog sent"), loaded.Metadata, f.access.Memory)
	if err != nil {
		return nil, err
	}
	objects, err := f.access.Folder(ctx, loaded.Folder)
	if err != nil {
		return nil, err
	}

	f.loaded = loaded
	f.last = &found{metadata: parsed, home: newHome(f.access.Places, objects, parsed.Location)}
	return f.last, nil
}

func (f *catalogFinder) isAsBefore(loaded Loaded) bool {
	if loaded.Location != f.loaded.Location || loaded.Folder != f.loaded.Folder {
		return false
	}
	return loaded.Location != "" || bytes.Equal(loaded.Metadata, f.loaded.Metadata)
}
