package store_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func open(t *testing.T, url string) *store.Store {
	t.Helper()
	objects, err := store.Open(t.Context(), parse(t, url))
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

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func parse(t *testing.T, url string) store.Location {
	t.Helper()
	location, err := store.Parse(url)
	rig.Check(t, err)
	return location
}

func holds(t *testing.T, objects *store.Store, key, want string) {
	t.Helper()
	got, err := objects.ReadAll(t.Context(), key, 1<<30)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %.50q (%v), want %.50q", key, got, err, want)
	}
}

// lists checks the first keys in a folder after a given one.
func lists(t *testing.T, objects *store.Store, folder, after string, limit int, want ...string) []store.Info {
	t.Helper()
	listed, err := objects.List(t.Context(), folder, after, limit)
	rig.Check(t, err)
	if got := keysOf(listed); !slices.Equal(got, want) {
		t.Fatalf("%d in %q after %q gives %q, want %q", limit, folder, after, got, want)
	}
	return listed
}

// refusesKey checks that a key can be neither read, written nor deleted.
func refusesKey(t *testing.T, objects *store.Store, key string) {
	t.Helper()
	_, err := objects.Stat(t.Context(), key)
	is(t, err, store.ErrRefused)
	is(t, objects.PutBytes(t.Context(), key, nil), store.ErrRefused)
	is(t, objects.Create(t.Context(), key, nil), store.ErrRefused)
	is(t, objects.Delete(t.Context(), key), store.ErrRefused)
}

func keysOf(listed []store.Info) (keys []string) {
	for _, info := range listed {
		keys = append(keys, info.Key)
	}
	return keys
}
