package blockcache

import (
	"errors"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// The errors that a caller can test for, with errors.Is.
var (
	// ErrDamaged means that the store returned other bytes than those on record.
	ErrDamaged = errors.New("the object is damaged")
	// ErrNotFound means that the store has no such object.
	ErrNotFound = store.ErrNotFound
	// ErrSize means that the object ends before the bytes that were asked for, although they are on record.
	ErrSize = store.ErrSize
	// ErrUnavailable means that the store cannot be reached for now.
	ErrUnavailable = store.ErrUnavailable
	// ErrClosed means that a read needed the store after the cache was closed.
	ErrClosed = errors.New("the cache is closed")
)
