package writer

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// instance is a service with what it runs on. Each field is nil until start has come that far.
type instance struct {
	places  *store.Places
	scratch *scratch.Dir
	server  *socket.Server
	*service.Service
	drain context.CancelCauseFunc
}

// role is what sets one kind of writer apart.
type role struct {
	// endpoint is where it listens. Without a socket, that is on one that only this process knows of.
	endpoint  socket.Endpoint
	claim     service.Claim
	committed func(time.Duration, error)
	wording   wording
	// create makes the root if need be.
	create bool
}

// start makes this process a root's writer, and answers calls until stop.
func start(ctx context.Context, root store.Location, options Options, r role) (*instance, error) {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	if options.Takeover {
		r.claim = service.Takeover
	}

	w := &instance{}
	if err := w.open(ctx, root, options, r); err != nil {
		return nil, errors.Join(err, w.stop(ctx))
	}
	return w, nil
}

// open takes the root last, so that a mistake in the options shows before another writer is displaced.
func (w *instance) open(ctx context.Context, root store.Location, options Options, r role) (err error) {
	w.places, err = store.OpenPlaces(ctx, root, options.Timeout, options.AllowData)
	if err != nil {
		return err
	}
	w.scratch, err = scratch.New("")
	if err != nil {
		return err
	}
	self, err := w.bind(ctx, r.endpoint)
	if err != nil {
		return err
	}
	if r.create {
		if err := create(ctx, w.places.Root); err != nil {
			return err
		}
	}

	w.Service, err = service.Open(ctx, w.places, service.Options{
		Self:      self,
		Claim:     r.claim,
		Scratch:   w.scratch,
		Memory:    options.Memory,
		Logger:    options.Logger,
		Committed: r.committed,
		Allowed:   rememberAllowed(options.Logger),
	})
	if err != nil {
		return lsm.Explain(err)
	}
	if err := w.places.AllowAll(ctx, recallAllowed(w.Lake())); err != nil {
		return err
	}

	draining, drain := context.WithCancelCause(context.WithoutCancel(ctx))
	w.drain = drain
	calls := handler{Service: w.Service, draining: draining, wording: r.wording, resolver: resolver{root: root, options: options}}
	return w.server.Serve(calls.routes(), options.Logger)
}

// bind takes an endpoint's addresses, and returns what other processes are to be told of this writer.
func (w *instance) bind(ctx context.Context, endpoint socket.Endpoint) (self *records.WriterInfo, err error) {
	var public string
	if endpoint.Socket == "" {
		endpoint.Socket, err = socket.RuntimePath(w.scratch.Path, ".own")
	} else {
		public, err = filepath.Abs(endpoint.Socket)
	}
	if err != nil {
		return nil, err
	}

	w.server, err = socket.Bind(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return presence.Self(public, time.Now()), nil
}

// create makes an empty root, unless there is one.
func create(ctx context.Context, objects *store.Store) error {
	if err := objects.Location.MakeRoot(); err != nil {
		return err
	}
	if err := refuseOtherTable(ctx, objects); err != nil {
		return err
	}

	err := lsm.Create(ctx, objects)
	if errors.Is(err, lsm.ErrExists) {
		return nil
	}
	return lsm.Explain(err)
}

// stop lets the calls in progress finish, within the store's timeout, and closes the epoch.
func (w *instance) stop(ctx context.Context) error {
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

	var err error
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
		looks := time.Tick(time.Second)
		for {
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
