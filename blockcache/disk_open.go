package blockcache

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A scan reads a segment in hundreds of pieces, and opening it costs as much as one of those. So a few segments stay
	// open, but only for a moment, since meanwhile they cannot be evicted.
	mostKeptOpen = 64
	keptOpenFor  = 50 * time.Millisecond
)

// segmentID names the segment in which an object's byte belongs.
type segmentID struct {
	object objectID
	number int64
}

func segmentOf(object *Object, offset int64) segmentID {
	return segmentID{object: object.id, number: offset / segmentSize}
}

// openSegments has the segments that stay open. Files count their users, so one may be closed while it is read.
type openSegments struct {
	mu    sync.Mutex
	files map[segmentID]*os.File
}

func (o *openSegments) get(id segmentID) *os.File {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.files[id]
}

// closeSoon takes over a file.
func (o *openSegments) closeSoon(id segmentID, file *os.File) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.files[id] != nil || len(o.files) == mostKeptOpen {
		file.Close()
		return
	}

	o.files[id] = file
	time.AfterFunc(keptOpenFor, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.files, id)
		file.Close()
	})
}

// withSegment calls use with a segment's descriptor, if it can be read. A shared lock keeps it from being evicted meanwhile.
func (d *disk) withSegment(id segmentID, mayStayOpen bool, use func(fd int)) {
	if file := d.open.get(id); file != nil && mayStayOpen {
		err := withDescriptor(file, use)
		if err == nil { // or else it has just been closed
			return
		}
	}

	fd, err := unix.Open(d.path(id), unix.O_RDONLY|unix.O_CLOEXEC, 0) // a raw descriptor spares the runtime's poller
	if err != nil {
		return
	}
	_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) // an evicted file can still be read
	markUsed(fd)
	use(fd)

	if mayStayOpen {
		d.open.closeSoon(id, os.NewFile(uintptr(fd), "segment"))
	} else {
		unix.Close(fd)
	}
}

func withDescriptor(file *os.File, use func(fd int)) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}

// markUsed sets a segment's mtime, which orders eviction. That is a write, and costs more than a read, so a recent one stays.
func markUsed(fd int) {
	const recent = 5 * time.Second
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	if err == nil && time.Since(time.Unix(stat.Mtim.Unix())).Abs() < recent {
		return
	}
	_ = unix.Futimes(fd, nil)
}
