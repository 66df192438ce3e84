package mirror

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/private"
)

// layout changes when a new release must not use the mirrors that older ones have made.
const layout = 2

// folder has the mirrors of one table, each in a file that is named by its first version.
type folder struct {
	shelf *shelf
	path  string

	mu   sync.Mutex
	open map[string]*mirror
}

// newFolder takes a text that tells a table from all others in its source.
func newFolder(shelf *shelf, table string) *folder {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", layout, shelf.Places.Root.Location.Identity(), table))
	return &folder{shelf: shelf, path: filepath.Join(shelf.dir, fmt.Sprintf("%.12x", sum)), open: map[string]*mirror{}}
}

// mirrorName is the same in every process, so that two which want the same versions make one mirror between them.
func mirrorName(first, last lakes.Version) string {
	stamps := sha256.Sum256([]byte(first.Stamp + "\n" + last.Stamp))
	if first.Aside {
		return fmt.Sprintf("aside-%.8x", stamps)
	}
	return fmt.Sprintf("%d-%.8x", first.ID, stamps)
}

// mirror opens a mirror, which it makes if create is set.
func (f *folder) mirror(name string, create bool) (*mirror, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := f.open[name]
	if known != nil && known.file.IsLost() {
		known.lose()
	}
	if known != nil && !known.isLost.Load() {
		return known, nil
	}
	delete(f.open, name)

	opened, err := f.openAfresh(name, create)
	if err != nil {
		return nil, err
	}
	f.open[name] = opened
	return opened, nil
}

// openAfresh makes the folder too, more than once if need be, since the cache removes empty ones.
func (f *folder) openAfresh(name string, create bool) (*mirror, error) {
	const mostTries = 3
	for tries := 0; ; tries++ {
		opened, err := openMirror(f.shelf, filepath.Join(f.path, name), create)
		lacksFolder := create && errors.Is(err, fs.ErrNotExist)
		if !lacksFolder || tries == mostTries {
			return opened, err
		}

		err = private.MakeDir(f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cache folder: %w; choose another with ‹cache_dir›", err)
		}
	}
}

// opened returns the mirrors that this process has open.
func (f *folder) opened() map[string]*mirror {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.open, func(_ string, m *mirror) bool { return m.isLost.Load() })
	return maps.Clone(f.open)
}

// candidate is a mirror of the main line, of which only the name has been read.
type candidate struct {
	name  string
	first int64
	used  time.Time
}

// near returns the few mirrors that are most likely to have a version, or to lead up to it: those that begin
// closest before it, and those used last.
func (f *folder) near(id int64) []*mirror {
	const closest, latest = 3, 3
	all := slices.DeleteFunc(f.candidates(), func(c candidate) bool { return c.first > id })
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(b.first, a.first) })
	if len(all) > closest {
		slices.SortFunc(all[closest:], func(a, b candidate) int { return b.used.Compare(a.used) })
	}

	var mirrors []*mirror
	for _, c := range all[:min(len(all), closest+latest)] {
		opened, err := f.mirror(c.name, false)
		if err == nil { // else it has just been evicted
			mirrors = append(mirrors, opened)
		}
	}
	return mirrors
}

func (f *folder) candidates() []candidate {
	used := map[string]time.Time{}
	entries, _ := os.ReadDir(f.path) // there may be none yet
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil {
			used[entry.Name()] = info.ModTime()
		}
	}
	for name, m := range f.opened() { // which may have been deleted
		used[name] = time.Unix(0, m.used.Load())
	}

	var all []candidate
	for name, when := range used {
		c := candidate{name: name, used: when}
		if _, err := fmt.Sscanf(name, "%d-", &c.first); err == nil {
			all = append(all, c)
		}
	}
	return all
}
