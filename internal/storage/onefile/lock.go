package onefile

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Lock waits until no other File has the right to add objects, and takes it. It ends with unlock, or with the process.
// It is a lock on a range, since the flock on the whole file is what readers hold.
func (f *File) Lock(ctx context.Context) (unlock func(), err error) {
	for tries := 0; ; tries++ {
		err := f.setLock(unix.F_WRLCK)
		if err == nil {
			return func() { _ = f.setLock(unix.F_UNLCK) }, nil // closing the file also ends it
		}
		if !errors.Is(err, unix.EAGAIN) {
			return nil, err
		}
		if !store.Backoff(ctx, min(tries, 3)) {
			return nil, context.Cause(ctx)
		}
	}
}

func (f *File) setLock(kind int16) error {
	return f.use(func(file *os.File) error {
		return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Len: 1})
	})
}
