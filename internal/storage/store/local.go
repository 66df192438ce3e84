package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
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
	if err != nil {
		return nil, localError(err)
	}
	return root, nil
}

// localError classifies an error of the file system.
func localError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return fmt.Errorf("%w: %w", localKind(err), withoutTempName(err))
}

func localKind(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return ErrDenied
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return ErrFull
	case errors.Is(err, syscall.EIO), errors.Is(err, syscall.ESTALE), errors.Is(err, syscall.EMFILE):
		return ErrUnavailable
	}
	return ErrRefused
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

func (l *local) openRange(key string, offset, length int64) (io.ReadCloser, Info, error) {
	root, err := l.open()
	if err != nil {
		return nil, Info{}, err
	}
	defer root.Close()

	file, stat, err := openRegular(root, key)
	if err != nil {
		return nil, Info{}, localError(err)
	}

	if length < 0 {
		length = stat.Size() - offset
	}
	body := fileRange{Reader: io.NewSectionReader(file, offset, length), Closer: file}
	return body, localInfo(key, stat), nil
}

// fileRange reads part of a file, and closes the file.
type fileRange struct {
	io.Reader
	io.Closer
}

func openRegular(root *os.Root, key string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(key, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block the open
	if err != nil {
		return nil, nil, err
	}

	stat, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	if !stat.Mode().IsRegular() {
		file.Close()
		return nil, nil, errors.New("not a regular file")
	}
	return file, stat, nil
}

func (l *local) Close() error { return nil }
