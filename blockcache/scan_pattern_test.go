package blockcache

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/test/assert"
)

// table is a listing of files named f0, f1 and so on. Their chunks are all of one length, and a footer of one block follows.
type table struct {
	files []*ScanFile
	// listings counts the calls of upcoming.
	listings int
}

// shape is that of a table. A chunk's length is in blocks.
type shape struct {
	files, groups, columns int
	chunk                  int64
}

func (s shape) size() int64 { return (int64(s.groups*s.columns)*s.chunk + 1) * BlockSize }

func newTable(cache *Cache, s shape, object func(key string, size int64) *Object) *table {
	t := &table{}
	for number := range uint64(s.files) {
		extent := Extent{Object: object(fmt.Sprint("f", number), s.size()), Length: s.size()}
		file := &ScanFile{File: cache.NewFile([]Extent{extent}), Number: number, FooterSize: BlockSize, Columns: s.columns}
		for i := range int64(s.groups * s.columns) {
			file.Chunks = append(file.Chunks, Chunk{Offset: i * s.chunk * BlockSize, Length: s.chunk * BlockSize})
		}
		t.files = append(t.files, file)
	}
	return t
}

func (t *table) upcoming(_ context.Context, after uint64, count int) []*ScanFile {
	t.listings++
	rest := t.files[after+1:]
	return rest[:min(count, len(rest))]
}

// dryScan tells a scan of reads, and sees what it asks for. Nothing is stored or fetched.
type dryScan struct {
	*fixture
	*table
	scan *Scan
	// isWarm says that the reads find their blocks cached.
	isWarm bool
}

// roundTrip is how long a dryScan believes that a request takes.
const roundTrip = 10 * time.Millisecond

func withDryScan(t *testing.T, s shape, test func(d *dryScan)) {
	inFakeTime(t, func(f *fixture) {
		cache := f.open("", 0)
		stallPrefetcher(cache)
		cache.latency.record(1, roundTrip)

		unstored := func(key string, size int64) *Object { return NewObject(Source{Store: f.objects, Key: key, Size: size}) }
		table := newTable(cache, s, unstored)
		test(&dryScan{fixture: f, table: table, scan: cache.NewScan(table.upcoming)})
	})
}

// after reports a read of the blocks from first to end, and returns what is queued because of it.
func (d *dryScan) after(file int, first, end int64) (urgent, ahead []Extent) {
	d.scan.observe(d.files[file], first*BlockSize, (end-first)*BlockSize, !d.isWarm)
	synctest.Wait()

	p := d.scan.cache.ahead
	urgent, ahead = p.urgent, p.queue
	p.urgent = nil
	p.queue = nil
	return urgent, ahead
}

func (d *dryScan) expect(file int, first, end int64, wantUrgent, wantAhead string) {
	d.Helper()
	urgent, ahead := d.after(file, first, end)
	assert.Equal(d, "urgent", spellExtents(urgent), wantUrgent)
	assert.Equal(d, "ahead", spellExtents(ahead), wantAhead)
}

// In a file of twoFiles, row groups begin at blocks 0, 9 and 18, and the footer is block 27.
var twoFiles = shape{files: 2, groups: 3, columns: 3, chunk: 3}

func TestTheFirstReadBringsTheFooters(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.expect(0, 27, 28, "f0[27:28]", "f0[27:28] f1[27:28]")
		d.expect(0, 27, 28, "", "")
	})
}

func TestAWarmScanAsksForNothingUntilItMisses(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.isWarm = true
		d.expect(0, 3, 4, "", "")
		time.Sleep(2 * roundTrip)
		d.expect(0, 12, 15, "", "")

		d.isWarm = false
		d.expect(0, 21, 24, "", "f0[27:28] f0[21:24] f1[27:28] f1[3:6] f1[12:15] f1[21:24]")
	})
}

func TestOnlyTheStartOfAChunkBringsItsRest(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 27, 28)
		d.expect(0, 13, 14, "", "")
		d.expect(0, 3, 4, "f0[4:6]", "")
		d.expect(0, 4, 5, "f0[5:6]", "")
	})
}

func TestAColumnIsFetchedAheadFromAReadersSecondRowGroupOn(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 27, 28)
		d.expect(0, 3, 6, "", "")

		time.Sleep(roundTrip)
		d.expect(0, 12, 15, "", "") // so soon, it is another thread's first

		time.Sleep(roundTrip)
		d.expect(0, 21, 24, "", "f0[21:24] f1[3:6] f1[12:15] f1[21:24]")
	})
}

