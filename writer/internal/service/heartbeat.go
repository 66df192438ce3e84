package service

import (
	"context"
	"errors"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// keepPresence beats, notices a takeover while idle, and while busy looks for a request to yield.
func (s *Service) keepPresence() {
	heart := presence.NewHeart(s.Places.Root, s.log.Epoch())
	seconds := time.Tick(time.Second)
	beats := time.Tick(presence.Interval)
	for {
		select {
		case <-seconds:
			s.lookForYield()
		case <-beats:
			s.beat(heart)
			s.uploads.expire()
		case <-s.life.Done():
			return
		}
	}
}

// lookForYield sees whether a new writer has asked for a pause. A writer that commits without a break
// starts each put as soon as the last has ended. A newcomer must first read the log, so it would lose the
// race for every slot. An idle writer need not look, since its next slot is free anyway.
func (s *Service) lookForYield() {
	last := s.lastPut.Load()
	isBusy := last != nil && time.Since(*last) < time.Second
	if !isBusy {
		return
	}

	ctx, cancel := context.WithTimeout(s.life, presence.Interval)
	defer cancel()
	asked := presence.TakeYield(ctx, s.Places.Root, s.log.Epoch())
	if asked {
		s.yielding.Store(true)
	}
}

func (s *Service) beat(heart presence.Heart) {
	ctx, cancel := context.WithTimeout(s.life, presence.Interval)
	defer cancel()
	s.hasHeartbeat.Store(true)

	err := heart.Beat(ctx)
	if errors.Is(err, store.ErrVersionsKept) {
		s.Logger.Warn("each heartbeat leaves an old version; allow deleting versions, or expire them with a lifecycle rule", "error", err)
		err = nil
	}

	// Whether or not the beat landed, another writer may have taken over.
	confirmErr := s.log.Confirm(store.Uncounted(ctx))
	err = errors.Join(err, confirmErr)
	if err != nil && s.life.Err() == nil {
		s.Logger.Warn("the heartbeat failed", "error", err)
	}
}
