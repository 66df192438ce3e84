package tree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
)

func TestWhatEachWrongPathGives(t *testing.T) {
	roots := openRoots(t, shop(t).Root)
	cases := []struct {
		path    string
		matches error
		// recorded is a part of the message that @status.json then shows, if it shows any.
		recorded string
	}{
		{"other", fs.ErrNotExist, ""},
		{"MAIN", fs.ErrNotExist, ""},
		{"main/ORDERS", fs.ErrNotExist, ""},
		{"main/cities", fs.ErrNotExist, ""},
		{"main/orders.view.sql", fs.ErrNotExist, ""},
		{"odd/a%2fb", fs.ErrNotExist, ""},
		{"main/orders/data/other", fs.ErrNotExist, ""},
		{"@snapshot/.git", fs.ErrNotExist, ""},
		{"@snapshot/_metadata", fs.ErrNotExist, ""},
		{"@snapshot/*", fs.ErrNotExist, ""},

		{"@snapshots", fs.ErrNotExist, "there is no @snapshots here; there are @snapshot, @head,"},
		{"@snapshot/7", fs.ErrNotExist, "no snapshot 7; the newest is 6"},
		{"@snapshot/1/main/orders/@lookup", fs.ErrNotExist, "there are @rows, @columns.txt, @partitions, @prune, @sealed"},
		{"@tag/v2", fs.ErrNotExist, `no tag "v2"`},
		{"@tag/a:b", fs.ErrNotExist, "in a path it is spelled a%3Ab"},
		{"@time/yesterday", fs.ErrNotExist, `"yesterday" is not an instant`},
		{"@changes/1-2", fs.ErrNotExist, "@changes takes N or A..B"},
		{"@changes/1..2/odd", fs.ErrNotExist, "there is no schema odd with a table at snapshot 1 or 2"},
		{"@changes/1..2/main/other", fs.ErrNotExist, "there is no table other in schema main"},
		{"@changes/1..2/main/orders/data", fs.ErrNotExist, "in the folders inserted and deleted"},
		{"main/orders/@snapshot/0", fs.ErrNotExist, "did not exist at snapshot 0"},
		{"main/orders/@partitions/city=Lima", fs.ErrNotExist, "one that it has is city_key=Lima"},
		{"main/orders/@prune/town", fs.ErrNotExist, "no column town"},

		{"main/orders/@prune/id/one", fs.ErrInvalid, "one"},
		{"main/orders/@prune/city/100%", fs.ErrInvalid, "write it as %25"},
	}
	for _, c := range cases {
		r := newReader(t, roots, Options{})
		if _, err := r.Stat(c.path); !errors.Is(err, c.matches) {
			t.Errorf("%s gave %v, want %v", c.path, err, c.matches)
		}

		shown := r.fields("@status.json", "last_error")
		if c.recorded == "" {
			assert.Equal(t, c.path+": the last error", shown, "<nil>")
		} else if !strings.Contains(shown, c.recorded) || !strings.Contains(shown, "path:/"+c.path) {
			t.Errorf("%s: the last error is %s, want %q", c.path, shown, c.recorded)
		}
	}
}

func TestAnExpiredSnapshotIsMissingAndSaysWhy(t *testing.T) {
	lake := shop(t)
	expireAndCollect(lake)
	r := read(t, lake)

	_, err := r.Stat("@snapshot/3")
	assert.Equal(t, "it is missing", errors.Is(err, fs.ErrNotExist), true)
	assert.Equal(t, "it has expired", errors.Is(err, snapshots.ErrExpired), true)
	assert.Equal(t, "the snapshots", r.list("@snapshot"), "2 6")
	assert.Equal(t, "the table's", r.list("main/orders/@snapshot"), "2")
}

func TestTheLastErrorIsReworded(t *testing.T) {
	r := newReader(t, openRoots(t, shop(t).Root), Options{Reword: strings.NewReplacer("no tag", "no label")})

	_, err := r.Stat("@tag/v2")
	assert.Equal(t, "the error is reworded", strings.Contains(err.Error(), "no label"), false)
	assert.Equal(t, "the status is", strings.Contains(r.text("@status.json"), "no label"), true)
}

func TestWhichErrorsWouldFloodTheLog(t *testing.T) {
	cases := []struct {
		last     string
		ago      time.Duration
		isLogged bool
	}{
		{"the same", 30 * time.Second, false},
		{"the same", 2 * time.Minute, true},
		{"another", 0, false},
		{"another", time.Second, true},
	}
	synctest.Test(t, func(t *testing.T) {
		for _, c := range cases {
			last := &problem{Time: time.Now().Add(-c.ago), Message: c.last}
			assert.Equal(t, c.last+" after "+c.ago.String(), last.leavesRoomFor(errors.New("the same")), c.isLogged)
		}
	})
}

// failingStore fails every read with an error, once it is down.
type failingStore struct {
	store.Backend
	err    error
	isDown atomic.Bool
}

func (s *failingStore) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	if s.isDown.Load() {
		return nil, store.Info{}, s.err
	}
	return s.Backend.Get(ctx, key, offset, length)
}

func (s *failingStore) List(ctx context.Context, folder, after string, limit int) ([]store.Info, error) {
	if s.isDown.Load() {
		return nil, s.err
	}
	return s.Backend.List(ctx, folder, after, limit)
}

func TestInAnOutageWhatWasReadStaysAndNothingLooksMissing(t *testing.T) {
	lake := shop(t)
	for _, cause := range []error{store.ErrDenied, store.ErrUnavailable} {
		synctest.Test(t, func(t *testing.T) { // so that waiting for the timeout takes no time
			backend := &failingStore{Backend: storetest.Copy(t, os.DirFS(lake.Root)), err: cause}
			roots := assert.Must(snapshots.Open(store.WithBackend(ctx, backend), []string{lake.Root}, snapshots.Options{Logger: quiet}))
			t.Cleanup(roots.Close)
			r := newReader(t, roots, Options{})
			cached := r.walk("@snapshot/2")

			backend.isDown.Store(true)

			assert.Equal(t, "a snapshot that was read", r.walk("@snapshot/2"), cached)
			for _, name := range []string{"@head", "@snapshot/7", "@tag/v2", "other", "main/other", "main/orders/data", "main/orders/table.json"} {
				_, err := r.Open(name)
				if !errors.Is(err, cause) || errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s gave %v, want %v", name, err, cause)
				}
			}
			assert.Equal(t, "the status has the cause", strings.Contains(r.fields("@status.json", "last_error"), cause.Error()), true)
		})
	}
}
