package importer

import (
	"context"
	"path/filepath"
	"sync/atomic"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Origin is the lake that a root is imported from. It can stay open from one import to the next, each of which then
// costs only what is new. One import runs at a time.
type Origin struct {
	address, dataPath string
	access            lakes.Access
	found             locate.Found
	// job is that of the import in hand, and gets the lake's notices.
	job atomic.Pointer[stage.Job]

	// tables are those that a warehouse had at the last import.
	tables map[names.Table]lakes.Lake
}

// OpenOrigin opens the source that a request names.
func OpenOrigin(ctx context.Context, job *stage.Job, request *api.ImportRequest, memory int64) (*Origin, error) {
	if err := checkAbsolute(request.Catalog); err != nil {
		return nil, err
	}
	o := &Origin{address: request.Catalog, dataPath: request.DataPath, tables: map[names.Table]lakes.Lake{}}
	o.job.Store(job)
	o.access = lakes.Access{
		Places:   job.Data.Places,
		Engine:   job.Engine,
		Scratch:  job.Scratch,
		Memory:   memory,
		IsImport: true,
		Notice:   func(format string, args ...any) { o.job.Load().Notice(format, args...) },
		Progress: func(step string, done, total int64) { o.job.Load().Report(step, done, total) },
	}

	var err error
	o.found, err = locate.Open(ctx, o.access, o.address, o.dataPath)
	if err != nil {
		return nil, err
	}
	return o, nil
}

// checkAbsolute refuses a path that would depend on the writer's working folder.
func checkAbsolute(address string) error {
	isPath := !locate.IsAddress(address) && !store.IsURL(address)
	if isPath && !filepath.IsAbs(address) {
		return fault.Usage.Errorf("the source's path must be absolute")
	}
	return nil
}

// IsOf reports whether a request names this source.
func (o *Origin) IsOf(request *api.ImportRequest) bool {
	return request.Catalog == o.address && request.DataPath == o.dataPath
}

// keepOpen makes some of a warehouse's tables those that the origin has, and closes the others. It makes no request.
func (o *Origin) keepOpen(ctx context.Context, wanted []names.Table) {
	others := o.tables
	o.tables = make(map[names.Table]lakes.Lake, len(wanted))
	for _, name := range wanted {
		table := others[name]
		if table == nil {
			table = lakes.NewReopening(nil, func(ctx context.Context) (lakes.Lake, error) { return o.found.Warehouse.Open(ctx, name) })
		}
		o.tables[name] = table
		delete(others, name)
	}

	for _, table := range others {
		table.Close(ctx)
	}
}

// Close lets go of the source.
func (o *Origin) Close(ctx context.Context) {
	for _, table := range o.tables {
		table.Close(ctx)
	}
	if o.found.Warehouse != nil {
		o.found.Warehouse.Close(ctx)
	} else {
		o.found.Lake.Close(ctx)
	}
}

// Import brings over what the root lacks.
func (o *Origin) Import(ctx context.Context, writer Writer, request *api.ImportRequest) (*api.ImportResponse, error) {
	o.job.Store(writer.Job)
	s := &selection{Origin: o, writer: writer, request: request}
	if err := writer.Read(ctx, func(current *catalog.Catalog) error { return s.noteRoot(ctx, current) }); err != nil {
		return nil, err
	}

	source, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer source.Close(ctx)
	return Run(ctx, writer, source, request)
}

// Check reports what a first import would refuse at little cost, so that no root need be made for it.
func (o *Origin) Check(ctx context.Context, request *api.ImportRequest) error {
	s := &selection{Origin: o, request: request, isTrial: true, last: lakes.Version{ID: -1}}
	source, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer source.Close(ctx)
	return Check(ctx, source, request)
}
