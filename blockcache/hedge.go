package blockcache

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// A request is slow once it has taken hedgeFactor times as long as usual, and at least minHedgeDelay.
	hedgeFactor   = 4
	minHedgeDelay = 150 * time.Millisecond
	// One request in hedgeShare may be hedged, so that a slow store does not get double the load.
	hedgeShare = 20
	// latencySamples is about how many of the last requests the usual time is an average of.
	latencySamples = 8
)

// latency knows how long a request usually takes.
type latency struct {
	average  atomic.Int64 // in nanoseconds
	requests atomic.Int64
}

func (l *latency) usual() time.Duration { return time.Duration(l.average.Load()) }

// record takes in the time of the request with a given number. There is no lock: a race loses only one sample.
func (l *latency) record(number int64, took time.Duration) {
	average := l.average.Load()
	l.average.Store(average + (int64(took)-average)/min(number, latencySamples))
}

// hedge downloads a flight, and races a second request against one that is unusually slow.
func (c *Cache) hedge(f *flight) ([][]byte, error) {
	ctx, cancel := context.WithCancel(c.background)
	defer cancel()

	type reply struct {
		blocks [][]byte
		err    error
	}
	replies := make(chan reply, 2)
	send := func() {
		blocks, err := f.object.download(ctx, f.first, f.count)
		replies <- reply{blocks: blocks, err: err}
	}

	start := time.Now()
	number := c.latency.requests.Add(1)
	go send()

	hedged := false
	for {
		delay := max(minHedgeDelay, hedgeFactor*c.latency.usual())
		isSlow := time.Since(start) >= delay
		isAffordable := c.hedged.Load() < number/hedgeShare
		if isSlow && isAffordable && !hedged {
			hedged = true
			c.hedged.Add(1)
			go send()
		}

		select {
		case r := <-replies:
			if r.err != nil {
				return nil, r.err
			}
			c.latency.record(number, time.Since(start))
			return r.blocks, nil
		case <-time.After(delay):
		}
	}
}
