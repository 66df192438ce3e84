package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/internal/storage/metrics"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/client"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// ServeOptions configure a long-running writer.
type ServeOptions struct {
	Options
	// Socket is the path of the Unix socket. Commands on this machine find it wherever it is.
	Socket string
	// Listen, if set, is a TCP address. It needs a TokenFile, and off loopback a certificate.
	Listen, TokenFile, CertFile, KeyFile string
	// Standby waits until the root's writer closes or its heartbeat stops, rather than give way to it.
	Standby bool
	// Metrics, if set, is the address for /metrics and /healthz.
	Metrics string
	// Every, if set, is how often to apply Expire, if that is set, and then run gc with Grace.
	Every  time.Duration
	Expire *api.Expire
	Grace  time.Duration
	// Reword, if set, is applied to the errors and notices that clients are sent.
	Reword Replacer
	// Ready, if set, is called with the socket's path once the writer takes changes.
	Ready func(socket string)
}

func defaultSocket(root store.Location) (string, error) {
	return socket.RuntimePath(root.Identity(), ".sock")
}

// Serve runs a writer until ctx ends, when it closes cleanly, or until another takes the root.
func Serve(ctx context.Context, root string, options ServeOptions) error {
	location, err := store.Parse(root)
	if err != nil {
		return err
	}
	usual, err := defaultSocket(location)
	if err != nil {
		return err
	}
	if err := checkSocketIsFree(ctx, options.Socket, location); err != nil {
		return err
	}

	monitor, err := telemetry.Bind(ctx, options.Metrics)
	if err != nil {
		return err
	}
	defer monitor.Close()
	commits := telemetry.Durations("commit_seconds", "How long requests to commit took.")

	r := options.role(usual)
	r.committed = func(took time.Duration, err error) {
		commits.WithLabelValues(socket.Outcome(err)).Observe(took.Seconds())
	}
	w, err := start(ctx, location, options.Options, r)
	if err != nil && ctx.Err() != nil { // it was told to stop, perhaps while it stood by
		return nil
	}
	if err != nil {
		return err
	}

	if w.server.Path() != usual { // the link spares commands a look at the log
		_ = os.Remove(usual)
		_ = os.Symlink(w.server.Path(), usual)
	}
	monitor.Serve(w.sample, w.health, commits)
	w.Logger.Info("the writer is ready", "root", location.String(), "socket", w.server.Path(), "listen", w.server.Address())
	if options.Ready != nil {
		options.Ready(w.server.Path())
	}

	err = w.runSchedule(ctx, options)
	return errors.Join(err, w.stop(ctx))
}

func (o ServeOptions) role(usualSocket string) role {
	r := role{endpoint: socket.Endpoint{
		Socket:    cmp.Or(o.Socket, usualSocket),
		Listen:    o.Listen,
		TokenFile: o.TokenFile,
		CertFile:  o.CertFile,
		KeyFile:   o.KeyFile,
	}}
	r.wording = wording{replacer: o.Reword}
	if o.Standby {
		r.claim = service.Standby
	}
	return r
}

// checkSocketIsFree refuses a path on which something other than this root's writer listens.
func checkSocketIsFree(ctx context.Context, path string, root store.Location) error {
	if path == "" || !socket.Answers(ctx, path) {
		return nil
	}
	other, _ := client.New(client.Options{Socket: path}) // only a URL can be wrong
	defer other.Close()

	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	status, err := other.Status(ctx)
	// A writer that is stopped does not answer, and one that has been displaced does not name its root.
	mayBeOurs := ctx.Err() != nil || client.IsFenced(err)
	if mayBeOurs || status.GetRoot() == root.String() {
		return nil
	}
	return fault.Usage.Errorf("another program, or the writer of another root, listens on %s; choose another path with ‹socket›", path)
}

// runSchedule runs expiry and gc until the writer is to stop, and returns the reason unless that was ctx.
func (w *instance) runSchedule(ctx context.Context, options ServeOptions) error {
	due := time.Tick(options.Every) // which never ticks for zero
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.Life().Done():
			return context.Cause(w.Life())
		case <-due:
		}

		err := w.expireAndCollect(ctx, options)
		if err != nil && ctx.Err() == nil {
			w.Logger.Warn("scheduled expiry or gc failed, and will be tried again", "error", err)
		}
	}
}

func (w *instance) expireAndCollect(ctx context.Context, options ServeOptions) error {
	if options.Expire != nil {
		expire := &api.Mutation{Kind: &api.Mutation_Expire{Expire: options.Expire}}
		if _, err := w.Commit(ctx, service.Caller{}, &api.CommitRequest{Mutations: []*api.Mutation{expire}}); err != nil {
			return err
		}
	}

	freed, err := w.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(options.Grace)})
	if err != nil {
		return err
	}
	w.Logger.Info("gc has run",
		"objects", freed.Data.Objects+freed.Abandoned.Objects+freed.Catalog.Objects,
		"bytes", freed.Data.Bytes+freed.Abandoned.Bytes+freed.Catalog.Bytes)
	return nil
}

func (w *instance) sample(sample telemetry.Sample) {
	status, _ := w.Status() // the figures stand even if it has stopped
	sample("head_snapshot", "The newest snapshot.", float64(status.Snapshot), "root", status.Root)
	sample("oldest_snapshot", "The oldest snapshot that is readable without a tag.", float64(status.Oldest), "root", status.Root)
	sample("commit_stall_seconds", "How long the write to the log that is in flight has taken.", w.Stalled().Seconds())
	metrics.Store(sample, status.Root, &w.places.Root.Counts)
	metrics.Cache(sample, w.CacheCounts())
}

func (w *instance) health(ctx context.Context) error {
	if err := w.Confirm(store.Uncounted(ctx)); err != nil {
		return fmt.Errorf("the writer cannot commit: %w", err)
	}
	return nil
}
