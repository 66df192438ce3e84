package layout

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Walk yields the files under a folder in key order, with their keys for paths. On a disk it stays out of
// rlfs's own mounts, whose files are not the folder's, and which may be waiting for this very listing.
func Walk(ctx context.Context, objects *store.Store, folder string) iter.Seq2[hive.Entry, error] {
	return func(yield func(hive.Entry, error) bool) {
		if objects.Location.IsLocal() {
			diskWalk{objects: objects, mounts: mountsIn(objects.Location), yield: yield}.walk(ctx, folder)
			return
		}

		for info, err := range objects.Walk(ctx, folder, "") {
			if !yield(entryOf(info), err) {
				return
			}
		}
	}
}

func entryOf(info store.Info) hive.Entry {
	return hive.Entry{Path: info.Key, Size: info.Size, Version: info.Version, Modified: info.Modified}
}

type diskWalk struct {
	objects *store.Store
	mounts  map[string]bool
	yield   func(hive.Entry, error) bool
}

// walk reports whether to go on.
func (w diskWalk) walk(ctx context.Context, folder string) bool {
	level, err := w.objects.WholeLevel(ctx, folder, func(int) error { return ctx.Err() })
	if err != nil {
		w.yield(hive.Entry{}, err)
		return false
	}

	var entries []hive.Entry
	for _, info := range level.Objects {
		entries = append(entries, entryOf(info))
	}
	for _, key := range level.Folders {
		entries = append(entries, hive.Entry{Path: key, IsFolderLink: slices.Contains(level.Links, key)})
	}
	slices.SortFunc(entries, func(a, b hive.Entry) int { return strings.Compare(a.Path, b.Path) })

	for _, entry := range entries {
		if !w.visit(ctx, entry) {
			return false
		}
	}
	return true
}

func (w diskWalk) visit(ctx context.Context, entry hive.Entry) bool {
	switch {
	case w.mounts[entry.Path]:
		return true
	case strings.HasSuffix(entry.Path, "/") && !entry.IsFolderLink:
		return w.walk(ctx, entry.Path)
	}
	entry.Path = strings.TrimSuffix(entry.Path, "/")
	return w.yield(entry, nil)
}
