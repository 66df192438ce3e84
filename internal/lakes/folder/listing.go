package folder

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// identity is equal for two sightings of a file only if it had the same bytes.
type identity struct {
	key     string
	size    int64
	version string
}

func identityOf(entry hive.Entry) identity {
	return identity{key: entry.Path, size: entry.Size, version: entry.Version}
}

// file is one of the table's.
type file struct {
	identity
	// constants are the keys in its path, each once.
	constants []*api.Constant
}

// signature has the keys above the folder too, since those give the rows values.
func (f file) signature() string {
	text := fmt.Sprintf("%q %d %s", f.key, f.size, f.version)
	for _, constant := range f.constants {
		if constant.Scope != api.KeyScope_KEY_SCOPE_INNER {
			text += fmt.Sprintf(" %q=%q", constant.Column, constant.GetValue())
		}
	}
	return text
}

func stampOf(files []file) string {
	digest := sha256.New()
	for _, f := range files {
		fmt.Fprintln(digest, f.signature())
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16])
}

// list returns all that the folder holds.
func (l *lake) list(ctx context.Context) (entries []hive.Entry, _ error) {
	if l.only != "" {
		return l.listOnly(ctx)
	}

	const entriesPerFile = 4 // an entry takes far less memory than a file of the table, and many are checksums
	for entry, err := range layout.Walk(ctx, l.objects, "") {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
		if err := l.access.CheckFileCount(len(entries) / entriesPerFile); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (l *lake) listOnly(ctx context.Context) ([]hive.Entry, error) {
	info, err := l.objects.Stat(ctx, l.only)
	isEmpty := errors.Is(err, store.ErrSize)
	if err != nil && !isEmpty {
		return nil, err
	}
	return []hive.Entry{{Path: l.only, Size: info.Size, Version: info.Version, Modified: info.Modified}}, nil
}

// sifting picks a table's files out of what a folder holds.
type sifting struct {
	*lake
	files         []file
	hasUnfinished bool
}

func (l *lake) sift(ctx context.Context, entries []hive.Entry) (*sifting, error) {
	s := &sifting{lake: l}
	search := hive.NewSearch(hive.ParquetEndings)
	if err := s.search(ctx, search, entries); err != nil {
		return nil, err
	}
	for _, text := range search.Notices {
		l.tell("%s", text)
	}

	if len(s.files) == 0 {
		return nil, fault.NotFound.Errorf("%s has no Parquet file that is whole; try again once one has been written", l.location())
	}
	return s, l.access.CheckFileCount(len(s.files))
}

func (s *sifting) search(ctx context.Context, search *hive.Search, entries []hive.Entry) error {
	target := targetOf(s.location())
	if s.only != "" {
		return s.add(ctx, entries[0], search.File(ctx, target, entries[0].Size))
	}

	all := func(yield func(hive.Entry, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	}
	return search.Folder(ctx, target, all, func(entry hive.Entry, data hive.Data) error { return s.add(ctx, entry, data) })
}

func (s *sifting) add(ctx context.Context, entry hive.Entry, data hive.Data) error {
	location := s.objects.Location.Join(entry.Path)
	if entry.Size == 0 {
		s.tell("%s is empty, and is left out for as long as it is", location)
		return nil
	}

	isUnfinished, err := s.isBeingWritten(ctx, entry)
	if err != nil {
		return err
	}
	if isUnfinished {
		s.hasUnfinished = true
		s.tell("%s has no footer yet, and is left out while it is being written", location)
		return nil
	}

	s.files = append(s.files, file{identity: identityOf(entry), constants: hive.Innermost(data.Constants)})
	return nil
}

// tell gives a notice once.
func (l *lake) tell(format string, subject any) {
	const mostRemembered = 1000
	text := fmt.Sprintf(format, subject)
	if l.told[text] {
		return
	}
	if len(l.told) == mostRemembered {
		clear(l.told)
	}
	l.told[text] = true
	l.access.Notice(format, subject)
}

func targetOf(location store.Location) hive.Target {
	top, key := location.Top()
	whole := path.Join("/", key)
	return hive.Target{Place: unseen{top: top.String()}, Shown: location.String(), Path: whole, Typed: whole}
}

// unseen is a hive.Place in which nothing can be looked up, so that a look costs only its listing. What lies around
// the folder was checked when it was located.
type unseen struct{ top string }

func (u unseen) Name(path string) string               { return strings.TrimSuffix(u.top, "/") + path }
func (unseen) HasFile(context.Context, string) bool    { return false }
func (unseen) Sample(context.Context, string) []string { return nil }
