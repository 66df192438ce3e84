package follow

import "time"

const (
	inUseFor = 10 * time.Minute
	slowPoll = 20 * time.Second
	minPoll  = 200 * time.Millisecond
)

// pollPeriod says how often to poll a root whose head nobody has wanted for some time.
//
// One that is in use is polled once a staleness period, so that readers seldom wait for a sync. Any other
// is polled only to learn, well within a minute, of snapshots that have expired.
func pollPeriod(staleness, unwanted time.Duration) time.Duration {
	if staleness < minPoll || unwanted >= inUseFor {
		return slowPoll
	}
	return min(staleness, slowPoll)
}

// poll syncs whenever a period has passed without a sync, until the follower stops.
func (f *Follower) poll() {
	lastPoll := time.Now()
	for {
		period := pollPeriod(f.options.Staleness, time.Since(time.Unix(f.asked.Load(), 0)))
		period = max(period, f.restAfterLook())
		wait := period - min(f.sinceLastAttempt(), time.Since(lastPoll))
		if wait <= 0 {
			lastPoll = time.Now()
			_ = f.Sync(f.life, 0) // Health has the error
			continue
		}

		select {
		case <-time.After(wait):
		case <-f.life.Done():
			return
		}
	}
}

func (f *Follower) sinceLastAttempt() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.attempted)
}

// restAfterLook keeps a source that is costly to look at, such as a large folder, from being listed all the time.
func (f *Follower) restAfterLook() time.Duration {
	if f.Source() == nil {
		return 0
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return 10 * f.took
}
