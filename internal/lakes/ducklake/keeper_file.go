package ducklake

import (
	"context"
	"path/filepath"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// fileKeeper is a catalog in a file, on this machine or in a bucket. The file's first bytes tell its format.
type fileKeeper struct {
	access lakes.Access
	db     database
	folder store.Location
	// format is that of the last copy.
	format format
}

func newFileKeeper(ctx context.Context, access lakes.Access, place string) (keeper, error) {
	if !store.IsURL(place) {
		path, err := filepath.Abs(place)
		if err != nil {
			return nil, err
		}
		folder, err := store.Parse(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		return &fileKeeper{access: access, db: localDatabase(path), folder: folder}, nil
	}

	location, err := store.Parse(place)
	if err != nil {
		return nil, err
	}
	folder, name := location.Split()
	if name == "" {
		return nil, fault.Usage.Errorf("it is a bucket; give the URL of a DuckLake's catalog file")
	}
	objects, err := access.Places.Peek(ctx, folder) // the catalog's neighbours are not to be allowed
	if err != nil {
		return nil, err
	}
	return &fileKeeper{access: access, db: bucketDatabase{folder: objects, name: name}, folder: folder}, nil
}

func (k *fileKeeper) version(ctx context.Context) (string, error) {
	states, err := statAll(ctx, k.db, k.format)
	if err != nil {
		return "", err
	}
	return states.version(), nil
}

func (k *fileKeeper) copy(ctx context.Context, to string) (string, error) {
	raw := k.access.Scratch.Name()
	defer removeDatabase(raw)
	format, version, err := copyDatabase(ctx, k.db, raw)
	if err != nil {
		return "", err
	}

	k.format = format
	switch format {
	case duckDBFormat:
		return version, moveDatabase(raw, to)
	case sqliteFormat:
		return version, convertSQLite(ctx, k.access.Engine, raw, to)
	default:
		return version, fault.Invalid.Errorf("it is not a DuckDB file or a SQLite file, which a DuckLake's catalog is")
	}
}

func (k *fileKeeper) home() (store.Location, bool) { return k.folder, true }

func (k *fileKeeper) close() { k.db.close() }
