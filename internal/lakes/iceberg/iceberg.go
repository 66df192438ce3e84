// Package iceberg reads one Apache Iceberg table, of format 1, 2 or 3, as a lakes.Lake.
//
// A finder says which metadata file is the table's present one. That file gives the versions and their columns.
// A version's files are in manifests, which a timeline turns into pieces.
package iceberg

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Loaded is a table as a catalog gives it.
type Loaded struct {
	// Location is that of the metadata file. It may be empty.
	Location string
	Metadata []byte
	// Folder is the table's own, with the settings that reach it.
	Folder store.Location
}

// New returns the table in a folder, or the table as one of its metadata files describes it. It makes no request.
func New(ctx context.Context, access lakes.Access, location store.Location, name names.Table) (lakes.Lake, error) {
	parent, last := location.Split()
	if _, isFile := metadataStem(last); isFile {
		return newAtFile(ctx, access, parent, last, name)
	}

	objects, err := access.Folder(ctx, location)
	if err != nil {
		return nil, err
	}
	return newLake(access, name, &folderFinder{access: access, objects: objects}), nil
}

func newAtFile(ctx context.Context, access lakes.Access, folder store.Location, key string, name names.Table) (lakes.Lake, error) {
	above, last := folder.Split()
	if last+"/" == metadataFolder {
		folder = above
		key = metadataFolder + key
	}

	objects, err := access.Folder(ctx, folder)
	if err != nil {
		return nil, err
	}
	return newLake(access, name, &fileFinder{access: access, objects: objects, key: key}), nil
}

// InCatalog returns a table that each look asks a catalog for, with load.
func InCatalog(access lakes.Access, name names.Table, load func(context.Context) (Loaded, error)) lakes.Lake {
	return newLake(access, name, &catalogFinder{access: access, load: load})
}

// finder finds a table's present metadata. It returns the same pointer for as long as that has not changed.
type finder interface {
	find(context.Context) (*found, error)
}

// found is a table's metadata, and where its files are.
type found struct {
	*metadata
	home *home
}

type lake struct {
	access lakes.Access
	name   names.Table
	finder finder
	last   *state
}

func newLake(access lakes.Access, name names.Table, finder finder) *lake {
	return &lake{access: access, name: name, finder: finder}
}

// Look returns the table as it is now.
func (l *lake) Look(ctx context.Context) (lakes.State, error) {
	now, err := l.finder.find(ctx)
	if err != nil {
		return nil, err
	}
	if l.last != nil && l.last.found == now {
		return l.last, nil
	}

	next := &state{found: now, access: l.access, name: l.name, line: mainLine(now.metadata)}
	if l.last != nil && l.last.mark == now.mark {
		next.caches = l.last.caches
	} else {
		next.caches = newCaches(l.access.Memory)
	}
	next.caches.keepTail(next.line)
	l.last = next
	return next, nil
}

// Close has nothing to release, since the stores belong to the Access.
func (l *lake) Close(context.Context) {}

// metadataFolder is where a table keeps its metadata files.
const metadataFolder = "metadata/"

// metadataStem returns the name of a metadata file without its ending, or false for any other name.
func metadataStem(name string) (string, bool) {
	for _, ending := range []string{".gz.metadata.json", ".metadata.json.gz", ".metadata.json"} {
		if stem, has := strings.CutSuffix(name, ending); has {
			return stem, true
		}
	}
	return "", false
}
