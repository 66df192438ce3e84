package service

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

const (
	// maxGroup bounds the commits that share one entry of the log.
	maxGroup = 1024
	// yieldPause is how long a busy writer leaves its next slot to one that is taking over.
	yieldPause = time.Second
)

// loop commits, in one put, whatever has arrived during the last. Only one put to the log may be in
// flight, so a put for each commit would allow only as many commits as the store has round trips.
// The loop needs no lock, since it is the only goroutine that changes the catalog.
func (s *Service) loop() {
	var expected int
	var linger time.Duration
	for {
		group := s.gather(expected, linger)
		if len(group) == 0 {
			return
		}
		s.yieldIfAsked()

		results, took := s.commitGroup(group)
		expected = len(group) + len(s.queue)
		linger = took / 4
		for i, sub := range group {
			sub.finish(results[i])
		}
	}
}

// gather waits for one submission, and takes those behind it. It returns none if the service has ended.
//
// Clients who were answered together come back together, so it lingers a little for as many as there
// just were. Otherwise they would settle into two groups that take turns, and each would wait for two puts.
func (s *Service) gather(expected int, linger time.Duration) (group []*submission) {
	timer := time.NewTimer(linger)
	defer timer.Stop()

	hasLingered := false
	for len(group) < maxGroup {
		hasAllThatWait := len(group) > 0 && len(s.queue) == 0
		expectsMore := len(group) < expected && !hasLingered
		if hasAllThatWait && !expectsMore {
			break
		}

		select {
		case sub := <-s.queue:
			if sub.claim() {
				group = append(group, sub)
			}
		case <-timer.C:
			hasLingered = true
		case <-s.life.Done():
			return group
		}
	}
	return group
}

// yieldIfAsked leaves the next slot of the log free for a moment, if a new writer has asked for that.
func (s *Service) yieldIfAsked() {
	asked := s.yielding.Swap(false)
	if !asked {
		return
	}

	select {
	case <-time.After(yieldPause):
	case <-s.life.Done():
	}
}

// commitGroup gives each change a snapshot of its own, and lets each fail on its own. It returns each
// change's result, and how long the put took.
func (s *Service) commitGroup(group []*submission) (results []error, took time.Duration) {
	batch, release := s.log.Begin()
	defer release()

	results = make([]error, len(group))
	var head *records.Head
	for i, sub := range group {
		fork := batch.Fork() // which is dropped if the change fails half way
		changed, err := s.apply(fork, sub)
		if err != nil {
			results[i] = err
			continue
		}
		batch = fork
		head = changed
	}
	if head == nil { // every change was refused
		return results, 0
	}

	start := time.Now()
	if err := s.put(batch, head); err != nil {
		failGroup(results, err)
	}
	return results, time.Since(start)
}

// apply makes a submission's change in a batch, and returns the head that results.
func (s *Service) apply(batch *lsm.Batch, sub *submission) (*records.Head, error) {
	txn, err := catalog.Begin(s.life, batch)
	if err != nil {
		return nil, s.endOr(err)
	}
	if err := s.endOr(sub.change(s.life, txn)); err != nil {
		return nil, err
	}
	if err := txn.Finish(); err != nil {
		return nil, err
	}
	return txn.Head, nil
}

// endOr returns why the service has ended, if it has, and otherwise err. The end is the better answer,
// since it is what makes other work fail.
func (s *Service) endOr(err error) error {
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	return err
}

func (s *Service) put(batch *lsm.Batch, head *records.Head) error {
	s.puttingSince.Store(new(time.Now()))
	defer func() {
		s.puttingSince.Store(nil)
		s.lastPut.Store(new(time.Now()))
	}()

	if err := s.log.Commit(batch); err != nil {
		return err
	}
	s.head.Store(head)
	return nil
}

// failGroup replaces the results of a group whose put has failed. A refusal cannot stand either, since
// it may rest on an earlier change of the group that never landed. But a refused change was not in the
// put, so its own outcome is never unknown.
func failGroup(results []error, putErr error) {
	for i, refusal := range results {
		if refusal != nil && fault.Unknown.Is(putErr) {
			results[i] = fault.Failed.Errorf("nothing was committed: the writer lost touch with the store")
		} else {
			results[i] = putErr
		}
	}
}
