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
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
	"github.com/rlfs/rlfs/writer/internal/service"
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

// instance is a service with what it runs on.
type instance struct {
	*service.Service
	places  *store.Places
	scratch *scratch.Dir
	server  *socket.Server
	drain   context.CancelCauseFunc
}

// role is what sets one kind of writer apart.
type role struct {
	// endpoint is where it listens. Without a socket, that is on one that only this process knows of.
	endpoint  socket.Endpoint
	claim     service.Claim
	committed func(time.Duration, error)
	// create makes the root if need be.
	create bool
}

func start(ctx context.Context, root store.Location, options Options, r role) (_ *instance, err error) {
	w := &instance{}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.stop(ctx))
		}
	}()
	if w.places, err = store.OpenPlaces(ctx, root, options.Timeout, options.AllowData); err != nil {
		return nil, err
	}
	if w.scratch, err = scratch.New(""); err != nil {
		return nil, err
	}
	self := presence.Self("", time.Now())
	if r.endpoint.Socket == "" {
		r.endpoint.Socket, err = socket.RuntimePath(w.scratch.Path, ".own")
	} else {
		self.Socket, err = filepath.Abs(r.endpoint.Socket)
	}
	if err == nil {
		w.server, err = socket.Bind(ctx, r.endpoint)
	}
	if err == nil && r.create {
		err = create(ctx, w.places.Root)
	}
	if err != nil {
		return nil, err
	}
	if options.Takeover {
		r.claim = service.Takeover
	}
	logger := cmp.Or(options.Logger, slog.Default())
	w.Service, err = service.Open(ctx, w.places, service.Options{
		Self: self, Claim: r.claim, Scratch: w.scratch, Memory: options.Memory, Logger: logger, Committed: r.committed, Allowed: rememberAllowed(logger),
	})
	if err != nil {
		return nil, lsm.Explain(err)
	}
	if err := recallAllowed(ctx, w.places, w.Lake()); err != nil {
		return nil, err
	}
	var draining context.Context
	draining, w.drain = context.WithCancelCause(context.WithoutCancel(ctx))
	return w, w.server.Serve(handler{w.Service, draining}.routes(), logger)
}

func create(ctx context.Context, objects *store.Store) error {
	if err := objects.Location.MakeRoot(); err != nil {
		return err
	}
	if err := lsm.Create(ctx, objects); !errors.Is(err, lsm.ErrExists) {
		return lsm.Explain(err)
	}
	return nil
}

// stop lets the calls in progress finish, within the store's timeout, and closes the epoch.
func (w *instance) stop(ctx context.Context) (err error) {
	if w.places == nil {
		return nil
	}
	if w.drain != nil {
		w.drain(errors.New("the writer is stopping"))
	}

	if w.server != nil {
		calls, cancel := w.whileStoreAnswers(ctx, w.places.Root.Patience)
		w.server.Close(calls)
		cancel()
	}
	if w.Service != nil {
		closing, cancel := w.whileStoreAnswers(ctx, 10*w.places.Root.Patience) // merging what is due may take long
		defer cancel()
		if err := w.Close(closing); err != nil { // every commit is durable, so this fails nothing
			w.Logger.Debug("the writer did not close cleanly; the next one takes over", "error", err)
		}
	}

	if w.scratch != nil {
		err = w.scratch.Close()
	}
	return errors.Join(err, w.places.Close())
}

// whileStoreAnswers returns a context that outlives its parent. It ends at a limit, or soon after the store is found to be down.
func (w *instance) whileStoreAnswers(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), limit)
	go func() {
		defer cancel()
		for looks := time.Tick(time.Second); ; {
			select {
			case <-looks:
			case <-ctx.Done():
				return
			}
			if w.places.Root.IsDown() {
				return
			}
		}
	}()
	return ctx, cancel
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
	} else if err != nil {
		return err
	}
	if err = w.Init(ctx, author, message); errors.Is(err, lsm.ErrExists) {
		err = exists
	}
	return errors.Join(err, w.stop(ctx))
}
