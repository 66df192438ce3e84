package stage

import (
	"context"
	"io"
	"testing"
	"testing/fstest"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/assert"
)

// withoutETags is a store that gives its objects no version.
type withoutETags struct{ store.Backend }

func (s withoutETags) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	body, info, err := s.Backend.Get(ctx, key, offset, length)
	info.Version = ""
	return body, info, err
}

func TestOnlyAnObjectThatCanBePinnedIsRegistered(t *testing.T) {
	x := newFixture(t)
	places := x.job.Data.Places
	objects := storetest.Copy(t, fstest.MapFS{"theirs": {Data: []byte("abc")}})
	places.Root = store.New(places.Root.Location, withoutETags{objects})

	for name, want := range map[string]error{"theirs": ErrNoETag, "missing": store.ErrNotFound, "/elsewhere/a": store.ErrNotAllowed} {
		assert.FailsAs(t, assert.ErrOf(x.job.Register(t.Context(), name, false)), want, name)
		_, registered := x.job.Registration(name)
		assert.Equal(t, "whether it is registered", registered, false)
	}
}
