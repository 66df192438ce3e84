package mirror

import (
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/onefile"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// mirror is a root, in one file, that has some versions of one table. Each is the snapshot of the same number, so they
// are added in ascending order, and an earlier version needs another mirror. It is a foreign.Mirror.
type mirror struct {
	shelf  *shelf
	file   *onefile.File
	places *store.Places

	// state is nil until it is first needed, and after it has been forgotten. loading is held to set it.
	state   atomic.Pointer[catalog.Catalog]
	loading ctxlock.Mutex
	id      atomic.Pointer[string]

	// writing is held, with the file's lock, to add versions.
	writing sync.Mutex
	// firstSize is the file's size when it first had a version. It is zero until this process has seen one there.
	firstSize atomic.Int64
	used      atomic.Int64
	isLost    atomic.Bool
	// isTrusted is set once this process has made the mirror, or checked it against the source's files.
	isTrusted atomic.Bool
}

// errLost is what a mirror answers once it is gone. To a reader that is a stale file.
var errLost error = lostError{}

type lostError struct{}

func (lostError) Error() string { return "the table's mirror has left the cache; open the file again" }
func (lostError) Unwrap() error { return catalog.ErrGone }

func openMirror(shelf *shelf, path string, create bool) (*mirror, error) {
	location, err := store.Parse(path)
	if err != nil {
		return nil, err
	}
	file, err := onefile.Open(path, create, shelf.withRoom)
	if err != nil {
		return nil, err
	}

	objects := store.New(location, file)
	objects.IsInCache = true
	m := &mirror{shelf: shelf, file: file, places: shelf.Places.Beside(objects), loading: ctxlock.New()}
	m.markUsed()
	shelf.add(m)
	return m, nil
}

func (m *mirror) markUsed() { m.used.Store(time.Now().UnixNano()) }

// ID is the root's lake id. It is known once the mirror has been read.
func (m *mirror) ID() string { return *m.id.Load() }

// Read runs work on the newest state that this process has seen.
func (m *mirror) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	if m.isLost.Load() {
		return errLost
	}
	m.markUsed()

	state := m.state.Load()
	if state == nil {
		var err error
		state, err = m.refresh(ctx)
		if err != nil {
			return err
		}
	}
	return m.judge(work(state))
}

// refresh reads the state afresh, with whatever any process has added. It fails with lsm.ErrNoLake if there is nothing yet.
func (m *mirror) refresh(ctx context.Context) (*catalog.Catalog, error) {
	if err := m.loading.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.loading.Unlock()
	m.markUsed()

	reader, err := lsm.OpenReader(ctx, m.places.Root, m.shelf.Caches)
	if err != nil {
		return nil, m.judge(err)
	}
	state, err := catalog.Open(ctx, reader.View())
	if err != nil {
		return nil, m.judge(err)
	}

	m.id.Store(new(hex.EncodeToString(state.View().Lake())))
	if state.Head.Snapshot >= 0 && !m.hasBeenOfUse() {
		m.firstSize.Store(m.readFirstSize(ctx))
	}
	wasForgotten := m.state.Swap(state) == nil
	if wasForgotten {
		m.shelf.fitInMemory()
	}
	return state, nil
}

// judge gives up the mirror if an error shows that it is gone or damaged. Another can always be made.
func (m *mirror) judge(err error) error {
	switch {
	case errors.Is(err, onefile.ErrLost):
		m.lose()
	case errors.Is(err, lsm.ErrDamaged), errors.Is(err, lsm.ErrStale):
		m.shelf.Logger.Warn("a mirror in the cache is damaged, and is made again", "error", err)
		m.Discard()
	default:
		return err
	}
	return errLost
}

// Data opens the mirror's objects. It names no lake, so that all mirrors share the cached blocks of the source's files.
func (m *mirror) Data() catalog.Data { return catalog.NewData(m.places, m.shelf.Cache, nil, m.Read) }

// IsLost reports whether the mirror has been given up.
func (m *mirror) IsLost() bool { return m.isLost.Load() }

// Discard takes the mirror out of the cache.
func (m *mirror) Discard() {
	_ = m.file.Remove() // if it stays, the next to open it finds the same fault
	m.lose()
}

func (m *mirror) lose() {
	wasLost := m.isLost.Swap(true)
	if wasLost {
		return
	}
	m.state.Store(nil)
	m.shelf.remove(m)
	go m.file.Close() // which waits for any use of the file, and the caller may be one
}

func (m *mirror) isBeingWritten() bool {
	if !m.writing.TryLock() {
		return true
	}
	m.writing.Unlock()
	return false
}

// release lets the cache evict the mirror, unless versions are being added to it.
func (m *mirror) release() {
	if !m.writing.TryLock() {
		return
	}
	defer m.writing.Unlock()
	m.state.Store(nil)
	m.file.Release()
}
