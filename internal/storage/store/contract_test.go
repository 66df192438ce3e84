package store_test

import (
	"errors"
	"fmt"
	"io"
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
		"ranges":          checkRanges,
		"versions":        checkVersions,
		"a reader":        checkReader,
		"absence":         checkAbsence,
		"put-if-absent":   checkPutIfAbsent,
		"listing":         checkListing,
		"one level":       checkLevels,
		"odd keys":        checkOddKeys,
		"a large object":  checkLargeObject,
		"an empty object": checkEmptyObject,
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
		_, err = objects.ListLevel(t.Context(), "", "", 10)
		is(t, err, store.ErrNoRoot)
		is(t, objects.Create(t.Context(), "a", []byte("a")), store.ErrNoRoot)
	})
}

func checkRanges(t *testing.T, objects *store.Store) {
	ctx := t.Context()
	rig.Check(t, objects.PutBytes(ctx, "data/a", []byte("0123456789")))

	first := make([]byte, 2)
	second := make([]byte, 5)
	info, err := objects.ReadInto(ctx, "data/a", 3, first, second)
	rig.Check(t, err)
	if string(first) != "34" || string(second) != "56789" || info.Size != 10 {
		t.Errorf("it read %q and %q of %d bytes", first, second, info.Size)
	}

	for _, offset := range []int64{8, 10, 99} {
		_, err = objects.ReadInto(ctx, "data/a", offset, second)
		is(t, err, store.ErrSize)
	}
	_, err = objects.ReadAll(ctx, "data/a", 9)
	is(t, err, store.ErrSize)
}

func checkVersions(t *testing.T, objects *store.Store) {
	rig.Check(t, objects.PutBytes(t.Context(), "data/a", []byte("0123456789")))
	read, err := objects.Stat(t.Context(), "data/a")
	rig.Check(t, err)

	listed := lists(t, objects, "data/", "", 5, "data/a")[0]
	isRecent := time.Since(listed.Modified).Abs() < time.Hour
	if read.Version == "" || listed.Version != read.Version || !isRecent {
		t.Errorf("a listing gives %+v, and a read %+v", listed, read)
	}
	overwrite(t, objects, read)
}

// overwrite gives an object other bytes until it has another version. A file's mtime may take a tick to change.
func overwrite(t *testing.T, objects *store.Store, old store.Info) {
	t.Helper()
	rig.Eventually(t, "other bytes had another version", func() bool {
		rig.Check(t, objects.PutBytes(t.Context(), old.Key, []byte("9876543210")))
		changed, err := objects.Stat(t.Context(), old.Key)
		rig.Check(t, err)
		return changed.Version != old.Version
	})
}

func checkReader(t *testing.T, objects *store.Store) {
	rig.Check(t, objects.PutBytes(t.Context(), "data/a", []byte("0123456789")))
	listed := lists(t, objects, "data/", "", 5, "data/a")[0]

	got, err := io.ReadAll(objects.NewReader(t.Context(), listed))
	rig.Check(t, err)
	if string(got) != "0123456789" {
		t.Errorf("it read %q", got)
	}

	overwrite(t, objects, listed)
	_, err = io.ReadAll(objects.NewReader(t.Context(), listed))
	says(t, err, "changed while it was read")
}

func checkAbsence(t *testing.T, objects *store.Store) {
	ctx := t.Context()
	rig.Check(t, objects.PutBytes(ctx, "log/1/a", []byte("a")))
	for range 2 {
		rig.Check(t, objects.Delete(ctx, "log/1/a"))
	}

	_, err := objects.Stat(ctx, "log/1/a")
	is(t, err, store.ErrNotFound)
	lists(t, objects, "log/", "", 5)

	rig.Check(t, objects.Create(ctx, "log/1/a", []byte("b")))
	holds(t, objects, "log/1/a", "b")
}

func checkPutIfAbsent(t *testing.T, objects *store.Store) {
	const rivalCount = 8
	for round := range 10 {
		key := fmt.Sprint("log/", round)
		winners := make(chan string, rivalCount)
		var rivals sync.WaitGroup
		for rival := range rivalCount {
			rivals.Go(func() {
				name := fmt.Sprint(rival)
				if err := createWithRetries(t, objects, key, name); err != nil {
					is(t, err, store.ErrExists)
					return
				}
				winners <- name
			})
		}
		rivals.Wait()

		if len(winners) != 1 {
			t.Fatalf("%s had %d winners", key, len(winners))
		}
		holds(t, objects, key, <-winners)
	}
}

func createWithRetries(t *testing.T, objects *store.Store, key, content string) (err error) {
	for range 9 {
		err = objects.Create(t.Context(), key, []byte(content))
		if !errors.Is(err, store.ErrUnavailable) {
			break
		}
	}
	return err
}

func checkListing(t *testing.T, objects *store.Store) {
	inside := []string{"log/0/8", "log/0/9", "log/1-a", "log/1/0", "log/1/1", "log/10/0", "log/2"}
	for _, key := range append([]string{"lo", "log.old/1", "logs/1"}, inside...) {
		rig.Check(t, objects.PutBytes(t.Context(), key, []byte(key)))
	}

	for _, after := range append([]string{"", "log/0/85", "log/3"}, inside...) {
		later := slices.DeleteFunc(slices.Clone(inside), func(key string) bool { return key <= after })
		for _, limit := range []int{1, 3, 1000} {
			want := later[:min(limit, len(later))]
			for _, info := range lists(t, objects, "log/", after, limit, want...) {
				if info.Size != int64(len(info.Key)) {
					t.Errorf("%s is listed with %d bytes", info.Key, info.Size)
				}
			}
		}
	}
}

func checkOddKeys(t *testing.T, objects *store.Store) {
	for _, key := range []string{"in/city=a%2Fb/x y+z.parquet", "in/día=東京/#?&.parquet"} {
		rig.Check(t, objects.PutBytes(t.Context(), key, []byte(key)))
		holds(t, objects, key, key)
		lists(t, objects, path.Dir(key)+"/", "", 5, key)
	}

	for _, key := range []string{"../a", "a/../../b", "/a", "a//b", "a\x00", "a\xff", ""} {
		refusesKey(t, objects, key)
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
