package stage

import (
	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// Workshop is what all of a writer's jobs share.
type Workshop struct {
	Engine  *engine.Engine
	Planner engine.Planner
	Data    catalog.Data
	Scratch *scratch.Dir
	// NewObject returns an unused key, with the given ending, for an object under the root.
	NewObject func(extension string) string
	// TrustPages spares uploads the reading of their values. A simulation, whose files are sound, sets it.
	TrustPages bool
	// Repeatable makes the same rows give the same bytes on any machine. The engine then has one thread for each query.
	Repeatable bool

	// memory is the engine's.
	memory int64
	// writing is held, with a weight of one, while the engine writes a query's rows.
	writing *semaphore.Weighted
}

const (
	// Jobs work on this many files at once, since most of that is waiting for the store.
	parallelFiles = 16
	// Only this many of them write at once, so that they fit in the engine's memory together.
	parallelWrites = 2
	// One file's fragments are fetched, and one job's objects are put, this many at once.
	parallelTransfers = 4
)

// NewWorkshop returns a workshop whose engine may use the given memory.
func NewWorkshop(data catalog.Data, dir *scratch.Dir, memory int64, newObject func(string) string) *Workshop {
	options := engine.Options{
		Dirs:          []string{dir.Path},
		Memory:        memory,
		MemorySetting: "‹memory› on the command that is the writer",
		RetryAlone:    true,
		// Without its statistics, DuckDB reads every value rather than trust a footer, and writes every column as optional.
		WithoutOptimizers: []string{"statistics_propagation"},
	}
	return &Workshop{
		Engine:    engine.New(options),
		Planner:   engine.NewPlanner(dir.Path),
		Data:      data,
		Scratch:   dir,
		NewObject: newObject,
		memory:    memory,
		writing:   semaphore.NewWeighted(parallelWrites),
	}
}

// Close stops the engines.
func (w *Workshop) Close() {
	w.Engine.Close()
	w.Planner.Close()
}
