package blockcache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/platform/loan"
	"github.com/rlfs/rlfs/test/assert"
)

const roomyDisk = 1 << 30

// segmentPath is that of an object's first segment.
func segmentPath(dir string, object *Object) string {
	d := disk{dir: filepath.Join(dir, "blocks")}
	return d.path(segmentOf(object, 0))
}

func TestTheDiskOutlivesTheProcess(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	a := f.object("a", 70*BlockSize-7)

	first := f.open(dir, roomyDisk)
	f.read(first, blocksOf(a, 60, 66)) // which lie in two segments
	first.Close()
	assert.Equal(t, "the next life", f.session(dir, roomyDisk, a), Counts{Disk: 6, Store: 64})
	assert.Equal(t, "the one after", f.session(dir, roomyDisk, a, a).Store, 0)

	inAnotherLake := f.variant(a, func(s *Source) { s.Lake = "another" })
	assert.Equal(t, "another lake at the same URL", f.session(dir, roomyDisk, inAnotherLake), Counts{Store: 70})
}

// A release that changed these would leave every user with a cold cache.
func TestTheNameAndTheBytesOfASegment(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	a := f.object("a", BlockSize+9)
	f.session(dir, roomyDisk, a)

	content, err := os.ReadFile(segmentPath(dir, a))
	f.check(err)
	assert.Equal(t, "name", filepath.Base(segmentPath(dir, a)), "a10efda32d613d7999ea278c63bbec9e-0")
	assert.Equal(t, "SHA-256", fmt.Sprintf("%x", sha256.Sum256(content)), "bd7ea2829a3a50cf3cdc34a5bfd05005e56c0d0484c7025b034691fb84b95176")
}

func TestADamagedSegmentIsMended(t *testing.T) {
	flip := func(offset int64) func([]byte) []byte {
		return func(content []byte) []byte {
			content[offset] ^= 2
			return content
		}
	}
	swapTwoBlocks := func(content []byte) []byte {
		old := bytes.Clone(content)
		for index := range int64(2) {
			to, from := index*BlockSize, (1-index)*BlockSize
			copy(content[sumOffset(to):][:sumOffset(BlockSize)], old[sumOffset(from):])
			copy(content[dataOffset(to):][:BlockSize], old[dataOffset(from):])
		}
		return content
	}

	for _, test := range []struct {
		name   string
		damage func(content []byte) []byte
		want   Counts
	}{
		{"a bit of a block", flip(dataOffset(2 * BlockSize)), Counts{Disk: 3, Store: 1, Damaged: 1}},
		{"a bit of a checksum", flip(sumOffset(BlockSize + PageSize)), Counts{Disk: 3, Store: 1, Damaged: 1}},
		{"blocks swapped with their checksums", swapTwoBlocks, Counts{Disk: 2, Store: 2, Damaged: 2}},
		{"cut short", func(content []byte) []byte { return content[:dataOffset(2*BlockSize)+1] }, Counts{Disk: 2, Store: 2, Damaged: 2}},
		{"emptied", func([]byte) []byte { return nil }, Counts{Store: 4}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			dir := t.TempDir()
			a := f.object("a", 4*BlockSize-7)
			f.session(dir, roomyDisk, a)

			content, err := os.ReadFile(segmentPath(dir, a))
			f.check(err)
			f.check(os.WriteFile(segmentPath(dir, a), test.damage(content), 0o600))

			assert.Equal(t, "damaged", f.session(dir, roomyDisk, a), test.want)
			assert.Equal(t, "mended", f.session(dir, roomyDisk, a), Counts{Disk: 4})
		})
	}
}

func TestForgetReachesTheDisk(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	a := f.object("a", 66*BlockSize)
	f.session(dir, roomyDisk, a)

	f.open(dir, roomyDisk).Forget(a, 65*BlockSize, 1)
	assert.Equal(t, "its segment has gone", f.session(dir, roomyDisk, a), Counts{Disk: 64, Store: 2})
}

