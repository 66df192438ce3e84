package writer

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// ConnectForImport is Connect for a root that an import may have to make. It makes none for a source
// whose metadata the import would refuse.
func ConnectForImport(ctx context.Context, root string, request *api.ImportRequest, options ConnectOptions) (*Session, error) {
	options.Create = false
	session, err := Connect(ctx, root, options)
	if !fault.NotFound.Is(err) {
		return session, err
	}

	if err := checkImport(ctx, root, request, options.Options); err != nil {
		return nil, err
	}
	options.Create = true
	return Connect(ctx, root, options)
}

func checkImport(ctx context.Context, root string, request *api.ImportRequest, options Options) error {
	location, err := store.Parse(root)
	if err != nil {
		return err
	}
	places, err := store.OpenPlaces(ctx, location, options.Timeout, slices.Concat(options.AllowData, request.AllowData))
	if err != nil {
		return err
	}
	defer places.Close()
	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	defer dir.Close()

	memory := cmp.Or(options.Memory, DefaultMemory)
	shop := stage.NewWorkshop(catalog.Data{Places: places}, dir, memory/2, nil)
	defer shop.Close()
	job := shop.NewJob()
	defer job.Close()

	origin, err := importer.OpenOrigin(ctx, job, request, memory)
	if err != nil {
		return dir.Hide(err)
	}
	defer origin.Close(ctx)
	return dir.Hide(origin.Check(ctx, request))
}
