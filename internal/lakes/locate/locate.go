// Package locate decides what kind of lake a user has named, and opens it.
package locate

import (
	"context"
	"errors"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Found is a source. Just one of its fields is set.
type Found struct {
	Lake      lakes.Lake
	Warehouse lakes.Warehouse
}

// ErrNothing means that there is nothing at a place, or nothing that is a lake. It comes with the kind fault.NotFound.
var ErrNothing = errors.New("there is no lake here")

// Open opens a source. It is not for rlfs's own roots, which it refuses. dataPath, if set, replaces the one that
// a DuckLake records.
func Open(ctx context.Context, access lakes.Access, text, dataPath string) (Found, error) {
	text, err := Absolute(text, "")
	if err != nil {
		return Found{}, err
	}

	r := &request{access: access, text: text, dataPath: dataPath}
	switch {
	case isDuckLake(text):
		return r.openDuckLake(ctx)
	case isREST(text):
		return r.openREST(ctx)
	case isBareServer(text):
		return Found{}, fault.Usage.Errorf("a database is no source by itself; for a DuckLake whose catalog it holds, write ducklake:postgres:DSN")
	}

	r.place, err = store.Parse(text)
	if err != nil {
		return Found{}, err
	}
	if err := layout.CheckNotMounted(r.place); err != nil {
		return Found{}, err
	}
	return r.openPlace(ctx)
}

// request is one call of Open.
type request struct {
	access         lakes.Access
	text, dataPath string
	// place is set unless the text is an address.
	place store.Location
}

func (r *request) openPlace(ctx context.Context) (Found, error) {
	switch {
	case r.place.IsLocal():
		return r.openOnDisk(ctx)
	case metadataFile.MatchString(r.place.String()):
		return r.openMetadataFile(ctx)
	}
	return r.openFolder(ctx)
}

func (r *request) openFolder(ctx context.Context) (Found, error) {
	objects, err := r.access.Places.Peek(ctx, r.place)
	if err != nil {
		return Found{}, err
	}
	defer objects.Close()

	found, err := layout.Probe(ctx, objects, "")
	if errors.Is(err, store.ErrNoRoot) {
		return Found{}, r.nothing("there is no such bucket; check its name and the endpoint")
	}
	if err != nil {
		return Found{}, err
	}

	switch {
	case found.Problem != nil:
		return Found{}, found.Problem
	case found.Kind == layout.Delta || found.Kind == layout.Iceberg:
		return r.openTable(ctx, found.Kind)
	case found.Kind == layout.Nothing:
		return r.openWithoutTables(ctx, found.Examples)
	}

	if err := layout.CheckNotInside(ctx, r.access, r.place, false); err != nil {
		return Found{}, err
	}
	if found.Kind == layout.Parquet {
		return r.openTable(ctx, layout.Parquet)
	}
	return r.openWarehouse(ctx)
}

// openWithoutTables is for a place under which there is no table. In a bucket, it may still be a file.
func (r *request) openWithoutTables(ctx context.Context, examples []string) (Found, error) {
	switch {
	case len(examples) > 0:
		return Found{}, r.nothing("it has " + strings.Join(examples, ", ") + ", but no Parquet file and no Delta or Iceberg table")
	case r.place.IsLocal():
		return Found{}, r.nothing("the folder is empty")
	}
	return r.openFile(ctx)
}

func (r *request) nothing(why string) error {
	return fault.NotFound.Errorf("%s: %w: %s", Redact(r.text), ErrNothing, why)
}
