package store_test

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// TestContract holds every back end to what the log relies on.
func TestContract(t *testing.T) {
	t.Run("local", func(t *testing.T) {
		dir := t.TempDir()
		checkContract(t, func(path string, _ bool) string { return filepath.Join(dir, path) })
	})

	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			newFront := start(t)
			for _, via := range []protocol{plain, overTLS, overH2} {
				t.Run(string(via), func(t *testing.T) { checkContract(t, newFront(t, via).url) })
			}
		})
	}
}

func checkContract(t *testing.T, url urlOf) {
	for name, check := range map[string]func(*testing.T, *store.Store){
		"ranges": checkRanges, "absence": checkAbsence, "put-if-absent": checkPutIfAbsent,
		"listing": checkListing, "odd keys": checkOddKeys, "a large object": checkLargeObject, "an empty object": checkEmptyObject,
	} {
		t.Run(name, func(t *testing.T) {
			objects := open(t, url(t.Name()+"/a lake", true))
			rig.Check(t, objects.Location.MakeRoot())
			check(t, objects)
		})
	}

	t.Run("a missing bucket is not an empty one", func(t *testing.T) {
		objects := open(t, url("lake", false))
		_, err := objects.List(t.Context(), "log/", "", 10)
		is(t, err, store.ErrNoRoot)
		is(t, objects.Create(t.Context(), "a", []byte("a")), store.ErrNoRoot)
	})
}

func open(t *testing.T, url string) *store.Store {
	t.Helper()
	location, err := store.Parse(url)
	rig.Check(t, err)
	objects, err := store.Open(t.Context(), location)
	rig.Check(t, err)
	t.Cleanup(func() { objects.Close() })
	return objects
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func holds(t *testing.T, objects *store.Store, key, want string) {
	t.Helper()
	if got, err := objects.ReadAll(t.Context(), key, 1<<30); err != nil || string(got) != want {
		t.Errorf("%s holds %.50q (%v), want %.50q", key, got, err, want)
	}
}

func checkRanges(t *testing.T, objects *store.Store) {
	ctx := t.Context()
	rig.Check(t, objects.PutBytes(ctx, "data/a", []byte("0123456789")))
	first, second := make([]byte, 2), make([]byte, 5)
	info, err := objects.ReadInto(ctx, "data/a", 3, first, second)
	if got := string(first) + "|" + string(second); err != nil || got != "34|56789" || info.Size != 10 {
		t.Errorf("read %q of %d bytes: %v", got, info.Size, err)
	}
	for _, offset := range []int64{8, 10, 99} {
		_, err = objects.ReadInto(ctx, "data/a", offset, second)
		is(t, err, store.ErrSize)
	}
	_, err = objects.ReadAll(ctx, "data/a", 9)
	is(t, err, store.ErrSize)

	listed, err := objects.List(ctx, "data/", "", 5)
	if err != nil || len(listed) != 1 || listed[0].Version != info.Version || info.Version == "" || time.Since(listed[0].Modified).Abs() > time.Hour {
		t.Errorf("a listing gives %+v (%v), and a read %+v", listed, err, info)
	}
	rig.Eventually(t, "other bytes had another version", func() bool {
		rig.Check(t, objects.PutBytes(ctx, "data/a", []byte("9876543210")))
		changed, err := objects.Stat(ctx, "data/a")
		return err == nil && changed.Version != info.Version
	})
}

func checkAbsence(t *testing.T, objects *store.Store) {
	ctx := t.Context()
	rig.Check(t, objects.PutBytes(ctx, "log/1/a", []byte("a")))
	for range 2 {
		rig.Check(t, objects.Delete(ctx, "log/1/a"))
	}
	_, err := objects.Stat(ctx, "log/1/a")
	is(t, err, store.ErrNotFound)
	if listed, err := objects.List(ctx, "log/", "", 5); err != nil || len(listed) > 0 {
		t.Errorf("an emptied folder lists %v: %v", listed, err)
	}
	rig.Check(t, objects.Create(ctx, "log/1/a", []byte("b")))
	holds(t, objects, "log/1/a", "b")
}

func checkPutIfAbsent(t *testing.T, objects *store.Store) {
	for round := range 10 {
		key, winners := fmt.Sprint("log/", round), make(chan string, 8)
		var rivals sync.WaitGroup
		for rival := range cap(winners) {
			rivals.Go(func() {
				err := store.ErrUnavailable
				for tries := 0; errors.Is(err, store.ErrUnavailable) && tries < 9; tries++ {
					err = objects.Create(t.Context(), key, fmt.Append(nil, rival))
				}
				if err == nil {
					winners <- fmt.Sprint(rival)
				} else {
					is(t, err, store.ErrExists)
				}
			})
		}
		if rivals.Wait(); len(winners) != 1 {
			t.Fatalf("%s had %d winners", key, len(winners))
		}
		holds(t, objects, key, <-winners)
	}
}

func checkListing(t *testing.T, objects *store.Store) {
	inside := []string{"log/0/8", "log/0/9", "log/1-a", "log/1/0", "log/1/1", "log/10/0", "log/2"}
	for _, key := range append([]string{"lo", "log.old/1", "logs/1"}, inside...) {
		rig.Check(t, objects.PutBytes(t.Context(), key, []byte(key)))
	}
	for _, after := range append([]string{"", "log/0/85", "log/3"}, inside...) {
		for _, limit := range []int{1, 3, 1000} {
			want := slices.DeleteFunc(slices.Clone(inside), func(key string) bool { return key <= after })
			listed, err := objects.List(t.Context(), "log/", after, limit)
			if err != nil || !slices.EqualFunc(listed, want[:min(limit, len(want))], func(info store.Info, key string) bool { return info.Key == key && info.Size == int64(len(key)) }) {
				t.Errorf("%d after %q gives %v: %v", limit, after, listed, err)
			}
		}
	}
}

func checkOddKeys(t *testing.T, objects *store.Store) {
	for _, key := range []string{"in/city=a%2Fb/x y+z.parquet", "in/día=東京/#?&.parquet"} {
		rig.Check(t, objects.PutBytes(t.Context(), key, []byte(key)))
		holds(t, objects, key, key)
		if listed, err := objects.List(t.Context(), path.Dir(key)+"/", "", 5); err != nil || len(listed) != 1 || listed[0].Key != key {
			t.Errorf("%q is listed as %v: %v", key, listed, err)
		}
	}
	for _, key := range []string{"../a", "a/../../b", "/a", "a//b", "a\x00", ""} {
		_, err := objects.Stat(t.Context(), key)
		for _, err := range []error{err, objects.PutBytes(t.Context(), key, nil), objects.Delete(t.Context(), key)} {
			is(t, err, store.ErrRefused)
		}
	}
}

// largeObject has two parts.
var largeObject = strings.Repeat("0123456789abcdef.", 1<<20)

func checkLargeObject(t *testing.T, objects *store.Store) {
	rig.Check(t, objects.PutBytes(t.Context(), "data/large", []byte(largeObject)))
	holds(t, objects, "data/large", largeObject)
}

func checkEmptyObject(t *testing.T, objects *store.Store) {
	rig.Check(t, objects.PutBytes(t.Context(), "empty", nil))
	holds(t, objects, "empty", "")

	_, err := objects.Stat(t.Context(), "empty")
	is(t, err, store.ErrSize)
}
