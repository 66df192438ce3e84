package plan

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// mostUnnamed is how many adopted files, beside those that a user named, are worth asking the store about.
const mostUnnamed = 200

// following is the work of comparing what a table adopted with the folders that it came from.
type following struct {
	*Plan
	t      *table
	places *store.Places
	// named has the objects of the request, and lost those adopted that have gone or changed.
	named map[string]store.Info
	lost  []catalog.Adopted
}

// followFolders finds the adopted files that have left an append's folders, and drops or remarks on them.
func (p *Plan) followFolders(ctx context.Context, t *table, m *api.Append, files []input, places *store.Places) error {
	if len(m.Folders) == 0 || !t.keepsAdoptions() {
		return nil
	}
	f := &following{Plan: p, t: t, places: places, named: map[string]store.Info{}}
	for _, file := range files {
		if object := file.Object(); object != nil {
			f.named[object.Name] = store.Info{Size: object.Size, Version: object.Version}
		}
	}

	for _, folder := range m.Folders {
		err := f.compare(ctx, folder)
		if err != nil {
			return err
		}
	}
	slices.SortFunc(f.lost, func(a, b catalog.Adopted) int { return strings.Compare(a.Object, b.Object) })
	f.lost = slices.CompactFunc(f.lost, func(a, b catalog.Adopted) bool { return a.Object == b.Object }) // one folder may hold another

	switch {
	case len(f.lost) == 0:
		return nil
	case m.Sync:
		return f.drop(ctx)
	}
	return f.remark(ctx)
}

func (f *following) compare(ctx context.Context, folder *api.Folder) error {
	prefix := strings.TrimSuffix(folder.Location, "/") + "/"
	var unnamed []catalog.Adopted
	for adopted, err := range f.catalog.Adoptions(ctx, f.t.base, prefix) {
		if err != nil {
			return err
		}

		now, isNamed := f.named[adopted.Object]
		if isNamed {
			f.check(adopted, now)
			continue
		}
		unnamed = append(unnamed, adopted)
		if len(unnamed) > mostUnnamed && folder.Partial {
			return nil
		}
		if len(unnamed) > mostUnnamed {
			return f.compareByListing(ctx, prefix)
		}
	}
	return f.compareEach(ctx, unnamed)
}

// check notes an adopted object if the store has another, or with a zero Info none, under its name.
func (f *following) check(adopted catalog.Adopted, now store.Info) {
	if now.Size != adopted.Size || now.Version != adopted.Version {
		f.lost = append(f.lost, adopted)
	}
}

func (f *following) compareEach(ctx context.Context, adopted []catalog.Adopted) error {
	now := make([]store.Info, len(adopted))
	err := f.job.Each(ctx, "looking for files", len(adopted), func(ctx context.Context, i int) error {
		objects, key, err := f.places.Find(adopted[i].Object)
		if err != nil {
			return err
		}

		info, err := objects.Stat(ctx, key)
		if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrSize) {
			return nil
		}
		if err != nil {
			return err
		}
		now[i] = info
		return nil
	})
	if err != nil {
		return err
	}

	for i := range adopted {
		f.check(adopted[i], now[i])
	}
	return nil
}

// compareByListing walks the folder and the table's adoptions side by side, since both are in key order.
func (f *following) compareByListing(ctx context.Context, prefix string) error {
	const anyName = "_" // Find needs the name of an object, and not of a folder
	objects, key, err := f.places.Find(prefix + anyName)
	if err != nil {
		return err
	}
	folder := strings.TrimSuffix(key, anyName)
	next, stop := iter.Pull2(objects.Walk(ctx, folder, ""))
	defer stop()

	var listed store.Info
	more := true
	for adopted, err := range f.catalog.Adoptions(ctx, f.t.base, prefix) {
		if err != nil {
			return err
		}

		wanted := folder + strings.TrimPrefix(adopted.Object, prefix)
		for more && listed.Key < wanted {
			listed, err, more = next()
			if err != nil {
				return err
			}
		}
		if listed.Key == wanted {
			f.check(adopted, listed)
		} else {
			f.check(adopted, store.Info{})
		}
	}
	return nil
}

