package blockcache

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

const (
	scanFiles, scanGroups, scanColumns = 12, 4, 3
	scanChunk                          = 5 * BlockSize
	scanLatency                        = 30 * time.Millisecond
)

// scanned runs a reader over a table on a slow store, and returns the fake time that it took and the bytes that were fetched.
func scanned(t *testing.T, reader func(read func(file int, offset, length int64))) (took time.Duration, fetched int64) {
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
			synctest.Wait()
		})
		took = time.Since(start)
		time.Sleep(time.Second)
		fetched = f.objects.Counts.BytesRead.Load()
	})
	return took, fetched
}

func TestAScanOfOneColumnFetchesThatAheadAndNoOther(t *testing.T) {
	took, fetched := scanned(t, func(read func(int, int64, int64)) {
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
	took, _ := scanned(t, func(read func(int, int64, int64)) {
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
	if _, fetched := scanned(t, func(read func(int, int64, int64)) { read(0, 0, 4) }); fetched > 2<<20 {
		t.Errorf("it fetched %d bytes", fetched)
	}
}
