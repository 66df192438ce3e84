package mirror

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
	// firstSize is the file's size when this process first saw a version in it.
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
	s := &mirror{shelf: shelf, file: file, places: shelf.Places.Beside(objects), loading: ctxlock.New()}
	s.markUsed()
	shelf.add(s)
	return s, nil
}

func (s *mirror) markUsed() { s.used.Store(time.Now().UnixNano()) }

// ID is the root's lake id. It is known once the mirror has been read.
func (s *mirror) ID() string { return *s.id.Load() }

// Read runs work on the newest state that this process has seen.
func (s *mirror) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	if s.isLost.Load() {
		return errLost
	}
	s.markUsed()

	state := s.state.Load()
	if state == nil {
		var err error
		state, err = s.refresh(ctx)
		if err != nil {
			return err
		}
	}
	return s.judge(work(state))
}

// refresh reads the state afresh, with whatever any process has added. It fails with lsm.ErrNoLake if there is nothing yet.
func (s *mirror) refresh(ctx context.Context) (*catalog.Catalog, error) {
	if err := s.loading.Lock(ctx); err != nil {
		return nil, err
	}
	defer s.loading.Unlock()
	s.markUsed()

	reader, err := lsm.OpenReader(ctx, s.places.Root, s.shelf.Caches)
	if err != nil {
		return nil, s.judge(err)
	}
	state, err := catalog.Open(ctx, reader.View())
	if err != nil {
		return nil, s.judge(err)
	}

	s.id.Store(new(hex.EncodeToString(state.View().Lake())))
	if state.Head.Snapshot >= 0 {
		s.firstSize.CompareAndSwap(0, s.file.Size())
	}
	wasForgotten := s.state.Swap(state) == nil
	if wasForgotten {
		s.shelf.fitInMemory()
	}
	return state, nil
}

// judge gives up the mirror if an error shows that it is gone or damaged. Another can always be made.
func (s *mirror) judge(err error) error {
	switch {
	case errors.Is(err, onefile.ErrLost):
		s.lose()
	case errors.Is(err, lsm.ErrDamaged), errors.Is(err, lsm.ErrStale):
		s.shelf.Logger.Warn("a mirror in the cache is damaged, and is made again", "error", err)
		s.Discard()
	default:
		return err
	}
	return errLost
}

// Data opens the mirror's objects. It names no lake, so that all mirrors share the cached blocks of the source's files.
func (s *mirror) Data() catalog.Data { return catalog.NewData(s.places, s.shelf.Cache, nil, s.Read) }

// Discard takes the mirror out of the cache.
func (s *mirror) Discard() {
	_ = s.file.Remove() // if it stays, the next to open it finds the same fault
	s.lose()
}

func (s *mirror) lose() {
	wasLost := s.isLost.Swap(true)
	if wasLost {
		return
	}
	s.state.Store(nil)
	s.shelf.remove(s)
	go s.file.Close() // which waits for any use of the file, and the caller may be one
}

// release lets the cache evict the mirror, unless versions are being added to it.
func (s *mirror) release() {
	if !s.writing.TryLock() {
		return
	}
	defer s.writing.Unlock()
	s.state.Store(nil)
	s.file.Release()
}

// isOutgrown reports whether most of the mirror is history. A new one then takes over, so that the cache can evict this.
func (s *mirror) isOutgrown() bool {
	const least, growth = 64 << 20, 4
	return s.file.Size() > max(least, growth*s.firstSize.Load())
}

// has reports whether a state has a version.
func has(ctx context.Context, state *catalog.Catalog, version lakes.Version) (bool, error) {
	snapshot, err := state.Snapshot(ctx, version.ID)
	if fault.NotFound.Is(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return snapshot.Stamp == version.Stamp, nil
}

// hasGap reports whether a state lacks any of the source's versions after one snapshot, up to another.
func hasGap(ctx context.Context, state *catalog.Catalog, after, upTo int64) (bool, error) {
	if after >= upTo {
		return false, nil
	}
	numbers, err := state.Kept(ctx, upTo)
	if err != nil {
		return false, err
	}
	numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n <= after })

	snapshots, err := state.Commits(ctx, numbers)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(snapshots, func(s catalog.Snapshot) bool { return s.AfterGap }), nil
}
