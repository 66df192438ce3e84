package writer

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/importer"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// ConnectForImport is Connect for a root that an import may have to make. It makes none for a source
// whose metadata the import would refuse.
func ConnectForImport(ctx context.Context, root string, request *api.ImportRequest, options ConnectOptions) (*Session, error) {
	if err := checkOutsideSource(root, request.Catalog); err != nil {
		return nil, err
	}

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

// checkOutsideSource refuses a root that would be written into the source's own folder.
func checkOutsideSource(root, source string) error {
	if locate.IsAddress(source) {
		return nil
	}
	rootLocation, err := store.Parse(root)
	if err != nil {
		return err
	}
	folder, err := store.Parse(source)
	if err != nil {
		return err
	}

	key, isInside := folder.KeyOf(rootLocation.String())
	if isInside && folder.Join(key).Identity() == rootLocation.Identity() {
		return fault.Usage.Errorf("the root %s would lie in the source's folder, whose own clean-up could delete it; choose a place outside", rootLocation)
	}
	return nil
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
