package blockcache

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/test/assert"
)

// fullDisk is a cache folder with the objects a to j, of 4 blocks each, which were used in that order.
// It has room for only half of another.
type fullDisk struct {
	*fixture
	dir    string
	stored []*Object
}

const fullDiskLimit = 10*(4*BlockSize+PageSize) + 2*BlockSize

func newFullDisk(t *testing.T) fullDisk {
	d := fullDisk{fixture: newFixture(t), dir: t.TempDir()}
	for i, key := range "abcdefghij" {
		object := d.object(string(key), 4*BlockSize)
		d.session(d.dir, fullDiskLimit, object)
		d.check(os.Chtimes(segmentPath(d.dir, object), time.Time{}, time.Unix(int64(1+i), 0)))
		d.stored = append(d.stored, object)
	}
	return d
}

// add reads a new object, and returns how many of its blocks were not saved.
func (d fullDisk) add(blocks int64) (unsaved int64) {
	return d.session(d.dir, fullDiskLimit, d.object("new", blocks*BlockSize)).Unsaved
}

// whileReading runs a function as if another process were in the middle of reading some objects.
func (d fullDisk) whileReading(objects []*Object, run func()) {
	if len(objects) == 0 {
		run()
		return
	}
	reader := disk{dir: filepath.Join(d.dir, "blocks")}
	reader.withSegment(segmentOf(objects[0], 0), false, func(int) { d.whileReading(objects[1:], run) })
}

func (d fullDisk) kept() (keys string) {
	for _, object := range d.stored {
		if _, err := os.Stat(segmentPath(d.dir, object)); err != nil {
			continue
		}
		keys += object.source.Key
	}
	return keys
}

func TestWhatIsEvicted(t *testing.T) {
	for _, test := range []struct {
		name string
		act  func(d fullDisk)
		kept string
	}{
		{"nothing, while there is room", func(d fullDisk) {
			assert.Equal(d, "unsaved", d.add(1), 0)
		}, "abcdefghij"},

		{"the oldest, until a tenth is free besides", func(d fullDisk) {
			assert.Equal(d, "unsaved", d.add(4), 0)
		}, "cdefghij"},

		{"not what was read lately", func(d fullDisk) {
			d.session(d.dir, fullDiskLimit, d.stored[0])
			d.add(4)
		}, "adefghij"},

		{"not what is being read", func(d fullDisk) {
			d.whileReading(d.stored[1:2], func() { d.add(4) })
		}, "bdefghij"},

		{"nothing, if all is being read", func(d fullDisk) {
			d.whileReading(d.stored, func() { assert.Equal(d, "unsaved", d.add(4), 4) })
		}, "abcdefghij"},

		{"nothing, for a write of more than half the limit", func(d fullDisk) {
			assert.Equal(d, "unsaved", d.add(22), 22)
		}, "abcdefghij"},

		{"what is over a smaller limit, at once", func(d fullDisk) {
			d.open(d.dir, fullDiskLimit/2)
		}, "ghij"},

		{"enough to keep the limit, though the count of bytes was damaged", func(d fullDisk) {
			d.check(os.WriteFile(filepath.Join(d.dir, "blocks", usageFile), make([]byte, 16), 0o600))
			d.add(4)
		}, "bcdefghij"},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newFullDisk(t)
			test.act(d)
			assert.Equal(t, "kept", d.kept(), test.kept)
			assert.Equal(t, "warnings", d.log.String(), "")
		})
	}
}

func TestASegmentThatAScanHasReadCanSoonBeEvicted(t *testing.T) {
	inFakeTime(t, func(f *fixture) {
		dir := t.TempDir()
		a := f.object("a", BlockSize)
		f.session(dir, roomyDisk, a)
		reader := f.open(dir, roomyDisk).disk

		var descriptors []int
		for range 2 {
			reader.withSegment(segmentOf(a, 0), true, func(fd int) { descriptors = append(descriptors, fd) })
		}
		assert.Equal(f, "the second descriptor", descriptors[1], descriptors[0])
		assert.Equal(f, "whether it is evicted at once", removeUnlessRead(segmentPath(dir, a)), false)

		time.Sleep(2 * keptOpenFor)
		assert.Equal(f, "whether it is evicted later", removeUnlessRead(segmentPath(dir, a)), true)
	})
}

func TestADeletedFolderIsMadeAgain(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	a := f.object("a", BlockSize)
	cache := f.open(dir, roomyDisk)

	f.check(os.RemoveAll(dir))
	f.readWhole(cache, a)
	cache.Close()
	assert.Equal(t, "the next life", f.session(dir, roomyDisk, a), Counts{Disk: 1})
}

func diskUsage(f *fixture, dir string) (size int64) {
	paths, err := filepath.Glob(dir + "/blocks/*")
	f.check(err)
	for _, path := range paths {
		info, err := os.Stat(path)
		f.check(err)
		size += info.Sys().(*syscall.Stat_t).Blocks * 512
	}
	return size
}

func TestCachesShareAFolderThatMayVanish(t *testing.T) {
	const limit, size = 3 << 20, 1 << 20
	f := newFixture(t)
	dir := t.TempDir()
	var objects []*Object
	for i := range int64(12) {
		objects = append(objects, f.object(fmt.Sprint(i), size+i))
	}

	mount := func(cache *Cache, seed uint64, deletesFolder bool) {
		defer cache.Close()
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range 100 {
			object := objects[random.IntN(len(objects))]
			offset := random.Int64N(size)
			f.read(cache, Extent{Object: object, Offset: offset, Length: random.Int64N(size - offset)})
			if deletesFolder && i == 50 {
				_ = os.RemoveAll(dir) // it may fail, since the others are writing there
			}
		}
	}

	for _, deletesFolder := range []bool{true, false} {
		var mounts sync.WaitGroup
		for seed := range uint64(4) {
			cache := f.open(dir, limit)
			mounts.Go(func() { mount(cache, seed, deletesFolder) })
		}
		mounts.Wait()
	}

	if used := diskUsage(f, dir); used > limit || used == 0 {
		t.Errorf("the cache has %d bytes", used)
	}
}

func TestMirrorsShareTheLimitAndOnlyUnlockedOnesAreEvicted(t *testing.T) {
	const limit, size = 1 << 20, 400 << 10
	f := newFixture(t)
	cache := f.open(t.TempDir(), limit)
	write := func(table string) (path string, err error) {
		path = filepath.Join(cache.MirrorsDir(), table, "0")
		return path, cache.WithRoom(size, func() error {
			return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, make([]byte, size), 0o600))
		})
	}
	lock := func(path string) {
		file := assert.Must(os.Open(path))
		t.Cleanup(func() { file.Close() })
		f.check(unix.Flock(int(file.Fd()), unix.LOCK_SH))
	}

	lock(assert.Must(write("in use")))
	idle := assert.Must(write("idle"))
	lock(assert.Must(write("new")))

	f.is(assert.ErrOf(os.Stat(idle)), os.ErrNotExist)
	f.is(assert.ErrOf(write("one too many")), ErrNoRoom)
}
