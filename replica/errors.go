package replica

import (
	"errors"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/snapshots"
)

// The errors that a caller can test for, with errors.Is. Those of package snapshots pass through as well.
var (
	// ErrNotFound marks a table, a view or a lookup's column that is not there. Such an error also matches fs.ErrNotExist.
	ErrNotFound = snapshots.ErrNotFound
	// ErrUsage marks a malformed option or query.
	ErrUsage = snapshots.ErrUsage
	// ErrInvalid marks a request that does not fit, such as a value of the wrong type, or an answer over its limit.
	ErrInvalid = snapshots.ErrInvalid
	// ErrTooBig marks a table whose replica would not fit in Options.DiskSize. Such an error also matches ErrInvalid.
	ErrTooBig = errors.New("the table is too big for a replica")
	// ErrBusy marks a query that found every replica in use for too long. It can be tried again.
	ErrBusy = errors.New("every replica is in use")
	// ErrMemory marks a query, or a sync, that did not fit in Options.Memory.
	ErrMemory = engine.ErrMemory
)

// markedError keeps an error's own words, and also matches a sentinel.
type markedError struct {
	error
	sentinel error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.sentinel} }
