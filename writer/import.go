package writer

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/writer/internal/importer"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// ConnectForImport is Connect for a root that an import may have to make. It makes none for a source
// whose catalog the import would refuse.
func ConnectForImport(ctx context.Context, root string, request *api.ImportRequest, options ConnectOptions) (*Session, error) {
	options.Create = false
	session, err := Connect(ctx, root, options)
	if !fault.NotFound.Is(err) {
		return session, err
	}

	if err := checkImport(ctx, request); err != nil {
		return nil, err
	}
	options.Create = true
	return Connect(ctx, root, options)
}

func checkImport(ctx context.Context, request *api.ImportRequest) error {
	const memory = 256 << 20
	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	defer dir.Close()

	shop := stage.NewWorkshop(catalog.Data{}, dir, memory, nil)
	defer shop.Close()
	job := shop.NewJob()
	defer job.Close()

	source, err := importer.Open(ctx, job, request)
	if err != nil {
		return dir.Hide(err)
	}
	defer source.Close(ctx)
	return importer.Check(ctx, source, request)
}
