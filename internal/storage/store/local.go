package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// TempFolder holds a local root's objects while they are written. A crash can leave some behind.
const (
	TempFolder = "tmp/"
	TempPrefix = TempFolder + "rlfs-"
)

// local keeps objects as files. Every call goes through os.Root, so no link leads out of the folder.
type local struct {
	path    string
	folders *folderCache
}

func newLocal(path string) *local { return &local{path: path, folders: newFolderCache()} }

// open looks the folder up afresh each time, so that one moved or unmounted reads as an outage.
func (l *local) open() (*os.Root, error) {
	root, err := os.OpenRoot(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoRoot
	}
	return root, localError(err)
}

func localError(err error) error {
	kind := ErrRefused
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotFound
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		kind = ErrDenied
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		kind = ErrFull
	case errors.Is(err, syscall.EIO), errors.Is(err, syscall.ESTALE), errors.Is(err, syscall.EMFILE):
		kind = ErrUnavailable
	}
	return fmt.Errorf("%w: %w", kind, withoutTempName(err))
}

// withoutTempName drops the name of a write's temporary file, which is gone by the time that anyone reads of it.
func withoutTempName(err error) error {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	if isErrno && strings.Contains(err.Error(), TempPrefix) {
		return errno
	}
	return err
}

func localInfo(key string, stat fs.FileInfo) Info {
	return Info{Key: key, Size: stat.Size(), Modified: stat.ModTime(), Version: strconv.FormatInt(stat.ModTime().UnixNano(), 10)}
}

func (l *local) Get(_ context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	root, err := l.open()
	if err != nil {
		return nil, Info{}, err
	}
	defer root.Close()
	file, err := root.OpenFile(key, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block the open
	if err != nil {
		return nil, Info{}, localError(err)
	}
	stat, err := file.Stat()
	if err == nil && !stat.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	if err != nil {
		file.Close()
		return nil, Info{}, localError(err)
	}
	if length < 0 {
		length = stat.Size() - offset
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, length), file}, localInfo(key, stat), nil
}

func (l *local) Put(_ context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	root, err := l.open()
	if err != nil {
		return err
	}
	defer root.Close()
	err = publish(root, key, body, ifAbsent)
	if errors.Is(err, ErrNotFound) { // a Delete took the temporary file or the emptied folder
		return fmt.Errorf("%w: a folder vanished during the write", ErrUnavailable)
	}
	return err
}

// publish writes a temporary file, syncs it, gives it its name in one step, and syncs the folder.
func publish(root *os.Root, key string, body io.Reader, ifAbsent bool) error {
	if err := errors.Join(makeFolder(root, path.Dir(TempFolder)), makeFolder(root, path.Dir(key))); err != nil {
		return localError(err)
	}
	name := TempPrefix + rand.Text()
	temp, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return localError(err)
	}
	defer temp.Close()
	defer root.Remove(name)                            //nolint:errcheck // gc takes what is left
	_ = syscall.Flock(int(temp.Fd()), syscall.LOCK_EX) // only spares the file from Delete
	if _, err = io.CopyBuffer(struct{ io.Writer }{temp}, body, make([]byte, 256<<10)); err == nil {
		err = temp.Sync()
	}
	if err != nil {
		return localError(err)
	}
	if ifAbsent {
		err = root.Link(name, key)
	} else {
		err = root.Rename(name, key)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return localError(err)
	}
	// Synced on a collision too: the entry may be from an attempt of ours that failed just here.
	if syncErr := syncFolder(root, path.Dir(key)); syncErr != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, syncErr)
	}
	if err != nil {
		return ErrExists
	}
	return nil
}

func makeFolder(root *os.Root, folder string) error {
	if _, err := root.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == "." {
		return err
	}
	if err := makeFolder(root, path.Dir(folder)); err != nil {
		return err
	}
	if err := root.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(root, path.Dir(folder))
}

func syncFolder(root *os.Root, folder string) error {
	file, err := root.Open(folder)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// MakeRoot creates a local location's folder, durably. A bucket needs nothing.
func (l Location) MakeRoot() error {
	if !l.IsLocal() {
		return nil
	}
	existing := l.path
	for _, err := os.Stat(existing); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	root, err := os.OpenRoot(existing)
	if err != nil {
		return err
	}
	defer root.Close()
	missing, err := filepath.Rel(existing, l.path)
	if err == nil {
		err = makeFolder(root, missing)
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", l, err)
	}
	return nil
}

func (l *local) Delete(_ context.Context, key string) error {
	root, err := l.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if strings.HasPrefix(key, TempFolder) && beingWritten(root, key) {
		return nil
	}
	if err := root.Remove(key); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return localError(err)
	}
	if strings.Count(key, "/") > 1 {
		_ = root.Remove(path.Dir(key)) // fails unless that was its last object
	}
	return nil
}

func beingWritten(root *os.Root, key string) bool {
	file, err := root.Open(key)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func (l *local) Close() error { return nil }
