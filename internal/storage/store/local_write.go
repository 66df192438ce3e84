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
	"strings"
	"syscall"
)

// TempFolder holds a local root's objects while they are written. A crash can leave some behind.
const (
	TempFolder = "tmp/"
	TempPrefix = TempFolder + "rlfs-"
)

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
	if err := makeFolder(root, path.Dir(TempFolder)); err != nil {
		return localError(err)
	}
	if err := makeFolder(root, path.Dir(key)); err != nil {
		return localError(err)
	}

	name := TempPrefix + rand.Text()
	temp, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return localError(err)
	}
	defer temp.Close()
	defer root.Remove(name) //nolint:errcheck // gc takes what is left

	_ = syscall.Flock(int(temp.Fd()), syscall.LOCK_EX) // the lock only spares the file from Delete
	if err := writeAndSync(temp, body); err != nil {
		return localError(err)
	}

	if ifAbsent {
		err = root.Link(name, key)
	} else {
		err = root.Rename(name, key)
	}
	isTaken := errors.Is(err, fs.ErrExist)
	if err != nil && !isTaken {
		return localError(err)
	}

	// The folder is synced even if the key is taken, since that may be by an attempt of ours that failed just here.
	if err := syncFolder(root, path.Dir(key)); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if isTaken {
		return ErrExists
	}
	return nil
}

func writeAndSync(file *os.File, body io.Reader) error {
	plain := struct{ io.Writer }{file} // which hides ReadFrom, since that would use a smaller buffer
	if _, err := io.CopyBuffer(plain, body, make([]byte, 256<<10)); err != nil {
		return err
	}
	return file.Sync()
}

// makeFolder creates a folder and its parents, durably.
func makeFolder(root *os.Root, folder string) error {
	_, err := root.Stat(folder)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if !isMissing || folder == "." {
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

	existing := nearestExisting(l.path)
	root, err := os.OpenRoot(existing)
	if err != nil {
		return err
	}
	defer root.Close()

	missing, err := filepath.Rel(existing, l.path)
	if err != nil {
		return fmt.Errorf("create %s: %w", l, err)
	}
	if err := makeFolder(root, missing); err != nil {
		return fmt.Errorf("create %s: %w", l, err)
	}
	return nil
}

// nearestExisting returns a folder, or the nearest of its parents that is not missing.
func nearestExisting(folder string) string {
	for {
		_, err := os.Stat(folder)
		if !errors.Is(err, fs.ErrNotExist) {
			return folder
		}
		folder = filepath.Dir(folder)
	}
}

func (l *local) Delete(_ context.Context, key string) error {
	root, err := l.open()
	if err != nil {
		return err
	}
	defer root.Close()

	if strings.HasPrefix(key, TempFolder) && isBeingWritten(root, key) {
		return nil
	}
	if err := root.Remove(key); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return localError(err)
	}

	isInSubfolder := strings.Count(key, "/") > 1 // a top folder, such as log/, always stays
	if isInSubfolder {
		_ = root.Remove(path.Dir(key)) // this fails unless that was its last object
	}
	return nil
}

// isBeingWritten looks for the lock that publish holds on its temporary file.
func isBeingWritten(root *os.Root, key string) bool {
	file, err := root.Open(key)
	if err != nil {
		return false
	}
	defer file.Close()

	err = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return errors.Is(err, syscall.EWOULDBLOCK)
}
