package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

func TestParse(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	rig.Check(t, err)
	rig.Check(t, os.Mkdir(dir+"/real", 0o700))
	rig.Check(t, os.Symlink("real", dir+"/link"))
	t.Chdir(dir)

	for text, want := range map[string]string{
		"lake/":                  dir + "/lake",
		"link/not/yet":           dir + "/real/not/yet",
		"file://" + dir:          dir,
		"./a://b":                dir + "/a:/b",
		"s3://bucket":            "s3://bucket",
		"gs://bucket//a/b/":      "gs://bucket/a/b",
		"azblob://bucket/a%2Fb#": "azblob://bucket/a%2Fb#",
		"s3://bucket/?region=a":  "s3://bucket?region=a",
	} {
		if got := parse(t, text).URL(); got != want {
			t.Errorf("%s is read as %s, want %s", text, got, want)
		}
	}
}

func TestLocationsThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "the path is empty",
		"ftp://bucket/a":        "ftp:// is not supported",
		"ducklake:sqlite:a":     "which rlfs only reads",
		"s3:///a":               "starts with a bucket's name",
		"s3://localhost:9000/a": "a host goes in ?endpoint=",
		"s3://a b":              "starts with a bucket's name",
		"s3://bucket/a?b=%":     "the settings after ? are malformed",
		"s3://bucket/a/../b":    "an empty, . or .. part",
		"s3://bucket/a//b":      "an empty, . or .. part",
	} {
		_, err := store.Parse(text)
		is(t, err, fault.ErrUsage)
		says(t, err, want)
	}
}

func TestWhichLocationsAreOnePlace(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"s3://b/a", "s3://b/a/?region=x&profile=y", true},
		{"s3://b/a?endpoint=http://x", "s3://b/a?endpoint=http://x/", true},
		{"s3://b/a?endpoint=http://x", "s3://b/a", false},
		{"s3://b/a", "gs://b/a", false},
		{"azblob://b?storage_account=x", "azblob://b?storage_account=y", false},
		{"azblob://b?domain=x", "azblob://b?domain=y", false},
	} {
		if got := parse(t, test.a).Identity() == parse(t, test.b).Identity(); got != test.want {
			t.Errorf("%s and %s: got %t", test.a, test.b, got)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, test := range []struct{ location, folder, name string }{
		{"/no-such-folder/a", "/no-such-folder", "a"},
		{"/no-such-folder", "/", "no-such-folder"},
		{"s3://b/a/c?region=x", "s3://b/a?region=x", "c"},
		{"s3://b/a", "s3://b", "a"},
	} {
		folder, name := parse(t, test.location).Split()
		if folder.URL() != test.folder || name != test.name {
			t.Errorf("%s splits into %s and %s", test.location, folder.URL(), name)
		}
	}
}
