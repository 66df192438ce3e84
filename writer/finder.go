package writer

import (
	"context"
	"errors"
	"iter"
	"path"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// UploadFrom copies the object at a bucket's URL, or the data files under it, to the writer. Its notices
// say what it passed over, and come with an error too, which they may explain.
func (s *Session) UploadFrom(ctx context.Context, url string) (files []*api.File, notices []string, err error) {
	finder := s.newFinder(hive.AllEndings)
	defer finder.close()

	err = finder.each(ctx, url, func(f found) error {
		file, err := s.Upload(ctx, f.location().String(), f.objects.NewReader(ctx, f.info))
		if err != nil {
			return err
		}
		files = append(files, f.Describe(file))
		return api.CheckFileCount(len(files))
	})
	if err != nil {
		return nil, finder.search.Notices, err
	}
	return files, finder.search.Notices, nil
}

// found is a data file at, or under, a location that a user gave.
type found struct {
	// objects is the folder that the user gave, or else the one that holds the file that they named.
	objects *store.Store
	info    store.Info
	named   bool
	hive.Data
}

func (f found) location() store.Location { return f.objects.Location.Join(f.info.Key) }

// finder finds data files in stores.
type finder struct {
	root   store.Location
	search *hive.Search
	// buckets are opened at their tops, to look around the locations in them.
	buckets map[store.Location]*store.Store
}

func (s *Session) newFinder(endings []string) *finder {
	return &finder{root: s.root, search: hive.NewSearch(endings), buckets: map[store.Location]*store.Store{}}
}

func (f *finder) close() {
	for _, bucket := range f.buckets {
		bucket.Close()
	}
}

// each calls visit with the object at a location, or else with the data files under it.
func (f *finder) each(ctx context.Context, text string, visit func(found) error) error {
	location, err := store.Parse(text)
	if err != nil {
		return err
	}
	location = location.WithSettingsOf(f.root)
	target, err := f.target(ctx, text, location)
	if err != nil {
		return err
	}

	objects, info := openObject(ctx, location)
	if objects == nil {
		return f.eachUnder(ctx, location, target, visit)
	}
	defer objects.Close()
	return visit(found{objects: objects, info: info, named: true, Data: f.search.File(ctx, target, info.Size)})
}

// openObject opens the folder that holds the object at a location. It returns nil if there is no such object.
func openObject(ctx context.Context, location store.Location) (*store.Store, store.Info) {
	parent, name := location.Split()
	if name == "" {
		return nil, store.Info{}
	}
	objects, err := store.Open(ctx, parent)
	if err != nil { // opening the location as a folder will say why
		return nil, store.Info{}
	}

	info, err := objects.Stat(ctx, name)
	isEmpty := errors.Is(err, store.ErrSize)
	if err != nil && !isEmpty {
		objects.Close()
		return nil, store.Info{}
	}
	info.Key = name
	return objects, info
}

func (f *finder) eachUnder(ctx context.Context, location store.Location, target hive.Target, visit func(found) error) error {
	_, holdsRoot := location.KeyOf(f.root.String())
	if holdsRoot {
		return fault.Usage.Errorf("%s holds the lake itself; give a folder that has only the table's files", location)
	}
	objects, err := store.Open(ctx, location)
	if err != nil {
		return err
	}
	defer objects.Close()

	return f.search.Folder(ctx, target, entries(ctx, objects), func(entry hive.Entry, data hive.Data) error {
		info := store.Info{Key: entry.Path, Size: entry.Size, Version: entry.Version}
		return visit(found{objects: objects, info: info, Data: data})
	})
}

func entries(ctx context.Context, objects *store.Store) iter.Seq2[hive.Entry, error] {
	return func(yield func(hive.Entry, error) bool) {
		for info, err := range objects.Walk(ctx, "", "") {
			if !yield(hive.Entry{Path: info.Key, Size: info.Size, Version: info.Version}, err) {
				return
			}
		}
	}
}

func (f *finder) target(ctx context.Context, text string, location store.Location) (hive.Target, error) {
	if location.IsLocal() {
		return hive.OnDisk(strings.TrimPrefix(text, "file://"))
	}

	top, key := location.Top()
	if f.buckets[top] == nil {
		objects, err := store.Open(ctx, top)
		if err != nil {
			return hive.Target{}, err
		}
		f.buckets[top] = objects
	}
	return hive.Target{Place: bucket{objects: f.buckets[top]}, Shown: location.String(), Path: "/" + key, Typed: "/" + key}, nil
}

// bucket is a whole bucket as a hive.Place. A path in it is a key with a slash in front.
type bucket struct{ objects *store.Store }

func (b bucket) Name(path string) string { return b.objects.Location.Join(path[1:]).String() }

func (b bucket) HasFile(ctx context.Context, path string) bool {
	_, err := b.objects.Stat(ctx, path[1:])
	return err == nil || errors.Is(err, store.ErrSize)
}

func (b bucket) Sample(ctx context.Context, folder string) (names []string) {
	page, _ := b.objects.List(ctx, folder[1:]+"/", "", hive.SampleSize) // the user may not be allowed to look there
	for _, info := range page {
		names = append(names, path.Base(info.Key))
	}
	return names
}
