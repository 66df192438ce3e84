package writer

import (
	"errors"
	"os"
	"syscall"

	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// turn is a file lock that lets one of this user's commands be a root's writer at a time. Nothing rests
// on it: the log would keep them in turn too, but at the cost of polling the store.
type turn struct {
	file *os.File // nil unless it is held
}

// tryLock reports false only if another command is known to have the turn.
func (t *turn) tryLock(root store.Location) bool {
	path, err := socket.RuntimePath(root.Identity(), ".lock")
	if err != nil {
		return true
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return true
	}

	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return false
	}
	t.file = file
	return true
}

func (t *turn) unlock() {
	if t.file == nil {
		return
	}
	_ = os.Remove(t.file.Name()) // two commands may then lock different files, and would only meet again at the log
	t.file.Close()
	t.file = nil
}