func TestAfterAFailedWriteTheDiskIsLeftAloneForAWhile(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		dir := f.TempDir()
		cache := f.open(dir, roomyDisk)
		unwritable := f.object("unwritable", BlockSize)
		f.check(os.Mkdir(segmentPath(dir, unwritable), 0o700))

		for _, step := range []struct {
			after   time.Duration
			object  *Object
			unsaved int64
		}{
			{0, unwritable, 1},
			{writeRest - 1, f.object("soon", BlockSize), 2},
			{1, f.object("later", BlockSize), 2},
		} {
			time.Sleep(step.after)
			f.readWhole(cache, step.object)
			synctest.Wait()
			assert.Equal(f, step.object.source.Key+": unsaved so far", cache.Counts().Unsaved, step.unsaved)
		}
		assert.Equal(f, "warnings", strings.Count(f.log.String(), "cannot be written"), 1)
	})
}

func TestAStoppedProcessThatHoldsTheLockDelaysNoRead(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		dir := f.TempDir()
		cache := f.open(dir, roomyDisk)
		usage, err := os.Open(filepath.Join(dir, "blocks", usageFile))
		f.check(err)
		defer usage.Close()
		f.check(unix.Flock(int(usage.Fd()), unix.LOCK_EX))

		start := time.Now()
		f.readWhole(cache, f.object("a", BlockSize))
		assert.Equal(f, "the fake time that the read took", time.Since(start), 0)

		cache.Close()
		assert.Equal(f, "the fake time that the write waited", time.Since(start).Round(time.Second), lockPatience)
		assert.Equal(f, "counts", cache.Counts(), Counts{Store: 1, Unsaved: 1})
	})
}

func TestAnOfferedObjectReachesTheDiskOnlyIfItIsRead(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	read, unread := f.object("read", 2*BlockSize), f.object("unread", BlockSize)

	first := f.open(dir, roomyDisk)
	first.Offer(read, f.data[read])
	first.Offer(unread, f.data[unread])
	f.readWhole(first, read)
	first.Close()

	assert.Equal(t, "requests", f.takeRequests(), "")
	assert.Equal(t, "the next life", f.session(dir, roomyDisk, read, unread), Counts{Disk: 2, Store: 1})
}

func TestABlockInALentBufferIsNotKept(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	a := f.object("a", BlockSize)
	f.session(dir, roomyDisk, a)
	cache := f.open(dir, roomyDisk)
	file := &ScanFile{File: cache.NewFile([]Extent{blocksOf(a, 0, 1)})}

	var lent loan.Loan
	pieces := assert.Must(cache.NewScan(nil).Read(lent.Offer(t.Context()), file, 0, BlockSize))
	assert.Equal(t, "the bytes", pieces[0], f.data[a])
	clear(pieces[0]) // as its next borrower would
	lent.End()

	cache.hot.Wait()
	f.readWhole(cache, a)
	assert.Equal(t, "the counts", cache.Counts(), Counts{Disk: 2})
}

func TestAnyRangeComesFromTheDiskInBlocksOfAnySize(t *testing.T) {
	const size = segmentSize + 3*BlockSize + 7
	f := newFixture(t)
	dir := t.TempDir()
	objects := []*Object{f.object("a", size), f.objectInBlocks("b", size, PageSize), f.objectInBlocks("c", size, 4*PageSize)}
	f.session(dir, roomyDisk, objects...)
	cache := f.open(dir, roomyDisk)

	rapid.Check(t, func(t *rapid.T) {
		object := rapid.SampledFrom(objects).Draw(t, "object")
		offset := size - rapid.Int64Range(1, 6*BlockSize).Draw(t, "from the end")
		length := rapid.Int64Range(1, size-offset).Draw(t, "length")

		var lent loan.Loan
		defer lent.End()
		file := &ScanFile{File: cache.NewFile([]Extent{object.whole()})}
		pieces, err := cache.NewScan(nil).Read(lent.Offer(t.Context()), file, offset, length)
		if err != nil || !bytes.Equal(slices.Concat(pieces...), f.data[object][offset:][:length]) {
			t.Fatalf("the bytes are wrong: %v", err)
		}
	})
	assert.Equal(t, "blocks from the store", cache.Counts().Store, 0)
}

func TestOnlyTheWholeBlocksOfAnOfferedTailAreKept(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	a := f.objectInBlocks("a", BlockSize+9, PageSize)

	cache.Offer(a, f.data[a][BlockSize/2-1:])
	f.readWhole(cache, a)
	assert.Equal(t, "requests", f.takeRequests(), "a[0:0.5]")
}