func TestASecondColumnBringsItsNeighbours(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 27, 28)
		d.expect(0, 15, 18, "", "")
		d.expect(0, 12, 15, "f0[9:18]", "")
		d.expect(0, 9, 12, "", "")
	})
}

func TestWithTwoThreadsASecondColumnMakesBothLikely(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 27, 28)
		d.after(0, 3, 6)
		d.after(0, 12, 15)
		d.expect(0, 9, 12, "f0[9:18]", "f0[9:15] f0[18:24] f1[0:6] f1[9:15] f1[18:24]")
	})
}

func TestWhatTheKernelReadsPastAChunkIsWantedOnlyThatFar(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 27, 28)
		d.after(0, 0, 4)
		time.Sleep(2 * roundTrip)
		d.expect(0, 18, 21, "", "f0[18:22] f1[0:4] f1[9:13] f1[18:22]")
	})
}

func TestAfterALongStretchAllThatTheKernelMayReadIsFetched(t *testing.T) {
	withDryScan(t, shape{files: 1, groups: 3, columns: 2, chunk: 8}, func(d *dryScan) {
		d.after(0, 0, 8)
		time.Sleep(2 * roundTrip)
		d.expect(0, 16, 24, "", "f0[16:28] f0[32:44]")
	})
}

func TestAPlainCopyBringsAsMuchAgain(t *testing.T) {
	withDryScan(t, shape{files: 1, groups: 1, columns: 20, chunk: 3}, func(d *dryScan) {
		d.after(0, 0, 9)
		d.expect(0, 9, 15, "", "")
		d.expect(0, 15, 18, "", "f0[18:36]")
	})
}

func TestAPauseStartsANewPattern(t *testing.T) {
	withDryScan(t, twoFiles, func(d *dryScan) {
		d.after(0, 3, 6)
		time.Sleep(2 * roundTrip)
		d.after(0, 12, 15)

		time.Sleep(patternLife + 1)
		d.expect(1, 27, 28, "f1[27:28]", "f1[27:28]")
	})
}

func TestTheWindowGrowsWithWhatIsRead(t *testing.T) {
	withDryScan(t, shape{files: 1000, groups: 1, columns: 1, chunk: 1}, func(d *dryScan) {
		// Each footer earns 32 blocks, up to the cache's 128. Then the far quarter waits until the readers are near it.
		want := map[int]string{0: "f31[1:2]", 1: "f64[1:2]", 2: "f97[1:2]", 3: "f130[1:2]", 35: "f162[1:2]"}
		for file := range 40 {
			_, ahead := d.after(file, 1, 2)
			farthest := ahead[max(len(ahead)-1, 0):]
			assert.Equal(d, fmt.Sprint("the farthest after file ", file), spellExtents(farthest), want[file])
		}
		assert.Equal(d, "listings", d.listings, 1)
	})
}

func TestALongListingIsTakenInBatchesAndLetGo(t *testing.T) {
	const files = 4*fileBatch + 9
	withDryScan(t, shape{files: files, groups: 1, columns: 1, chunk: 1}, func(d *dryScan) {
		asked := 0
		for file := range files {
			_, ahead := d.after(file, 1, 2)
			asked += len(ahead)
		}

		assert.Equal(d, "footers asked for", asked, files)
		assert.Equal(d, "listings", d.listings, 5)
		if kept := len(d.scan.pattern.route.files); kept > 2*fileBatch {
			d.Errorf("it keeps %d files", kept)
		}
	})
}

func TestTheTailOfAFile(t *testing.T) {
	const kib, mib = 1 << 10, 1 << 20
	for _, test := range []struct {
		size, footer int64
		hasChunks    bool
		want         int64
	}{
		{900 * kib, 1 * kib, false, 900 * kib},
		{9 * mib, 1 * kib, false, 1 * mib},
		{9 * kib, 1 * kib, true, 9 * kib},
		{1 * mib, 1 * kib, true, 16 * kib},
		{1 * mib, 99 * kib, true, 99 * kib},
		{32 * mib, 1 * kib, true, 128 * kib},
		{900 * mib, 1 * kib, true, 257 * kib},
	} {
		f := ScanFile{File: new(Cache).NewFile([]Extent{{Length: test.size}}), FooterSize: test.footer}
		if test.hasChunks {
			f.Chunks = []Chunk{{}}
		}
		assert.Equal(t, fmt.Sprintf("%+v", test), f.tail(), Chunk{Offset: test.size - test.want, Length: test.want})
	}
}
