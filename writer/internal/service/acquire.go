package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/lsm"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/store"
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
	return fmt.Sprintf("another writer is live: process %d on %s, with the socket %s; send the work to it (--socket, or --writer), stop it, or displace it with --takeover",
		e.Writer.Pid, e.Writer.Host, e.Writer.Socket)
}

func acquire(ctx context.Context, objects *store.Store, caches *lsm.Caches, options Options) (*lsm.Writer, error) {
	const racesBeforeAsking, longWait = 2, 8
	reader, err := lsm.OpenReader(ctx, objects, caches)
	var watch presence.Watch
	for races, waits := 0, 0; err == nil; _, err = reader.Sync(ctx) {
		epoch, holder := reader.View().Holder()
		if holder != nil && options.Claim != Takeover {
			if wait, err := mustWait(ctx, objects, &watch, epoch, holder, options.Claim); err != nil {
				return nil, err
			} else if wait {
				if waits++; waits == longWait {
					options.Logger.Info("waiting for the root's writer to finish", "pid", holder.Pid, "host", holder.Host)
				}
				store.Backoff(ctx, waits)
				continue
			}
		}
		options.Self.OpenedMicros = time.Now().UnixMicro()
		log, err := reader.Acquire(ctx, options.Self, options.Logger)
		if !errors.Is(err, lsm.ErrLostRace) {
			return log, err
		}
		if races++; holder != nil && races%(8*racesBeforeAsking) == racesBeforeAsking {
			if err := presence.AskToYield(ctx, objects, epoch); err != nil {
				return nil, err
			}
		}
	}
	return nil, err
}

func mustWait(ctx context.Context, objects *store.Store, watch *presence.Watch, epoch uint64, holder *records.WriterInfo, claim Claim) (bool, error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	givesWay := claim == Polite && holder.Socket != ""
	if givesWay && presence.IsHere(holder) && !presence.HasExited(holder) { // it may be stopped, but it is not dead
		return false, fault.Fenced.Errorf("%w", LiveError{holder})
	}
	state, err := watch.Check(ctx, objects, epoch, holder)
	if err == nil && state == presence.Alive && givesWay {
		err = fault.Fenced.Errorf("%w", LiveError{holder})
	}
	return state != presence.Dead, err
}

// keepPresence beats, notices a takeover while idle, and while busy looks for a request to yield.
func (s *Service) keepPresence() {
	objects, epoch := s.Places.Root, s.log.Epoch()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-ticker.C:
		case <-s.life.Done():
			return
		}
		ctx, cancel := context.WithTimeout(s.life, presence.Interval)
		if last := s.lastPut.Load(); last != nil && time.Since(*last) < time.Second && presence.TakeYield(ctx, objects, epoch) {
			s.yielding.Store(true)
		}
		if tick%int(presence.Interval/time.Second) == 0 {
			s.beaten.Store(true)
			if err := errors.Join(presence.Beat(ctx, objects, epoch), s.log.Confirm(store.Uncounted(ctx))); err != nil && s.life.Err() == nil {
				s.Logger.Warn("the heartbeat failed", "error", err)
			}
			s.expireUploads()
		}
		cancel()
	}
}
