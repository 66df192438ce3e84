package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// checkLevels is a part of the contract.
func checkLevels(t *testing.T, objects *store.Store) {
	for _, key := range []string{"i", "in.old/1", "in/a", "in/b-c/1", "in/b/1", "in/b/2", "in/b/deep/1", "in/b0", "in/día=a%2Fb +/1", "in/z", "ins/1"} {
		rig.Check(t, objects.PutBytes(t.Context(), key, []byte(key)))
	}

	for folder, want := range map[string][]string{
		"":         {"i", "in.old/", "in/", "ins/"},
		"in/":      {"in/a", "in/b-c/", "in/b/", "in/b0", "in/día=a%2Fb +/", "in/z"},
		"in/b/":    {"in/b/1", "in/b/2", "in/b/deep/"},
		"in/a/":    nil,
		"missing/": nil,
	} {
		for _, limit := range []int{1, 2, 1000} {
			if got := pagesOfLevel(t, objects, folder, limit); !slices.Equal(got, want) {
				t.Errorf("pages of %d in %q give %q, want %q", limit, folder, got, want)
			}
		}
	}

	whole, err := objects.WholeLevel(t.Context(), "in/b/", func(int) error { return nil })
	rig.Check(t, err)
	read, err := objects.Stat(t.Context(), "in/b/1")
	rig.Check(t, err)
	if listed := whole.Objects[0]; listed.Size != read.Size || listed.Version != read.Version {
		t.Errorf("a listing gives %+v, and a read %+v", listed, read)
	}

	tooMany := errors.New("too many")
	_, err = objects.WholeLevel(t.Context(), "in/", func(int) error { return tooMany })
	is(t, err, tooMany)
}

// pagesOfLevel returns the keys of all pages, sorted and each once.
func pagesOfLevel(t *testing.T, objects *store.Store, folder string, limit int) (keys []string) {
	t.Helper()
	token := ""
	for range 20 {
		level, err := objects.ListLevel(t.Context(), folder, token, limit)
		rig.Check(t, err)
		keys = slices.Concat(keys, keysOf(level.Objects), level.Folders)

		token = level.Next
		if token == "" {
			break
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "tmp/" }) // a local store's own
}

func TestPeekingAllowsNothingAndIsCounted(t *testing.T) {
	places := &store.Places{Root: open(t, t.TempDir())}
	outside := parse(t, t.TempDir())
	peeked := assert.Must(places.Peek(t.Context(), outside))
	defer peeked.Close()

	assert.Must(peeked.ListLevel(t.Context(), "", "", 1))
	assert.Equal(t, "listings", places.Root.Counts.Lists.Load(), 1)

	_, _, err := places.Find(outside.Join("a").String())
	is(t, err, store.ErrNotAllowed)
}

func TestLevelsInMemory(t *testing.T) {
	checkLevels(t, store.New(parse(t, "s3://memory"), &storetest.Memory{}))
}

func TestABrokenLinkIsListedAsAFile(t *testing.T) {
	dir := t.TempDir()
	rig.Check(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	rig.Check(t, os.Symlink("nothing", filepath.Join(dir, "dangling")))

	assert.Equal(t, "the keys", pagesOfLevel(t, open(t, dir), "", 10), []string{"dangling", "loop"})
}
