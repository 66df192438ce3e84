package writer

import (
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/client"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// The kinds of error, to be tested with errors.Is. They are package client's, which says what each means.
var (
	ErrUsage    = client.ErrUsage
	ErrInvalid  = client.ErrInvalid
	ErrNotFound = client.ErrNotFound
	ErrConflict = client.ErrConflict
	ErrFenced   = client.ErrFenced
	ErrUnknown  = client.ErrUnknown
)

// ErrExists means that Init found a lake at the root.
var ErrExists = lsm.ErrExists

// LiveError, found with errors.As in an error that matches ErrFenced, means that this process did not
// become the writer because another is running. Its field Writer says which.
type LiveError = service.LiveError

// WriterInfo describes a writer's process: its Host, its Pid and its Socket.
type WriterInfo = records.WriterInfo
