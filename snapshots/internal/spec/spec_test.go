package spec

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/test/assert"
)

func TestSplit(t *testing.T) {
	for _, test := range []struct{ text, name, location string }{
		{text: "/srv/lake", name: "lake", location: "/srv/lake"},
		{text: "a=/srv/lake", name: "a", location: "/srv/lake"},
		{text: "=/srv/lake", name: "lake", location: "/srv/lake"},
		{text: "/srv/env=prod", name: "env=prod", location: "/srv/env=prod"},
		{text: "a=/srv/env=prod", name: "a", location: "/srv/env=prod"},
		{text: "s3://bucket/env=prod/lake", name: "lake", location: "s3://bucket/env=prod/lake"},
		{text: "a=s3://bucket/lake", name: "a", location: "s3://bucket/lake"},
	} {
		name, location, err := Split(test.text)
		if err != nil || name != test.name || location.String() != test.location {
			t.Errorf("%s: got %q, %q, %v", test.text, name, location, err)
		}
	}
	for _, text := range []string{"", "a=", "a=ftp://host/lake"} {
		if _, _, err := Split(text); err == nil {
			t.Errorf("%q is taken for a root", text)
		}
	}
}

func TestCheckName(t *testing.T) {
	for name, want := range map[string]bool{
		"a": true, "_eu-west.2": true, strings.Repeat("n", 64): true,
		"": false, ".a": false, "-a": false, "a,b": false, "a b": false, "@head": false, "é": false, strings.Repeat("n", 65): false,
	} {
		if err := CheckName(name); (err == nil) != want {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestResolve(t *testing.T) {
	// In these, DIR is the folder that paths start at.
	for _, test := range []struct {
		text  string
		lakes []string
		want  Spec
	}{
		{text: "lake", want: Spec{Text: "DIR/lake"}},
		{text: "/srv/lake", want: Spec{Text: "/srv/lake"}},
		{text: "a=s3://bucket/lake", want: Spec{Text: "a=s3://bucket/lake"}},
		{text: "./env=prod", want: Spec{Text: "DIR/env=prod"}},
		{text: "env=prod", lakes: []string{"prod"}, want: Spec{Text: "env=DIR/prod"}},
		{text: "env=prod", lakes: []string{"env=prod"}, want: Spec{Text: "DIR/env=prod"}},
		{text: "env=prod", lakes: []string{"prod", "env=prod"}, want: Spec{
			Text: "env=DIR/prod",
			Both: "env=prod is taken as NAME=ROOT, for the lake at DIR/prod; for the lake at DIR/env=prod, write ./env=prod",
		}},
		{text: "env=prod", want: Spec{
			Text:    "env=DIR/prod",
			Neither: "env=prod is no lake either as NAME=ROOT, which would be DIR/prod, or as a path, DIR/env=prod",
		}},
		{text: "env=", want: Spec{Text: "env=", Neither: "env= is no lake either as NAME=ROOT, which would be empty, or as a path, DIR/env="}},
	} {
		dir := t.TempDir()
		for _, lake := range test.lakes {
			if err := os.MkdirAll(filepath.Join(dir, lake, lsm.ManifestFolder), 0o700); err != nil {
				t.Fatal(err)
			}
		}

		inDir := strings.NewReplacer("DIR", dir).Replace
		want := Spec{Text: inDir(test.want.Text), Both: inDir(test.want.Both), Neither: inDir(test.want.Neither)}
		if got, err := Resolve(test.text, dir); err != nil || got != want {
			t.Errorf("%s with lakes at %q:\n got %+v, %v\nwant %+v", test.text, test.lakes, got, err, want)
		}
	}
}

func TestAPathThatOnlyLooksLikeAURLStartsAtTheFolder(t *testing.T) {
	assert.Equal(t, "the root", assert.Must(Resolve("a/b://c", "/dir")).Text, "/dir/a/b:/c")
}
