package locate

import (
	"context"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/delta"
	"github.com/rlfs/rlfs/internal/lakes/folder"
	"github.com/rlfs/rlfs/internal/lakes/iceberg"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// opener opens single tables.
type opener struct{ access lakes.Access }

func (o opener) open(ctx context.Context, kind layout.Kind, place store.Location, name names.Table) (lakes.Lake, error) {
	switch kind {
	case layout.Delta:
		return delta.New(ctx, o.access, place, name)
	case layout.Iceberg:
		return iceberg.New(ctx, o.access, place, name)
	default:
		return folder.New(ctx, o.access, place, name)
	}
}

// openChanging is open for a folder that may come to hold a table of another kind.
func (o opener) openChanging(ctx context.Context, kind layout.Kind, place store.Location, name names.Table) (lakes.Lake, error) {
	lake, err := o.open(ctx, kind, place, name)
	if err != nil {
		return nil, err
	}
	return &changing{opener: o, place: place, name: name, kind: kind, current: lake}, nil
}

// changing is a table that is located again when it can no longer be read. A new Delta table, for one, is plain
// Parquet until its first commit has been written.
type changing struct {
	opener
	place store.Location
	name  names.Table

	kind    layout.Kind
	current lakes.Lake
	// earlier stay open, since the states that they gave must go on working.
	earlier []lakes.Lake
}

func (c *changing) Look(ctx context.Context) (lakes.State, error) {
	state, err := c.current.Look(ctx)
	if !fault.Invalid.Is(err) && !fault.NotFound.Is(err) {
		return state, err
	}

	kind := c.presentKind(ctx)
	hasLostItsLog := hasLog(c.kind) && (kind == layout.Parquet || kind == layout.Folders)
	switch {
	case hasLostItsLog: // which is not NotFound, or a caller would locate it afresh
		return nil, fault.Invalid.Errorf("%s has lost its table's metadata, and the files that are left may have rows that were deleted; "+
			"if it is meant to be plain Parquet now, mount it again", c.place)
	case hasLog(kind) && kind != c.kind:
		return c.become(ctx, kind)
	}
	return nil, err
}

func hasLog(kind layout.Kind) bool { return kind == layout.Delta || kind == layout.Iceberg }

// presentKind gives the known kind if it cannot tell, since the error of the look says more than its own.
func (c *changing) presentKind(ctx context.Context) layout.Kind {
	objects, err := c.access.Folder(ctx, c.place)
	if err != nil {
		return c.kind
	}
	found, err := layout.Probe(ctx, objects, "")
	if err != nil {
		return c.kind
	}
	return found.Kind
}

func (c *changing) become(ctx context.Context, kind layout.Kind) (lakes.State, error) {
	lake, err := c.open(ctx, kind, c.place, c.name)
	if err != nil {
		return nil, err
	}

	c.earlier = append(c.earlier, c.current)
	c.current = lake
	c.kind = kind
	return lake.Look(ctx)
}

func (c *changing) Close(ctx context.Context) {
	c.current.Close(ctx)
	for _, lake := range c.earlier {
		lake.Close(ctx)
	}
}
