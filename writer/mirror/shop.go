package mirror

import (
	"context"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// shop is what the tables of one source share.
type shop struct {
	foreign.Host
	scratch *scratch.Dir
	// tools has the engine. Each intake works with a copy that has its own mirror's data.
	tools  *stage.Workshop
	access lakes.Access
	board  *board
	shelf  *shelf
	// versions remembers what the source has said of its commits.
	versions *memo.Cache[versionKey, lakes.Version]
	// intakes bounds how many run at once, since each holds a table's list of files.
	intakes *semaphore.Weighted

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// starting is held to add to running, and to call end.
	starting sync.Mutex
}

const parallelIntakes = 4

func newShop(host foreign.Host) (*shop, error) {
	dir, err := scratch.New("")
	if err != nil {
		return nil, err
	}

	s := &shop{
		Host:     host,
		scratch:  dir,
		tools:    stage.NewWorkshop(catalog.Data{}, dir, host.Memory/2, nil),
		board:    newBoard(host.Logger),
		versions: memo.New[versionKey, lakes.Version](host.Memory / 32),
		intakes:  semaphore.NewWeighted(parallelIntakes),
	}
	s.tools.Repeatable = true
	s.access = lakes.Access{
		Places:   host.Places,
		Engine:   s.tools.Engine,
		Scratch:  dir,
		Memory:   host.Memory,
		Notice:   s.board.notice,
		Progress: s.board.reading,
	}
	s.shelf = newShelf(host, filepath.Join(dir.Path, "mirrors"))

	s.life, s.end = context.WithCancel(context.Background())
	s.spawn(func() { s.shelf.tend(s.life) })
	return s, nil
}

// spawn runs work in the background, unless the shop has closed.
func (s *shop) spawn(work func()) (started bool) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.running.Go(work)
	return true
}

// stop ends the background work, after which the lakes can be closed.
func (s *shop) stop() {
	s.starting.Lock()
	s.end()
	s.starting.Unlock()
	s.running.Wait()
}

func (s *shop) close() {
	s.stop()
	s.shelf.close()
	s.tools.Close()
	_ = s.scratch.Close() // the next process clears what is left
}

// Losses counts the mirrors that have become unusable.
func (s *shop) Losses() uint64 { return s.shelf.losses.Load() }

func (s *shop) status(kind string) foreign.Status {
	status := s.board.status()
	status.Kind = kind
	status.MirrorBytes = s.shelf.bytes()
	return status
}
