package blockcache

import (
	"sync"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

// These tests run whole queries on a slow store, in fake time.
const (
	scanFiles, scanGroups, scanColumns = 12, 4, 3

	scanChunk   = 5 * BlockSize
	scanFooter  = scanGroups * scanColumns * scanChunk // where a file's footer begins
	scanLatency = 30 * time.Millisecond
)

func chunkOffset(group, column int64) int64 { return (group*scanColumns + column) * scanChunk }

type readFunc func(file int, offset, length int64)

// cost is what a query cost.
type cost struct{ roundTrips, bytes, requests int64 }

func costOf(t *testing.T, query func(read readFunc)) (c cost) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		table := newTable(cache, shape{files: scanFiles, groups: scanGroups, columns: scanColumns, chunk: scanChunk / BlockSize}, f.object)
		scan := cache.NewScan(table.upcoming)
		f.backend.before = func(int64) { time.Sleep(scanLatency) }

		start := time.Now()
		query(func(file int, offset, length int64) {
			_, err := scan.Read(f.Context(), table.files[file], offset, length)
			f.check(err)
			time.Sleep(time.Nanosecond) // which lets the planner finish first
		})
		c.roundTrips = int64(time.Since(start) / scanLatency)

		time.Sleep(time.Second) // for what is still being fetched
		c.bytes = f.objects.Counts.BytesRead.Load()
		c.requests = f.objects.Counts.Gets.Load()
	})
	return c
}

func TestAScanOfOneColumnFetchesThatAheadAndNoOther(t *testing.T) {
	got := costOf(t, func(read readFunc) {
		for file := range scanFiles {
			read(file, scanFooter, 100)
			for group := range int64(scanGroups) {
				read(file, chunkOffset(group, 1), scanChunk)
			}
		}
	})

	const needed = scanFiles * (scanGroups*scanChunk + 2*BlockSize)
	if got.bytes > needed || got.roundTrips >= scanFiles {
		t.Errorf("it cost %+v, for %d bytes", got, needed)
	}
}

func TestSequentialReadsRunAhead(t *testing.T) {
	const blocks = scanFooter / BlockSize
	got := costOf(t, func(read readFunc) {
		for file := range scanFiles {
			for block := range int64(blocks) {
				read(file, block*BlockSize, BlockSize)
			}
		}
	})

	const reads = scanFiles * blocks
	if got.roundTrips >= reads/15 {
		t.Errorf("%d reads cost %+v", reads, got)
	}
}

func TestAGlanceAtOneFileFetchesLittle(t *testing.T) {
	got := costOf(t, func(read readFunc) { read(0, 0, 4) })
	assert.Equal(t, "bytes: a chunk, and the footers", got.bytes, scanChunk+scanFiles*BlockSize)
}

func TestAGrowingSpillCostsNoFurtherRequests(t *testing.T) {
	got := costOf(t, func(read readFunc) {
		for file := range scanFiles {
			spill := int64(file) * kernelSpill / scanFiles
			for group := range int64(scanGroups) {
				read(file, chunkOffset(group, 0), scanChunk)
				read(file, chunkOffset(group, 1), scanChunk+spill)
			}
		}
	})

	const whileLearning = 4
	const footerTwice = 2 // the cache is too small to keep a footer until its file's turn
	const needed = scanFiles * (scanGroups + footerTwice)
	if got.requests > needed+whileLearning {
		t.Errorf("it made %d requests for %d ranges", got.requests, needed)
	}
}

func TestTwoThreadsSecondColumnStartsTheFetchingAhead(t *testing.T) {
	for groups, wantAhead := range map[int64]bool{1: false, 2: true} {
		got := costOf(t, func(read readFunc) {
			var threads sync.WaitGroup
			for group := range groups {
				threads.Go(func() {
					read(0, chunkOffset(group, 1), scanChunk)
					read(0, chunkOffset(group, 0), scanChunk)
				})
			}
			threads.Wait()
		})

		own := groups*scanColumns*scanChunk + scanFiles*2*BlockSize
		isAhead := got.bytes > own
		if isAhead != wantAhead || got.bytes > own+likelyWindow {
			t.Errorf("readers of %d row groups fetched %d bytes, where those and the footers have %d", groups, got.bytes, own)
		}
	}
}
