package writer

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// adoptionBatch is how many files one commit adopts, and so the most that a kill can cost.
const adoptionBatch = 10_000

// Adopt is Commit for a request whose one mutation is an append of the Parquet files at, or under, some
// locations, to be used where they are. It commits them in batches, unless the append replaces rows or has checks.
// Files that the table has are skipped, so it can be run again. It returns the last response, with the
// changes and the notices of all.
func (s *Session) Adopt(ctx context.Context, request *api.CommitRequest, locations []string) (*api.CommitResponse, error) {
	if len(request.Mutations) != 1 || request.Mutations[0].GetAppend() == nil {
		return nil, fault.Usage.Errorf("adopting takes one append")
	}
	finder := s.newFinder(hive.ParquetEndings)
	defer finder.close()

	locations, notices := hive.WithoutSidecars(locations, func(location string) string { return location })
	a := &adoption{
		Session: s,
		request: request,
		change:  request.Mutations[0].GetAppend(),
		places:  &store.Places{Root: store.New(s.root, nil)},
		seen:    map[store.Location]bool{},
		total:   &api.CommitResponse{},
	}
	for _, location := range locations {
		err := finder.each(ctx, location, func(f found) error { return a.add(ctx, f) })
		if err != nil {
			return nil, a.explain(err)
		}
	}
	err := a.commit(ctx)
	if err != nil {
		return nil, a.explain(err)
	}

	for _, prefix := range a.outside {
		a.total.Notices = append(a.total.Notices, fmt.Sprintf("the files stay outside the root, so mounts need ‹allow_data› %s", prefix))
	}
	a.total.Notices = slices.Concat(notices, finder.search.Notices, a.total.Notices)
	return a.total, nil
}

// adoption is one Adopt call.
type adoption struct {
	*Session
	request *api.CommitRequest
	change  *api.Append
	places  *store.Places

	// files and folders wait for the next commit.
	files   []*api.File
	folders []*api.Folder
	// seen has every folder so far, and outside those that are not under the root.
	seen    map[store.Location]bool
	outside []store.Location

	batches int
	total   *api.CommitResponse
}

func (a *adoption) add(ctx context.Context, f found) error {
	if a.change.Sync && f.named {
		return fault.Usage.Errorf("‹sync› follows a folder, and %s is a file; give the folder that holds it", f.location())
	}

	name := a.places.Name(f.location())
	file := &api.File{Source: &api.File_Object{Object: name}}
	if store.IsOutside(name) {
		file.Source = &api.File_Url{Url: name}
	}
	a.files = append(a.files, f.Describe(file))
	a.addFolder(f)

	isAtomic := a.change.Replace || a.change.ReplaceWhere != "" || len(a.request.Checks) > 0
	if len(a.files) == adoptionBatch && !isAtomic {
		return a.commit(ctx)
	}
	return api.CheckFileCount(len(a.files))
}

func (a *adoption) addFolder(f found) {
	location := f.objects.Location
	if a.seen[location] {
		return
	}
	a.seen[location] = true

	name := a.places.Name(location)
	if store.IsOutside(name) {
		a.outside = append(a.outside, location)
	}
	if name != "" { // the root's own top holds the whole lake
		a.folders = append(a.folders, &api.Folder{Location: name, Partial: f.named})
	}
}

func (a *adoption) commit(ctx context.Context) error {
	if len(a.files) == 0 {
		return nil
	}

	batch := proto.CloneOf(a.request)
	change := batch.Mutations[0].GetAppend()
	change.Files = a.files
	change.Folders = a.folders
	change.Sync = change.Sync && len(a.folders) > 0
	batch.AllowData = nil
	for _, prefix := range a.outside {
		batch.AllowData = append(batch.AllowData, prefix.URL())
	}
	if a.batches > 0 { // skipping what the table has makes the later batches safe to repeat
		batch.IfSnapshot = nil
		batch.IdempotencyKey = ""
	}
	response, err := a.Commit(ctx, batch)
	if err != nil {
		return err
	}

	response.Committed = response.Committed || a.total.Committed
	response.Changes = append(a.total.Changes, response.Changes...)
	response.Notices = append(a.total.Notices, response.Notices...)
	a.total = response
	a.files = nil
	a.folders = nil
	a.batches++
	return nil
}

func (a *adoption) explain(err error) error {
	if a.total.Committed {
		return fmt.Errorf("%w (the files before it were adopted, up to snapshot %d; run the command again to go on)", err, a.total.Snapshot)
	}
	return err
}
