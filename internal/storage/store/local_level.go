package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ListLevel has the last name of a page for its token. It never touches a subfolder, which may be a mount that hangs.
// A link is listed as what it leads to, although reading it fails if that lies outside the store.
func (l *local) ListLevel(_ context.Context, folder, token string, limit int) (Level, error) {
	root, err := l.open()
	if err != nil {
		return Level{}, err
	}
	defer root.Close()

	names, err := l.folders.names(root, folder)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Level{}, nil
	}
	if err != nil {
		return Level{}, localError(err)
	}

	start, hasToken := slices.BinarySearch(names, token)
	if hasToken {
		start++
	}
	names = names[start:]

	var level Level
	if len(names) > limit {
		names = names[:limit]
		level.Next = names[limit-1]
	}
	for _, name := range names {
		if err := l.addToLevel(&level, folder+name); err != nil {
			return Level{}, localError(err)
		}
	}
	return level, nil
}

func (l *local) addToLevel(level *Level, key string) error {
	if strings.HasSuffix(key, "/") {
		level.Folders = append(level.Folders, key)
		return nil
	}

	path := filepath.Join(l.path, key)
	stat, err := os.Stat(path)
	if err != nil { // a broken link is listed as a file, so that only those who read it fail
		stat, err = os.Lstat(path)
	}

	switch {
	case errors.Is(err, fs.ErrNotExist): // it has gone since
		return nil
	case err != nil:
		return err
	case stat.IsDir():
		level.Folders = append(level.Folders, key+"/")
		level.Links = append(level.Links, key+"/")
	default:
		level.Objects = append(level.Objects, localInfo(key, stat))
	}
	return nil
}
