package lakestest

import (
	"fmt"
	"sync"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

// Access is a lakes.Access for one test. Its Places.Root.Counts has the requests to every place.
type Access struct {
	lakes.Access

	mu      sync.Mutex
	notices []string
}

// NewAccess allows some prefixes, as a user would. All that it opens is closed when the test ends.
func NewAccess(t testing.TB, allowed ...string) *Access {
	const memory = 256 << 20
	dir := assert.Must(scratch.New(t.TempDir()))
	root := assert.Must(store.Parse(t.TempDir()))
	places := assert.Must(store.OpenPlaces(t.Context(), root, 0, allowed))
	sealed := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: memory})
	t.Cleanup(func() {
		sealed.Close()
		assert.NoError(t, places.Close())
		assert.NoError(t, dir.Close())
	})

	a := &Access{}
	a.Access = lakes.Access{Places: places, Engine: sealed, Scratch: dir, Memory: memory, Notice: a.notice}
	return a
}

func (a *Access) notice(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notices = append(a.notices, fmt.Sprintf(format, args...))
}

// Notices returns those that have been given so far.
func (a *Access) Notices() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.notices
}

// Requests counts the reads and listings so far.
func (a *Access) Requests() int64 {
	counts := &a.Places.Root.Counts
	return counts.Gets.Load() + counts.Lists.Load()
}
