package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/foreign"
)

// shelf keeps a source's open mirrors within the budgets of memory and of the disk cache.
type shelf struct {
	foreign.Host
	// dir holds a folder for each table. isTemporary is set if there is no disk cache, and so nothing evicts from it.
	dir         string
	isTemporary bool
	losses      atomic.Uint64

	mu      sync.Mutex
	mirrors map[*mirror]bool
}

const (
	tendEvery = 2 * time.Second
	// A mirror that has not been used for idleAfter may be evicted. When the cache is full, busyFor is enough.
	idleAfter = 10 * time.Minute
	busyFor   = 2 * time.Second
)

func newShelf(host foreign.Host, temporary string) *shelf {
	dir := host.Cache.MirrorsDir()
	return &shelf{Host: host, dir: cmp.Or(dir, temporary), isTemporary: dir == "", mirrors: map[*mirror]bool{}}
}

func (s *shelf) add(added *mirror) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mirrors[added] = true
}

func (s *shelf) remove(lost *mirror) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.mirrors, lost)
	if lost.hasBeenOfUse() { // or else every failure of one table would make readers look up the files of all
		s.losses.Add(1)
	}
}

// usage is when a mirror was last used, as that stood at one moment.
type usage struct {
	*mirror
	idle time.Duration
}

// all returns the mirrors, those used last first.
func (s *shelf) all() []usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]usage, 0, len(s.mirrors))
	for open := range s.mirrors {
		all = append(all, usage{mirror: open, idle: time.Since(time.Unix(0, open.used.Load()))})
	}
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.idle, b.idle) })
	return all
}

func (s *shelf) bytes() (total int64) {
	for _, open := range s.all() {
		total += open.file.Size()
	}
	return total
}

// tend tells the cache which mirrors are in use, lets go of the others, and notices those that it has evicted since.
func (s *shelf) tend(ctx context.Context) {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}

		for _, open := range s.all() {
			s.tendOne(open)
		}
	}
}

func (s *shelf) tendOne(open usage) {
	switch {
	case open.idle <= tendEvery || open.isBeingWritten():
		open.file.MarkUsed()
	case open.file.IsLost():
		open.lose()
	case open.idle > idleAfter && s.isTemporary:
		open.Discard()
	case open.idle > idleAfter:
		open.release()
	}
}

// fitInMemory has the mirrors that were used longest ago forget their state, which they can read again.
func (s *shelf) fitInMemory() {
	// A mirror's state is the tail of its log, which is flushed before it grows past this.
	const longestTail, overhead = 4 << 20, 32 << 10
	left := s.Memory / 8
	for i, open := range s.all() {
		left -= min(open.file.Size(), longestTail) + overhead
		if left < 0 && i > 0 {
			open.state.Store(nil)
		}
	}
}

// withRoom is a mirror's onefile.Room.
func (s *shelf) withRoom(size int64, write func() error) error {
	err := s.Cache.WithRoom(size, write)
	if errors.Is(err, blockcache.ErrNoRoom) {
		s.releaseIdle()
		err = s.Cache.WithRoom(size, write)
	}
	if errors.Is(err, blockcache.ErrNoRoom) && len(s.all()) > 1 { // a crawl's last tables may soon be idle too
		time.Sleep(busyFor)
		s.releaseIdle()
		err = s.Cache.WithRoom(size, write)
	}

	if errors.Is(err, blockcache.ErrNoRoom) {
		return fmt.Errorf("%w, so the table's mirror does not fit; raise ‹cache_size›", err)
	}
	return err
}

func (s *shelf) releaseIdle() {
	for _, open := range s.all() {
		if open.idle >= busyFor {
			open.release()
		}
	}
}

func (s *shelf) close() {
	for _, open := range s.all() {
		open.file.Close()
	}
}
