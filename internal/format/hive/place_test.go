package hive

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestATargetOnDisk(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	assert.NoError(t, err)
	t.Chdir(top)
	assert.NoError(t, os.Mkdir("day=2", 0o700))
	assert.NoError(t, os.WriteFile("day=2/a.csv", nil, 0o600))
	assert.NoError(t, os.Symlink("day=2", "latest"))

	for given, resolved := range map[string]string{"latest/a.csv": "day=2/a.csv", "latest/missing": "latest/missing"} {
		got, err := OnDisk(given)
		assert.NoError(t, err)
		want := Target{Place: disk{}, Shown: given, Path: top + "/" + resolved, Typed: top + "/" + given}
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}

	for _, c := range []struct {
		path   string
		isFile bool
		sample []string
	}{
		{path: "day=2/a.csv", isFile: true},
		{path: "day=2", sample: []string{"a.csv"}},
		{path: "missing"},
	} {
		var place disk
		isFile := place.HasFile(t.Context(), c.path)
		sample := place.Sample(t.Context(), c.path)
		if isFile != c.isFile || !slices.Equal(sample, c.sample) {
			t.Errorf("%s: HasFile is %v, and the sample is %q", c.path, isFile, sample)
		}
	}
}

func TestWhatStopsAWalk(t *testing.T) {
	errListing := errors.New("the listing failed")
	for _, c := range []struct {
		entry Entry
		err   error
		want  string
	}{
		{err: errListing, want: "the listing failed"},
		{entry: Entry{Path: "a.csv"}, want: "the visit failed"},
		{entry: Entry{Path: "old", IsFolderLink: true}, want: "o/old is a link to a folder, which is not followed; move it out, and give that folder by itself"},
	} {
		entries := func(yield func(Entry, error) bool) { yield(c.entry, c.err) }
		folder := Target{Place: files{}, Shown: "o/", Path: "/o", Typed: "/o"}

		err := NewSearch(AllEndings).Folder(t.Context(), folder, entries, func(Entry, Data) error { return errors.New("the visit failed") })
		if err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
