// Package private makes folders that only this user can enter.
package private

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// MakeDir makes sure that path is a folder of mode 0700 which this user owns. Under a shared parent
// such as /tmp, someone else may have made it first, or put a link there.
func MakeDir(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !os.IsExist(err) {
		return err
	}

	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return &os.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder of this user's", path)
	}

	if stat.Mode&0o077 != 0 {
		return os.Chmod(path, 0o700)
	}
	return nil
}