// users returns, for each lost object, the draft's stored files that read it.
func (f *following) users(ctx context.Context) ([][]*draftFile, error) {
	err := f.listFiles(ctx, f.t)
	if err != nil {
		return nil, err
	}
	live := make(map[uint64]catalog.Entry, len(f.t.stored))
	for _, entry := range f.t.stored {
		live[entry.Number] = entry
	}

	users := make([][]*draftFile, len(f.lost))
	for i, adopted := range f.lost {
		uses, err := f.catalog.Uses(ctx, adopted.Object, math.MaxInt)
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			entry, isLive := live[use.File]
			if isLive && use.Table == f.t.base.ID {
				users[i] = append(users[i], &draftFile{entry: entry})
			}
		}
	}
	return users, nil
}

// drop deletes the rows of the lost objects, if they can still be told from the rest.
func (f *following) drop(ctx context.Context) error {
	users, err := f.users(ctx)
	if err != nil {
		return err
	}

	for i, adopted := range f.lost {
		var rows int64
		for _, user := range users[i] {
			rows += user.entry.Rows
		}
		isWhole := rows == adopted.GetRows()
		if adopted.Rows == nil {
			isWhole = f.isAsAdopted(users[i], adopted)
		}
		if !isWhole {
			return fault.Invalid.Errorf("%s has gone or changed, but table %s has deleted or rewritten some of its rows, so ‹sync› cannot tell which are its; pass ‹replace› in its place, which gives the table just the folder's rows",
				adopted.Object, f.t.name)
		}
		f.t.adopt(adopted.Object, nil)
	}

	f.t.deleteFiles(slices.Concat(users...))
	f.t.did("sync")
	f.job.Notice("dropped the rows of %s, gone or changed since table %s adopted them", hive.List(objectNames(f.lost)), f.t.name)
	return nil
}

// isAsAdopted serves where the number of an object's rows is not on record.
func (f *following) isAsAdopted(users []*draftFile, adopted catalog.Adopted) bool {
	return len(users) == 1 && users[0].entry.Begin == adopted.Snapshot
}

func (f *following) remark(ctx context.Context) error {
	users, err := f.users(ctx)
	if err != nil {
		return err
	}
	freshSizes, err := f.freshSizes(ctx)
	if err != nil {
		return err
	}

	var needed, renamed []catalog.Adopted
	for i, adopted := range f.lost {
		if len(users[i]) > 0 {
			needed = append(needed, adopted)
		} else if freshSizes[adopted.Size] {
			renamed = append(renamed, adopted)
		}
	}
	if len(needed) > 0 {
		f.job.Notice("table %s cannot be read whole, since files that it adopted have gone or changed: %s; put them back, or run this on their folder with ‹sync› to drop their rows",
			f.t.name, hive.List(objectNames(needed)))
	}
	if len(renamed) > 0 {
		f.job.Notice("table %s may now have rows twice, since a new file has the size of one that it adopted and that has gone: %s; ‹replace› adopts the folder afresh",
			f.t.name, hive.List(objectNames(renamed)))
	}
	return nil
}

// freshSizes are those of the request's objects that the table does not have yet.
func (f *following) freshSizes(ctx context.Context) (map[int64]bool, error) {
	sizes := map[int64]bool{}
	for object, info := range f.named {
		earlier, err := f.adoption(ctx, f.t, object)
		if err != nil {
			return nil, err
		}
		if earlier == nil {
			sizes[info.Size] = true
		}
	}
	return sizes, nil
}

func objectNames(adopted []catalog.Adopted) (objects []string) {
	for _, a := range adopted {
		objects = append(objects, a.Object)
	}
	return objects
}
