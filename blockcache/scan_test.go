package blockcache

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	scanFiles, scanGroups, scanColumns = 12, 4, 3
	scanChunk                          = 5 * BlockSize
	scanLatency                        = 30 * time.Millisecond
)

// scanned runs a reader over a table on a slow store, and returns the fake time that it took, and the bytes and requests that it cost.
func scanned(t *testing.T, reader func(read func(file int, offset, length int64))) (took time.Duration, fetched, requests int64) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cache, size := f.open("", 0), int64(scanGroups*scanColumns*scanChunk+100)
		var files []*ScanFile
		for number := range uint64(scanFiles) {
			file := &ScanFile{File: cache.NewFile([]Extent{{f.object("", fmt.Sprint(number), int(size)), 0, size}}), Number: number, FooterSize: 100, Columns: scanColumns}
			for i := range int64(scanGroups * scanColumns) {
				file.Chunks = append(file.Chunks, Chunk{i * scanChunk, scanChunk})
			}
			files = append(files, file)
		}
		f.backend.before = func(int64) { time.Sleep(scanLatency) }
		scan := cache.NewScan(func(_ context.Context, after uint64, _ int) []*ScanFile { return files[after+1:] })
		start := time.Now()
		reader(func(file int, offset, length int64) {
			_, err := scan.Read(t.Context(), files[file], offset, length)
			f.check(err)
			time.Sleep(time.Nanosecond) // which lets the planner finish first
		})
		took = time.Since(start)
		time.Sleep(time.Second)
		fetched, requests = f.objects.Counts.BytesRead.Load(), f.objects.Counts.Gets.Load()
	})
	return took, fetched, requests
}

func TestAScanOfOneColumnFetchesThatAheadAndNoOther(t *testing.T) {
	took, fetched, _ := scanned(t, func(read func(int, int64, int64)) {
		for file := range scanFiles {
			read(file, scanGroups*scanColumns*scanChunk, 100)
			for group := range int64(scanGroups) {
				read(file, (group*scanColumns+1)*scanChunk, scanChunk)
			}
		}
	})
	if needed := int64(scanFiles * (scanGroups*scanChunk + 2*BlockSize)); fetched > needed || took > scanFiles*scanLatency {
		t.Errorf("it fetched %d bytes for %d, and waited for %d round trips", fetched, needed, took/scanLatency)
	}
}

func TestSequentialReadsRunAhead(t *testing.T) {
	const blocks = scanGroups * scanColumns * scanChunk / BlockSize
	took, _, _ := scanned(t, func(read func(int, int64, int64)) {
		for file := range scanFiles {
			for block := range int64(blocks) {
				read(file, block*BlockSize, BlockSize)
			}
		}
	})
	if took > scanFiles*blocks/15*scanLatency {
		t.Errorf("%d reads waited for %d round trips", scanFiles*blocks, took/scanLatency)
	}
}

func TestAGlanceAtOneFileFetchesLittle(t *testing.T) {
	if _, fetched, _ := scanned(t, func(read func(int, int64, int64)) { read(0, 0, 4) }); fetched > 2<<20 {
		t.Errorf("it fetched %d bytes", fetched)
	}
}

func TestAGrowingSpillCostsNoFurtherRequests(t *testing.T) {
	_, _, requests := scanned(t, func(read func(int, int64, int64)) {
		for file := range scanFiles {
			for group := range int64(scanGroups) {
				read(file, group*scanColumns*scanChunk, scanChunk)
				read(file, (group*scanColumns+1)*scanChunk, scanChunk+int64(file)*kernelSpill/scanFiles)
			}
		}
	})
	const whileLearning, footerTwice = 4, 2 // the cache is too small to keep a footer until its file's turn
	if needed := int64(scanFiles * (scanGroups + footerTwice)); requests > needed+whileLearning {
		t.Errorf("it made %d requests for %d ranges", requests, needed)
	}
}

func TestTwoThreadsSecondColumnStartsTheFetchingAhead(t *testing.T) {
	for groups, ahead := range map[int64]bool{1: false, 2: true} {
		_, fetched, _ := scanned(t, func(read func(int, int64, int64)) {
			var threads sync.WaitGroup
			for group := range groups {
				threads.Go(func() {
					read(0, (group*scanColumns+1)*scanChunk, scanChunk)
					read(0, group*scanColumns*scanChunk, scanChunk)
				})
			}
			threads.Wait()
		})
		if own := groups*scanColumns*scanChunk + scanFiles*2*BlockSize; fetched > own != ahead || fetched > own+likelyWindow {
			t.Errorf("readers of %d row groups fetched %d bytes, where those and the footers have %d", groups, fetched, own)
		}
	}
}
