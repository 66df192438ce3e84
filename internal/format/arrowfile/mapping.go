package arrowfile

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// mapping is a file's bytes, of which the process holds only those that it has just read.
type mapping struct {
	data []byte
	// stop ends forgetPages, which then closes stopped.
	stop, stopped chan struct{}
}

func mapFile(file *os.File) (*mapping, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return &mapping{}, nil
	}

	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping a temporary file: %w", err)
	}
	m := &mapping{data: data, stop: make(chan struct{}), stopped: make(chan struct{})}
	go m.forgetPages()
	return m, nil
}

// forgetPages leaves the pages that were read to the kernel's cache, or else they would all count as the
// process's memory. It goes by the clock, since arrow-go passes over a whole column in one call.
func (m *mapping) forgetPages() {
	defer close(m.stopped)
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()

	for {
		select {
		case <-m.stop:
			return
		case <-ticker.C:
			_ = unix.Madvise(m.data, unix.MADV_DONTNEED) // it is only advice
		}
	}
}

func (m *mapping) close() {
	if m.data == nil {
		return
	}
	close(m.stop)
	<-m.stopped
	_ = unix.Munmap(m.data) // it fails only for what is not a mapping
}
