package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

func (l *local) List(_ context.Context, folder, after string, limit int) ([]Info, error) {
	root, err := l.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()

	scan := localScan{root: root, folders: l.folders, after: after, limit: limit}
	if err := scan.walk(folder); err != nil {
		return nil, localError(err)
	}
	return scan.found, nil
}

// localScan finds the first objects whose keys sort after a given one.
type localScan struct {
	root    *os.Root
	folders *folderCache
	after   string
	limit   int
	found   []Info
}

// walk reads the folder again after its last name. That makes it a scan in key order, like a bucket's:
// an object that was written before an earlier one was deleted is not missed.
func (s *localScan) walk(folder string) error {
	cursor := ""
	if rest, inside := strings.CutPrefix(s.after, folder); inside {
		cursor, _, _ = strings.Cut(rest, "/")
	}

	for pass := 0; ; pass++ {
		names, err := s.folders.names(s.root, folder)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		if err != nil {
			return err
		}

		start, hasCursor := slices.BinarySearch(names, cursor)
		isRereading := pass > 0
		if isRereading && hasCursor { // which has been visited
			start++
		}
		if isRereading && start == len(names) {
			return nil
		}

		for _, name := range names[start:] {
			cursor = name
			if err := s.visit(folder + name); err != nil {
				return err
			}
			if len(s.found) == s.limit {
				return nil
			}
		}
	}
}

func (s *localScan) visit(key string) error {
	if strings.HasSuffix(key, "/") {
		isPassed := key < s.after && !strings.HasPrefix(s.after, key)
		if isPassed {
			return nil
		}
		return s.walk(key)
	}
	if key <= s.after {
		return nil
	}

	stat, err := s.root.Stat(key)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case stat.IsDir():
		return fmt.Errorf("%s is a link to a folder, which is not followed", key)
	}
	s.found = append(s.found, localInfo(key, stat))
	return nil
}
