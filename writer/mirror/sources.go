// Package mirror lets the read side show other systems' lakes: Delta, Iceberg, DuckLake and folders of Parquet.
//
//	roots, err := snapshots.Open(ctx, []string{"s3://bucket/events"}, snapshots.Options{Sources: mirror.Sources("")})
//
// Names, numbers and times come straight from the source's metadata (lake.go, warehouse.go). Only when a table's files
// are wanted does the importer take that version in, in place, into a mirror: a small root in one file of the cache, with
// some versions of that one table (mirror.go, table.go). Nothing is ever written to the source.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Sources returns what snapshots.Options.Sources takes. The data path is usually empty. Otherwise it is the absolute
// path or the URL at which DuckLakes have their data, whatever their catalogs say.
func Sources(dataPath string) foreign.Opener { return opener{dataPath: dataPath} }

type opener struct{ dataPath string }

// Address reports whether a text names a catalog, and returns a short name and a location for it.
func (opener) Address(text string) (name string, location store.Location, isAddress bool) {
	if !locate.IsAddress(text) {
		return "", store.Location{}, false
	}
	return locate.Name(text), store.Named(locate.Redact(text), text), true
}

// Open makes the first look at a lake.
func (o opener) Open(ctx context.Context, text string, host foreign.Host) (foreign.Lake, error) {
	shop, err := newShop(host)
	if err != nil {
		return nil, err
	}
	lake, err := o.open(ctx, shop, text)
	if err != nil {
		shop.close()
		return nil, shop.scratch.Hide(err)
	}
	return lake, nil
}

func (o opener) open(ctx context.Context, shop *shop, text string) (foreign.Lake, error) {
	found, err := locate.Open(ctx, shop.access, text, o.dataPath)
	if errors.Is(err, locate.ErrNothing) {
		return nil, nothing{err}
	}
	if err != nil {
		return nil, err
	}
	if found.Warehouse != nil {
		return openWarehouse(ctx, shop, found.Warehouse)
	}

	reopen := func(ctx context.Context) (lakes.Lake, error) {
		again, err := locate.Open(ctx, shop.access, text, o.dataPath)
		if err != nil {
			return nil, err
		}
		if again.Warehouse != nil {
			again.Warehouse.Close(ctx)
			return nil, fault.NotFound.Errorf("the table is gone, and its folder now holds others; open it again")
		}
		return again.Lake, nil
	}
	l := &lake{followed: newFollowed(shop, "", lakes.NewReopening(found.Lake, reopen))}
	if err := l.Sync(ctx); err != nil {
		l.followed.close()
		return nil, withAddress(err, locate.Redact(text))
	}
	return l, nil
}

// withAddress says which source an error is from, unless it does so already.
func withAddress(err error, address string) error {
	if strings.Contains(err.Error(), address) {
		return err
	}
	return fmt.Errorf("%s: %w", address, err)
}

// nothing gives locate's error the read side's mark.
type nothing struct{ error }

func (n nothing) Unwrap() []error { return []error{n.error, foreign.ErrNothing} }
