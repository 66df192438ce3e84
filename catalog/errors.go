package catalog

import (
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

var (
	// ErrNotFound marks the catalog's own word that something is not there. Such an error also matches fs.ErrNotExist.
	ErrNotFound = fault.ErrNotFound
	// ErrExpired marks a snapshot that existed once. Such an error also matches ErrNotFound.
	ErrExpired = errors.New("has expired")
	// ErrTableExpired marks a table at a snapshot from before its own history was expired. The snapshot still has its
	// name, so such an error does not match ErrNotFound.
	ErrTableExpired = errors.New("its history has expired")
	// ErrGone marks a file whose record gc has deleted.
	ErrGone = errors.New("its snapshots have expired and gc has deleted it")
	// ErrDamaged marks a catalog that cannot be decoded, or whose records contradict each other.
	ErrDamaged = lsm.ErrDamaged
	// ErrConflict marks a change that an earlier commit, or gc, has ruled out.
	ErrConflict = fault.ErrConflict
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func gone(file uint64) error { return fmt.Errorf("file %010x: %w", file, ErrGone) }
