package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// Claim says what to do about a writer that holds the root and has not closed.
type Claim int

// The claims. Each displaces a writer that is known to be dead.
const (
	// Polite waits for a writer that lasts one command, and gives way to one that has a socket.
	Polite Claim = iota
	// Standby waits for any writer, until its heartbeat stops.
	Standby
	// Takeover displaces any writer.
	Takeover
)

// LiveError means that the root has a running writer.
type LiveError struct{ Writer *records.WriterInfo }

func (e LiveError) Error() string {
	return fmt.Sprintf("another writer is live: process %d on %s, with the socket %s; send the work to it (‹socket›, or ‹writer›), stop it, or displace it with ‹takeover›",
		e.Writer.Pid, e.Writer.Host, e.Writer.Socket)
}

// claimant is a process on its way to becoming the writer.
type claimant struct {
	Options
	objects *store.Store
	reader  *lsm.Reader
	watch   presence.Watch
	// races counts the slots that it has lost to others, and waits the looks at a writer that was not dead.
	races, waits int
}

var errNotYet = errors.New("the root is not free yet")

// acquire opens an epoch, once the claim allows it.
func acquire(ctx context.Context, objects *store.Store, caches *lsm.Caches, options Options) (*lsm.Writer, error) {
	reader, err := lsm.OpenReader(ctx, objects, caches)
	if err != nil {
		return nil, err
	}

	c := &claimant{Options: options, objects: objects, reader: reader}
	for {
		log, err := c.try(ctx)
		switch {
		case errors.Is(err, errNotYet):
		case c.outlasts(err) && ctx.Err() == nil:
			c.sitOut(ctx, err)
		default:
			return log, err
		}
	}
}

// outlasts reports whether an error is one to wait out. A standby is needed most when things have gone
// wrong, and once it has reached the root, both an outage and expired credentials can pass.
func (c *claimant) outlasts(err error) bool {
	mayPass := errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrDenied)
	return mayPass && c.Claim == Standby && c.waits > 0
}

func (c *claimant) sitOut(ctx context.Context, err error) {
	c.Logger.Warn("the standby cannot reach the root, and keeps trying", "error", err)
	c.watch.Restart()
	select {
	case <-time.After(presence.Interval):
	case <-ctx.Done():
	}
}

// try takes the root if it is free. Otherwise it returns errNotYet, once it is time to look again.
func (c *claimant) try(ctx context.Context) (*lsm.Writer, error) {
	isFirstTry := c.waits == 0 && c.races == 0
	if !isFirstTry {
		if _, err := c.reader.Sync(ctx); err != nil {
			return nil, err
		}
	}

	epoch, holder := c.reader.View().Holder()
	if holder != nil && c.Claim != Takeover {
		if err := c.awaitDeath(ctx, epoch, holder); err != nil {
			return nil, err
		}
	}

	c.Self.OpenedMicros = time.Now().UnixMicro()
	log, err := c.reader.Acquire(ctx, c.Self, c.Logger)
	if !errors.Is(err, lsm.ErrLostRace) {
		return log, err
	}

	// One lost race may be chance. After a second, the holder is busy, and is asked for a pause now and then.
	const askAfter, askEvery = 2, 16
	c.races++
	if holder != nil && c.races%askEvery == askAfter {
		if err := presence.AskToYield(ctx, c.objects, epoch); err != nil {
			return nil, err
		}
	}
	return nil, errNotYet
}

// awaitDeath returns nil if a writer is dead, and errNotYet if it may have closed.
func (c *claimant) awaitDeath(ctx context.Context, epoch uint64, holder *records.WriterInfo) error {
	const longWait = 8
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	givesWay := c.Claim == Polite && holder.Socket != ""
	if givesWay && presence.IsHere(holder) && !presence.HasExited(holder) { // it may be stopped, but it is not dead
		return fault.Fenced.Errorf("%w", LiveError{Writer: holder})
	}

	state, err := c.watch.Check(ctx, c.objects, epoch, holder)
	if err != nil {
		return err
	}
	if state == presence.Dead {
		return nil
	}
	if state == presence.Alive && givesWay {
		return fault.Fenced.Errorf("%w", LiveError{Writer: holder})
	}

	c.waits++
	if c.waits == longWait {
		c.Logger.Info("waiting for the root's writer to finish", "pid", holder.Pid, "host", holder.Host)
	}

	// A standby may wait for months, so where requests cost money it makes only one a heartbeat.
	requestsCost := !c.objects.Location.IsLocal()
	if requestsCost && c.Claim == Standby && c.waits >= longWait {
		if err := c.watch.Follow(ctx, c.objects, holder); err != nil {
			return err
		}
	}
	store.Backoff(ctx, c.waits)
	return errNotYet
}
