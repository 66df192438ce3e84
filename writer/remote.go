package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/hive"
	"github.com/rlfs/rlfs/internal/store"
)

// found is a data file at, or under, a location that a user gave.
type found struct {
	objects   *store.Store
	info      store.Info
	constants []*api.Constant
}

func (f found) location() store.Location { return f.objects.Location.Join(f.info.Key) }

// eachObject calls visit with the object at a location, or else with the data files under it.
func (s *Session) eachObject(ctx context.Context, text string, endings []string, visit func(found) error) (notices []string, err error) {
	location, err := store.Parse(text)
	if err != nil {
		return nil, err
	}
	location = location.WithSettingsOf(s.root)
	parent, name := location.Split()
	if objects, err := store.Open(ctx, parent); err == nil && name != "" {
		defer objects.Close()
		if info, err := objects.Stat(ctx, name); err == nil || errors.Is(err, store.ErrSize) {
			info.Key = name
			return nil, visit(found{objects, info, nil})
		}
	}
	objects, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer objects.Close()
	if _, holdsRoot := location.KeyOf(s.root.String()); holdsRoot {
		return nil, fault.Usage.Errorf("%s holds the lake itself; give a folder that has only the table's files", location)
	}
	finder := hive.Finder{Folder: location.String(), Endings: endings}
	for info, err := range objects.Walk(ctx, "", "") {
		var isData bool
		if err == nil {
			isData, err = finder.IsData(info.Key)
		}
		if isData {
			err = visit(found{objects, info, hive.Constants(info.Key)})
		}
		if err != nil {
			return nil, err
		}
	}
	return finder.Finish()
}

// UploadFrom copies the object at a bucket's URL, or the data files under it, to the writer.
func (s *Session) UploadFrom(ctx context.Context, url string) (files []*api.File, notices []string, err error) {
	notices, err = s.eachObject(ctx, url, hive.AllEndings, func(f found) error {
		file, err := s.Upload(ctx, f.location().String(), f.objects.NewReader(ctx, f.info))
		if err != nil {
			return err
		}
		file.Constants, files = f.constants, append(files, file)
		return api.CheckFileCount(len(files))
	})
	return files, notices, err
}

// adoptionBatch is how many files one commit adopts, and so the most that a kill can cost.
const adoptionBatch = 10_000

// Adopt is Commit for a request whose one mutation is an append of the Parquet files at, or under, some
// locations, to be used where they are. It commits them in batches, unless the append replaces rows.
// Files that the table has are skipped, so it can be run again. It returns the last response, with the
// changes and the notices of all.
func (s *Session) Adopt(ctx context.Context, request *api.CommitRequest, locations []string) (*api.CommitResponse, error) {
	if len(request.Mutations) != 1 || request.Mutations[0].GetAppend() == nil {
		return nil, fault.Usage.Errorf("adopting takes one append")
	}
	a := adoption{Session: s, request: request, total: &api.CommitResponse{}}
	atomic := request.Mutations[0].GetAppend().Replace || request.Mutations[0].GetAppend().ReplaceWhere != ""
	places := &store.Places{Root: store.New(s.root, nil)}
	for _, location := range locations {
		notices, err := s.eachObject(ctx, location, hive.ParquetEndings, func(f found) error {
			name := places.Name(f.location())
			file := &api.File{Source: &api.File_Object{Object: name}, Constants: f.constants}
			if prefix := f.objects.Location.URL(); store.IsOutside(name) {
				if file.Source = (&api.File_Url{Url: name}); !slices.Contains(a.outside, prefix) {
					a.outside = append(a.outside, prefix)
				}
			}
			if a.files = append(a.files, file); len(a.files) == adoptionBatch && !atomic {
				return a.commit(ctx)
			}
			return api.CheckFileCount(len(a.files))
		})
		if a.total.Notices = append(a.total.Notices, notices...); err != nil {
			return nil, a.explain(err)
		}
	}
	if err := a.commit(ctx); err != nil {
		return nil, a.explain(err)
	}
	for _, prefix := range a.outside {
		location, _ := store.Parse(prefix) // it has been parsed before
		a.total.Notices = append(a.total.Notices, fmt.Sprintf("the files stay outside the root, so mounts need --allow-data %s", location))
	}
	return a.total, nil
}

type adoption struct {
	*Session
	request *api.CommitRequest
	files   []*api.File
	outside []string
	batches int
	total   *api.CommitResponse
}

func (a *adoption) commit(ctx context.Context) error {
	if len(a.files) == 0 {
		return nil
	}
	batch := proto.CloneOf(a.request)
	batch.Mutations[0].GetAppend().Files, batch.AllowData = a.files, a.outside
	if a.batches > 0 { // skipping what the table has makes the later batches safe to repeat
		batch.IfSnapshot, batch.IdempotencyKey = nil, ""
	}
	response, err := a.Commit(ctx, batch)
	if err != nil {
		return err
	}
	response.Committed = response.Committed || a.total.Committed
	response.Changes, response.Notices = append(a.total.Changes, response.Changes...), append(a.total.Notices, response.Notices...)
	a.total, a.files, a.batches = response, nil, a.batches+1
	return nil
}

func (a *adoption) explain(err error) error {
	if a.total.Committed {
		return fmt.Errorf("%w (the files before it were adopted, up to snapshot %d; run the command again to go on)", err, a.total.Snapshot)
	}
	return err
}
