package writer

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/writer/internal/inspect"
)

type (
	// Status is a root as rlfs status shows it: its Head, Oldest and Tags, its Writer, its StoredBytes,
	// AdoptedBytes and CatalogBytes, its Tables, and what is Collectable.
	Status = inspect.Status
	// Holder is the writer that has a root, or had it and did not close: its Host, PID and Socket,
	// whether it is Live, and when it was LastSeen.
	Holder = inspect.Holder
	// TableStatus is a table's Rows, Files and Bytes at the head, and what compaction would gain.
	TableStatus = inspect.TableStatus
)

// Inspect describes a root. It only reads.
func Inspect(ctx context.Context, root string, options Options) (*Status, error) {
	return InspectBranch(ctx, root, "", options)
}

// InspectBranch is Inspect with the head, the tags and the tables of a branch, or with "" of the main line.
func InspectBranch(ctx context.Context, root, branch string, options Options) (*Status, error) {
	reading := options.forReading()
	reading.Branch = branch
	return inspect.Describe(ctx, root, reading)
}

// Collectable reports what gc would free. It only reads.
func Collectable(ctx context.Context, root string, grace time.Duration, options Options) (*api.CollectResponse, error) {
	return inspect.Collectable(ctx, root, grace, options.forReading())
}

func (o Options) forReading() inspect.Options {
	return inspect.Options{Timeout: o.Timeout, Logger: o.Logger}
}
