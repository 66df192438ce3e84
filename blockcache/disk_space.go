package blockcache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/platform/private"
)

// usageFile holds an upper bound on the bytes in the cache. Its lock orders the writes of all
// processes that share the folder, so together they stay within the limit.
const usageFile = "usage"

// lockPatience is how long a write waits for another process, which may be stopped, to let go.
const lockPatience = 3 * time.Second

var errNoRoom = errors.New("everything in the cache is in use")

// reserve makes room for size bytes and runs write while it holds the folder's lock.
func (d *disk) reserve(size int64, write func() error) error {
	fd, err := d.lockUsage()
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var record [16]byte // the count, and its complement as a check
	_, _ = unix.Pread(fd, record[:], 0)
	count := binary.LittleEndian.Uint64(record[:])
	used := int64(count)
	if count != ^binary.LittleEndian.Uint64(record[8:]) || used+size > d.limit {
		if used, err = d.evict(size); err != nil {
			return err
		}
	}
	if used+size > d.limit {
		return errNoRoom
	}
	binary.LittleEndian.PutUint64(record[:], uint64(used+size))
	binary.LittleEndian.PutUint64(record[8:], ^uint64(used+size))
	if _, err := unix.Pwrite(fd, record[:], 0); err != nil {
		return err
	}
	return write()
}

func (d *disk) lockUsage() (int, error) {
	open := func() (int, error) {
		return unix.Open(filepath.Join(d.dir, usageFile), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	}
	fd, err := open()
	if errors.Is(err, unix.ENOENT) && private.MakeDir(d.dir) == nil {
		fd, err = open()
	}
	if err != nil {
		return -1, err
	}
	for start := time.Now(); ; time.Sleep(500 * time.Microsecond) {
		if err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return fd, nil
		}
		if time.Since(start) > lockPatience {
			unix.Close(fd)
			return -1, err
		}
	}
}

// evict measures the cache, deletes the least recently used segments until a tenth of it is free
// besides the bytes needed, and returns what is left.
func (d *disk) evict(needed int64) (used int64, err error) {
	type segment struct {
		name           string
		size, lastUsed int64
	}
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	if unix.Stat(d.dir, &stat) == nil {
		used = stat.Size + pageSize // the folder itself, and the usage file
	}
	all := make([]segment, 0, len(entries))
	for _, entry := range entries {
		if entry.Name() != usageFile && unix.Stat(filepath.Join(d.dir, entry.Name()), &stat) == nil {
			all = append(all, segment{entry.Name(), stat.Blocks * 512, stat.Mtim.Nano()})
			used += stat.Blocks * 512
		}
	}
	slices.SortFunc(all, func(a, b segment) int { return cmp.Compare(a.lastUsed, b.lastUsed) })
	for _, s := range all {
		if used+needed <= d.limit-d.limit/10 || needed > d.limit/2 && used <= d.limit {
			break
		}
		if removeUnlessRead(filepath.Join(d.dir, s.name)) {
			used -= s.size
		}
	}
	return used, nil
}

func removeUnlessRead(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil && unix.Unlink(path) == nil
}
