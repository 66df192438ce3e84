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

	s := &source{access: access, text: text, dataPath: dataPath}
	switch {
	case isDuckLake(text):
		return s.openDuckLake(ctx)
	case isREST(text):
		return s.openREST(ctx)
	case isBareServer(text):
		return Found{}, fault.Usage.Errorf("a database is no source by itself; for a DuckLake whose catalog it holds, write ducklake:postgres:DSN")
	}

	s.place, err = store.Parse(text)
	if err != nil {
		return Found{}, err
	}
	if err := layout.CheckNotMounted(s.place); err != nil {
		return Found{}, err
	}
	return s.openPlace(ctx)
}

// source is one call of Open.
type source struct {
	access         lakes.Access
	text, dataPath string
	// place is set unless the text is an address.
	place store.Location
}

func (s *source) openPlace(ctx context.Context) (Found, error) {
	switch {
	case s.place.IsLocal():
		return s.openOnDisk(ctx)
	case metadataFile.MatchString(s.place.String()):
		return s.openMetadataFile(ctx)
	}
	return s.openFolder(ctx)
}

func (s *source) openFolder(ctx context.Context) (Found, error) {
	objects, err := s.access.Places.Peek(ctx, s.place)
	if err != nil {
		return Found{}, err
	}
	defer objects.Close()

	found, err := layout.Probe(ctx, objects, "")
	if errors.Is(err, store.ErrNoRoot) {
		return Found{}, s.nothing("there is no such bucket; check its name and the endpoint")
	}
	if err != nil {
		return Found{}, err
	}

	switch {
	case found.Problem != nil:
		return Found{}, found.Problem
	case found.Kind == layout.Delta || found.Kind == layout.Iceberg:
		return s.openTable(ctx, found.Kind)
	case found.Kind == layout.Nothing:
		return s.openWithoutTables(ctx, found.Examples)
	}

	if err := layout.CheckNotInside(ctx, s.access, s.place, false); err != nil {
		return Found{}, err
	}
	if found.Kind == layout.Parquet {
		return s.openTable(ctx, layout.Parquet)
	}
	return s.openWarehouse(ctx)
}

// openWithoutTables is for a place under which there is no table. In a bucket, it may still be a file.
func (s *source) openWithoutTables(ctx context.Context, examples []string) (Found, error) {
	switch {
	case len(examples) > 0:
		return Found{}, s.nothing("it has " + strings.Join(examples, ", ") + ", but no Parquet file and no Delta or Iceberg table")
	case s.place.IsLocal():
		return Found{}, s.nothing("the folder is empty")
	}
	return s.openFile(ctx)
}

func (s *source) nothing(why string) error {
	return fault.NotFound.Errorf("%s: %w: %s", Redact(s.text), ErrNothing, why)
}
