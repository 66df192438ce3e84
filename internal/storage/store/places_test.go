package store_test

import (
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/rig"
)

// placesInMemory opens a root and its allowed prefixes, none of which makes a request.
func placesInMemory(t *testing.T, root string, allowed ...string) *store.Places {
	ctx := store.WithBackend(t.Context(), &storetest.Memory{})
	places, err := store.OpenPlaces(ctx, parse(t, root), time.Minute, allowed)
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, places.Close()) })
	return places
}

func TestACatalogReachesOnlyItsRootAndTheAllowedPrefixes(t *testing.T) {
	places := placesInMemory(t, "s3://b/lake?region=root", "s3://b/in", "s3://c?region=own", "gs://d/in")

	for _, test := range []struct{ name, store, key string }{
		{"data/1", "s3://b/lake?region=root", "data/1"},
		{"s3://b/in/x/1", "s3://b/in?region=root", "x/1"},
		{"s3://c/1?region=theirs", "s3://c?region=own", "1?region=theirs"},
		{"gs://d/in/1", "gs://d/in", "1"},
	} {
		objects, key, err := places.Find(test.name)
		rig.Check(t, err)
		if objects.Location.URL() != test.store || key != test.key || objects.Patience != time.Minute {
			t.Errorf("%s is %s in %s, with a patience of %v", test.name, key, objects.Location.URL(), objects.Patience)
		}
	}

	for _, name := range []string{"s3://b/in", "s3://b/inner/1", "s3://b/in/../out/1", "gs://b/in/1", "/in/1"} {
		_, _, err := places.Find(name)
		is(t, err, store.ErrNotAllowed)
	}
	_, _, err := places.Find("../in/1")
	is(t, err, store.ErrRefused)
}

func TestAnAllowedPrefixCountsAsItsRoot(t *testing.T) {
	places := placesInMemory(t, "s3://b/lake", "s3://b/in")
	objects, key, err := places.Find("s3://b/in/1")
	rig.Check(t, err)

	_, err = objects.Stat(t.Context(), key)
	is(t, err, store.ErrNotFound)
	if gets := places.Root.Counts.Gets.Load(); gets != 1 {
		t.Errorf("the root counts %d reads", gets)
	}
}

func TestWhatACatalogCallsAnObject(t *testing.T) {
	places := placesInMemory(t, "s3://b/lake?endpoint=http://x")
	for object, want := range map[string]string{
		"s3://b/lake/data/1":                   "data/1",
		"s3://b/lake/data/1?endpoint=http://x": "data/1",
		"s3://b/lake/data/1?endpoint=http://y": "s3://b/lake/data/1",
		"s3://b/lakes/1?region=z":              "s3://b/lakes/1",
	} {
		if got := places.Name(parse(t, object)); got != want {
			t.Errorf("%s is called %s, want %s", object, got, want)
		}
	}
}

func TestDataFolder(t *testing.T) {
	for name, want := range map[string]string{
		"/in/t/1.parquet":         "/in/t",
		"/in/t/y=1/m=2/1.parquet": "/in/t",
		"/y=1/1.parquet":          "/y=1",
		"/1.parquet":              "/",
		"s3://b/y=1/1.parquet":    "s3://b",
	} {
		if got := store.DataFolder(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
