package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/test/rig"
)

// contender is one way to do some work. It returns the time that counts.
type contender struct {
	name string
	run  func() time.Duration
}

type result struct {
	took            time.Duration
	requests, bytes int64
}

// compare runs contenders in turn, round after round, and prints and returns their medians. One that
// takes over 20 seconds is run once.
func (b *bench) compare(title string, rounds int, contenders ...contender) map[string]result {
	samples := make([][]result, len(contenders))
	for range rounds {
		for i, c := range contenders {
			isSlow := len(samples[i]) > 0 && samples[i][0].took > 20*time.Second
			if !isSlow {
				samples[i] = append(samples[i], b.sample(c))
			}
		}
	}

	fmt.Println(title)
	medians := map[string]result{}
	for i, c := range contenders {
		medians[c.name] = printMedian(c.name, samples[i])
	}
	return medians
}

// sample runs a contender once.
func (b *bench) sample(c contender) result {
	b.takeRequests()
	took := c.run()
	count, bytes := rig.Count(b.takeRequests(), "")
	return result{took: took, requests: int64(count), bytes: bytes}
}

func printMedian(name string, samples []result) (median result) {
	slices.SortFunc(samples, func(a, b result) int { return cmp.Compare(a.took, b.took) })
	median = samples[len(samples)/2]
	fastest := samples[0]
	slowest := samples[len(samples)-1]

	fmt.Printf("  %-24s %10.3f ms %6d requests %9s   (%d runs, %.0f to %.0f ms)\n",
		name, milliseconds(median.took), median.requests, humanize.IBytes(uint64(median.bytes)),
		len(samples), milliseconds(fastest.took), milliseconds(slowest.took))
	return median
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func ratio(a, b result) float64 { return float64(a.took) / float64(b.took) }

func atMost(what string, got, target float64) { verdict(what, got, "at most", target, got <= target) }

func atLeast(what string, got, target float64) { verdict(what, got, "at least", target, got >= target) }

func verdict(what string, got float64, bound string, target float64, met bool) {
	word := "met"
	if !met {
		word = "MISSED"
	}
	fmt.Printf("%-6s %s: %s (%s %s)\n", word, what, humanize.FtoaWithDigits(got, 3), bound, humanize.FtoaWithDigits(target, 3))
}

func peakMiB(p *rig.Process) float64 {
	peak, _ := p.Usage()
	return float64(peak) / (1 << 20)
}

// parallel runs work for each of count numbers, so many at once.
func parallel(streams, count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range streams {
		workers.Go(func() {
			for {
				i := int(next.Add(1) - 1)
				if i >= count {
					return
				}
				work(i)
			}
		})
	}
	workers.Wait()
}
