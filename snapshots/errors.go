package snapshots

import (
	"errors"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// The errors that a caller can test for, with errors.Is.
var (
	// ErrNotFound marks a lake, snapshot, tag, schema, table or column that is not there. Such an error also matches
	// fs.ErrNotExist. A store that fails, or that has lost an object, gives neither.
	ErrNotFound = catalog.ErrNotFound
	// ErrExpired marks a snapshot that existed once. Such an error also matches ErrNotFound.
	ErrExpired = catalog.ErrExpired
	// ErrTableExpired marks a table at a snapshot from before its own history was expired. It does not match ErrNotFound.
	ErrTableExpired = catalog.ErrTableExpired
	// ErrGone marks a file, or a stretch of history, that gc has deleted since its snapshots expired.
	ErrGone = catalog.ErrGone
	// ErrDamaged marks a catalog that cannot be decoded, or whose records contradict each other.
	ErrDamaged = catalog.ErrDamaged
	// ErrUsage marks a malformed argument, such as a root that is given twice.
	ErrUsage = fault.ErrUsage
	// ErrInvalid marks an argument that does not fit, such as a filter's value of the wrong type.
	ErrInvalid = fault.ErrInvalid
	// ErrUnavailable marks a store that cannot be reached for now.
	ErrUnavailable = store.ErrUnavailable
	// ErrReplaced marks a root that was replaced, or restored from a backup, while it was open.
	ErrReplaced = lsm.ErrReplaced
	// ErrDisagree marks a table of a union that has other columns in one root than in another.
	ErrDisagree = errors.New("the roots disagree")
)

// FailsAlone reports whether an error is that of a table which a snapshot has, but cannot show.
func FailsAlone(err error) bool {
	return errors.Is(err, ErrDisagree) || errors.Is(err, ErrUnreadable) || errors.Is(err, ErrTableExpired)
}
