package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// latency is what the proxy adds to each request to the store.
const latency = 30 * time.Millisecond

// bench is one benchmark's machine.
type bench struct {
	*rig.Machine
	// direct and slow are two ways to one MinIO.
	direct, slow *rig.Bucket
}

func (b *bench) startStore() {
	b.direct = rig.MinIO(b.T)
	b.slow = b.direct.Another()
	b.slow.Delay(latency)
}

func (b *bench) open(url string) *store.Store {
	objects := must(store.Open(context.Background(), must(store.Parse(url))))
	b.T.Cleanup(func() { objects.Close() })
	return objects
}

// upload copies a folder to a path in the bucket.
func (b *bench) upload(dir, path string) {
	objects, group := b.open(b.direct.URL(path)), errgroup.Group{}
	group.SetLimit(8)
	rig.Check(b.T, errors.Join(filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			group.Go(func() error {
				return objects.PutBytes(context.Background(), file[len(dir)+1:], must(os.ReadFile(file)))
			})
		}
		return err
	}), group.Wait()))
}

// coldMount mounts with an empty cache, which goes when the mount is stopped.
func (b *bench) coldMount(args ...string) (_ *rig.Mount, stop func()) {
	cache := rig.TempDir(b.T)
	mount := b.Mount(append(args, "--cache-dir", cache)...)
	return mount, func() {
		mount.Stop()
		rig.Check(b.T, os.RemoveAll(cache))
	}
}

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
			if len(samples[i]) > 0 && samples[i][0].took > 20*time.Second {
				continue
			}
			b.requests()
			sample := result{took: c.run()}
			count, bytes := rig.Count(b.requests(), "")
			sample.requests, sample.bytes = int64(count), bytes
			samples[i] = append(samples[i], sample)
		}
	}
	medians := map[string]result{}
	fmt.Println(title)
	for i, c := range contenders {
		slices.SortFunc(samples[i], func(a, b result) int { return cmp.Compare(a.took, b.took) })
		median := samples[i][len(samples[i])/2]
		medians[c.name] = median
		fmt.Printf("  %-24s %10.3f ms %6d requests %9s   (%d runs, %.0f to %.0f ms)\n", c.name, milliseconds(median.took), median.requests, humanize.IBytes(uint64(median.bytes)),
			len(samples[i]), milliseconds(samples[i][0].took), milliseconds(samples[i][len(samples[i])-1].took))
	}
	return medians
}

func (b *bench) requests() []rig.StoreRequest {
	if b.slow == nil {
		return nil
	}
	return b.slow.Take()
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
	fmt.Printf("%-6s %s: %s (%s %s)\n", map[bool]string{true: "met", false: "MISSED"}[met], what, humanize.FtoaWithDigits(got, 3), bound, humanize.FtoaWithDigits(target, 3))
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
			for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
				work(i)
			}
		})
	}
	workers.Wait()
}
