// Package folder shows a folder of Parquet files as a lake of one table. That is the table which appending the folder
// in place would make. It has no history: its one version is what the folder holds now.
package folder

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// kind is what messages call the lake.
const kind = "Parquet folder"

// lake is a lakes.Lake.
type lake struct {
	access  lakes.Access
	objects *store.Store
	name    names.Table
	// only is the key of the table's one file, if the user has named a file.
	only string

	// These belong to Look, of which one runs at a time. entries are all that the folder held when newest was made.
	newest  *state
	entries []hive.Entry
	// isSettled is set unless those entries may come to mean other files by themselves.
	isSettled bool
	told      map[string]bool

	// mu guards footers, which is replaced and never changed.
	mu      sync.Mutex
	footers map[identity]summary
}

// New opens a folder. It makes no request.
func New(ctx context.Context, access lakes.Access, folder store.Location, name names.Table) (lakes.Lake, error) {
	return newLake(ctx, access, folder, "", name)
}

// NewFile opens one Parquet file, as if it were alone in its folder.
func NewFile(ctx context.Context, access lakes.Access, file store.Location, name names.Table) (lakes.Lake, error) {
	folder, key := file.Split()
	return newLake(ctx, access, folder, key, name)
}

func newLake(ctx context.Context, access lakes.Access, folder store.Location, only string, name names.Table) (lakes.Lake, error) {
	objects, err := access.Folder(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &lake{access: access, objects: objects, name: name, only: only, told: map[string]bool{}}, nil
}

// location is what the user named.
func (l *lake) location() store.Location { return l.objects.Location.Join(l.only) }

// Look lists the folder. On a disk, it also reads the last bytes of files that may still be being written.
func (l *lake) Look(ctx context.Context) (lakes.State, error) {
	entries, err := l.list(ctx)
	if store.IsMissing(err) {
		return nil, fault.NotFound.Errorf("%s is not there", l.location())
	}
	if err != nil {
		return nil, err
	}
	if l.isSettled && slices.EqualFunc(entries, l.entries, isSameEntry) {
		return l.newest, nil
	}

	found, err := l.sift(ctx, entries)
	if err != nil {
		return nil, err
	}
	l.entries = entries
	l.isSettled = !found.hasUnfinished

	stamp := stampOf(found.files)
	if l.newest == nil || l.newest.version.Stamp != stamp {
		id := l.nextID()
		l.newest = &state{lake: l, files: found.files, version: lakes.Version{ID: id, Micros: id, Stamp: stamp}}
	}
	return l.newest, nil
}

func isSameEntry(a, b hive.Entry) bool {
	return identityOf(a) == identityOf(b) && a.IsFolderLink == b.IsFolderLink
}

// nextID ascends even if the clock is set back.
func (l *lake) nextID() int64 {
	now := time.Now().UnixMicro()
	if l.newest == nil {
		return now
	}
	return max(now, l.newest.version.ID+1)
}

// Close leaves the store to its Places.
func (l *lake) Close(context.Context) {}
