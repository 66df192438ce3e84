package warehouse

import (
	"context"
	"errors"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// folder is one of the warehouse's, as a probe found it.
type folder struct {
	layout.Folder
	key    string
	probed time.Time
}

func (f folder) name() string { return path.Base(f.key) }

func (f folder) isSchema() bool {
	isAtTop := strings.Count(f.key, "/") == 1
	return f.Kind == layout.Folders && isAtTop
}

func (f folder) isTable() bool { return f.Kind != layout.Nothing && !f.isSchema() }

// isOld reports whether a listing should probe the folder again. A table seldom becomes anything else while its
// folder stays. A folder with nothing in it is often a table whose first files are on their way.
func (f folder) isOld() bool {
	age := time.Since(f.probed)
	switch {
	case f.Kind == layout.Nothing || f.Kind == layout.Unreadable:
		return age > time.Second
	case f.isSchema():
		return age > 30*time.Second
	}
	return age > 5*time.Minute
}

// prober tells what the folder at a key is.
type prober func(ctx context.Context, key string) (folder, error)

// probe is a prober that may answer from memory.
func (w *warehouse) probe(ctx context.Context, key string) (folder, error) {
	known, isKnown := w.memory.recall(key)
	if isKnown {
		return known, nil
	}
	return w.probeAfresh(ctx, key)
}

// probeAfresh takes a folder that may not be listed for a table that cannot be read, so that it fails alone.
func (w *warehouse) probeAfresh(ctx context.Context, key string) (folder, error) {
	began := time.Now()
	found, err := layout.Probe(ctx, w.objects, key)
	switch {
	case errors.Is(err, store.ErrDenied):
		found = layout.Folder{Kind: layout.Unreadable, Problem: err}
	case errors.Is(err, store.ErrRefused) && w.objects.Location.IsLocal():
		problem := fault.Invalid.Errorf("%w; a link that leads out of a warehouse is not followed, so give it as a source of its own", err)
		found = layout.Folder{Kind: layout.Unreadable, Problem: problem}
	case err != nil:
		return folder{}, w.explain(err)
	}

	probed := folder{Folder: found, key: key, probed: began}
	w.memory.keep(probed)
	return probed, nil
}

func (w *warehouse) probeAll(ctx context.Context, keys []string, probe prober) ([]folder, error) {
	access := w.access
	access.Progress = nil // it is no step in taking a table in

	folders := make([]folder, len(keys))
	err := access.Each(ctx, "", len(keys), func(ctx context.Context, i int) (err error) {
		folders[i], err = probe(ctx, keys[i])
		return err
	})
	return folders, err
}

// memory has what was last found in each folder. Its zero value is empty.
type memory struct {
	// mu guards folders.
	mu      sync.Mutex
	folders map[string]folder
}

func (m *memory) recall(key string) (folder, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known, isKnown := m.folders[key]
	return known, isKnown && !known.isOld()
}

func (m *memory) keep(f folder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.folders == nil {
		m.folders = map[string]folder{}
	}
	m.folders[f.key] = f
}

func (m *memory) forgetOld() {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.folders, func(_ string, f folder) bool { return f.isOld() })
}
