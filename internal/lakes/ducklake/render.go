package ducklake

import (
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
)

// RenderOptions are those of Render.
type RenderOptions = render.Options

// Render is render.Catalog, under the name by which the importer's tests make a catalog to read.
func Render(s *engine.Session, path string, snapshot *description.Snapshot, options RenderOptions) error {
	return render.Catalog(s, path, snapshot, options)
}
