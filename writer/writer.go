// Package writer runs the one writer that a root has at a time.
//
// [Serve] is the long-running kind: it takes the root's fence, listens on a socket, and commits what
// clients send. [Connect] is for a single command: it finds that writer if there is one on this
// machine, and otherwise becomes the writer until it is closed. Either way the work goes through a
// [client.Client], so a change behaves the same however it arrives.
//
// A writer that has been replaced finds out at its next write, which fails, and stops for good.
package writer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/service"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// The defaults of a writer's work.
const (
	DefaultMemory     = service.DefaultMemory
	DefaultGrace      = gc.DefaultGrace
	DefaultTargetSize = stage.TargetSize
)

// Options configure a writer of either kind.
type Options struct {
	// Takeover displaces a writer that is live.
	Takeover bool
	// Memory is the budget in bytes; 768 MiB if zero.
	Memory int64
	// Timeout is how long to keep trying the store; 30 seconds if zero.
	Timeout time.Duration
	// AllowData are folders or bucket prefixes, outside the root, whose objects may be read.
	AllowData []string
	Logger    *slog.Logger
}

// Init makes a lake, with snapshot 0 and the schema main, at a root that has none.
func Init(ctx context.Context, root, author, message string, options Options) error {
	location, err := store.Parse(root)
	if err != nil {
		return err
	}
	exists := fmt.Errorf("%s: %w; it is unchanged", location, lsm.ErrExists)

	w, err := start(ctx, location, options, role{create: true})
	if errors.As(err, &service.LiveError{}) {
		return exists
	}
	if err != nil {
		return err
	}

	err = w.Init(ctx, author, message)
	if errors.Is(err, lsm.ErrExists) {
		err = exists
	}
	return errors.Join(err, w.stop(ctx))
}
