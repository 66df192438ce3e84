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

// usageFile holds an upper bound on the bytes in the cache, and then its complement as a check. The file's lock
// orders the writes of all processes that share the folder, so together they stay within the limit.
const usageFile = "usage"

const (
	// lockPatience is how long a write waits for another process, which may be stopped, to let go.
	lockPatience = 3 * time.Second
	lockPoll     = 500 * time.Microsecond
)

// statBlock is the unit of Stat_t.Blocks.
const statBlock = 512

// ErrNoRoom means that the disk cache is full of what cannot be evicted.
var ErrNoRoom = errors.New("everything in the cache is in use")

// withRoom makes room for size bytes, and runs write. It holds the usage file's lock throughout.
func (d *disk) withRoom(size int64, write func() error) error {
	usage, err := d.holdUsage()
	if err != nil {
		return err
	}
	defer unix.Close(usage)

	if err := d.reserve(usage, size); err != nil {
		return err
	}
	return write()
}

// trim brings within the limit a cache that was filled under a larger one.
func (d *disk) trim() error {
	usage, err := d.holdUsage()
	if err != nil {
		return err
	}
	defer unix.Close(usage)
	return d.reserve(usage, 0)
}

// holdUsage opens and locks the usage file. Closing it lets the lock go.
func (d *disk) holdUsage() (fd int, err error) {
	fd, err = d.openUsage()
	if err != nil {
		return -1, err
	}
	if err := lockUsage(fd); err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// reserve evicts until size more bytes fit, and counts them as used. The caller holds the usage file's lock.
func (d *disk) reserve(usage int, size int64) (err error) {
	used, isKnown := readUsage(usage)
	if !isKnown || used+size > d.limit {
		used, err = d.evict(size)
		if err != nil {
			return err
		}
	}
	if used+size > d.limit {
		return ErrNoRoom
	}

	// The bytes are counted before they are written, so that a crash cannot leave the count too low.
	return writeUsage(usage, used+size)
}

// openUsage makes the cache's folder again if someone has deleted it.
func (d *disk) openUsage() (fd int, err error) {
	const flags = unix.O_RDWR | unix.O_CREAT | unix.O_CLOEXEC
	path := filepath.Join(d.dir, usageFile)
	fd, err = unix.Open(path, flags, 0o600)
	if !errors.Is(err, unix.ENOENT) {
		return fd, err
	}

	if err := private.MakeDir(d.dir); err != nil {
		return -1, unix.ENOENT // it is probably still being deleted
	}
	return unix.Open(path, flags, 0o600)
}

func lockUsage(fd int) error {
	start := time.Now()
	for {
		err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
		if err == nil || time.Since(start) > lockPatience {
			return err
		}
		time.Sleep(lockPoll)
	}
}

func readUsage(fd int) (used int64, isKnown bool) {
	var record [16]byte
	_, _ = unix.Pread(fd, record[:], 0) // zeros fail the check
	count := binary.LittleEndian.Uint64(record[:8])
	complement := binary.LittleEndian.Uint64(record[8:])
	return int64(count), count == ^complement
}

func writeUsage(fd int, used int64) error {
	var record [16]byte
	binary.LittleEndian.PutUint64(record[:8], uint64(used))
	binary.LittleEndian.PutUint64(record[8:], ^uint64(used))
	_, err := unix.Pwrite(fd, record[:], 0)
	return err
}

// evict deletes the least recently used segments until a tenth of the cache is free besides the bytes needed,
// and returns the bytes still used. The caller holds the usage file's lock.
func (d *disk) evict(needed int64) (used int64, err error) {
	segments, used, err := d.measure()
	if err != nil {
		return 0, err
	}

	target := d.limit - d.limit/10 - needed
	if needed > d.limit/2 { // one write is not worth most of the cache
		target = d.limit
	}

	slices.SortFunc(segments, func(a, b segmentUsage) int { return cmp.Compare(a.lastUsed, b.lastUsed) })
	for _, s := range segments {
		if used <= target {
			break
		}
		removed := removeUnlessRead(s.path)
		if removed {
			used -= s.size
		}
	}
	return used, nil
}

type segmentUsage struct {
	path           string
	size, lastUsed int64
}

// measure lists the segments, and adds up the bytes that the cache takes on disk.
func (d *disk) measure() (segments []segmentUsage, used int64, err error) {
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return nil, 0, err
	}

	var stat unix.Stat_t
	if err := unix.Stat(d.dir, &stat); err != nil {
		return nil, 0, err
	}
	used = stat.Size + PageSize // the folder itself, and the usage file

	segments = make([]segmentUsage, 0, len(entries))
	for _, entry := range entries {
		if entry.Name() == usageFile {
			continue
		}
		path := filepath.Join(d.dir, entry.Name())
		if err := unix.Stat(path, &stat); err != nil {
			continue // it has been deleted since the listing
		}

		size := stat.Blocks * statBlock
		segments = append(segments, segmentUsage{path: path, size: size, lastUsed: stat.Mtim.Nano()})
		used += size
	}

	mirrors, mirrored := d.measureMirrors()
	return append(segments, mirrors...), used + mirrored, nil
}

// removeUnlessRead passes over a segment on which a reader, in any process, holds a lock.
func removeUnlessRead(path string) (removed bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)

	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return false
	}
	err = unix.Unlink(path)
	return err == nil
}
