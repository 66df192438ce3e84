package iceberg

import (
	"context"
	"errors"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// fileFinder stays with one metadata file, and notices only if that goes or is overwritten.
type fileFinder struct {
	access  lakes.Access
	objects *store.Store
	key     string

	version string
	last    *found
}

func (f *fileFinder) find(ctx context.Context) (*found, error) {
	file, err := f.objects.Stat(ctx, f.key)
	if err != nil {
		return nil, readFailure(err, f.objects.Location.Join(f.key))
	}
	if f.last != nil && file.Version == f.version {
		return f.last, nil
	}

	parsed, err := readMetadata(ctx, f.access, f.objects, f.key)
	if err != nil {
		return nil, err
	}

	// Only a file in its usual place tells where the table is now.
	movedFrom := parsed.Location
	if !strings.HasPrefix(f.key, metadataFolder) {
		movedFrom = ""
	}
	f.version = file.Version
	f.last = &found{metadata: parsed, home: homeOfMetadata(f.access.Places, f.objects, movedFrom, parsed)}
	return f.last, nil
}

func readMetadata(ctx context.Context, access lakes.Access, objects *store.Store, key string) (*metadata, error) {
	location := objects.Location.Join(key)
	data, err := objects.ReadAll(ctx, key, largestFile(access.Memory))
	if err != nil {
		return nil, readFailure(err, location)
	}
	return parseMetadata(location.String(), data, access.Memory)
}

// largestFile is the most bytes that one file of metadata may have, packed or unpacked.
func largestFile(memory int64) int64 { return memory / 2 }

// readFailure gives a kind to a failed read, unless it was the store that failed.
func readFailure(err error, file store.Location) error {
	switch {
	case store.IsMissing(err):
		return fault.NotFound.Errorf("the Iceberg table's file %s is missing; its snapshot may have expired, or the table been dropped", file)
	case errors.Is(err, store.ErrSize):
		return fault.Invalid.Errorf("%w; if the file is sound, raise ‹memory›", err)
	}
	return err
}
