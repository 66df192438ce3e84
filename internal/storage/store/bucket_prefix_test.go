package store_test

import (
	"cmp"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// The names are those that rlfs stored through gocloud.dev.
func TestALakeWithAnOddPathKeepsItsNames(t *testing.T) {
	paths := map[string]map[string]string{
		`1 día/a%2Fb#"+`: {"": `1 día/a%2Fb#"+/`},
		`2\a`:            {"": `2\a/`, "Azure": "2__0x5c__a/"},
		"3\ta":           {"": "3__0x9__a/", "GCS": "3\ta/"},
		"4\na":           {"": "4__0xa__a/"},
		"5../a..":        {"": "5..__0x2f__a..__0x2f__"},
		"6__0x41__":      {"": "6__0x5f___0x41__/"},
		"7__0x41%":       {"": "7__0x41%/", "Azure": "7__0x5f___0x41%/"},
		"8__0xyz__":      {"": "8__0xyz__/"},
	}

	for cloud, start := range clouds {
		t.Run(cloud, func(t *testing.T) {
			f := start.front(t, plain)
			whole := open(t, f.url("", true))
			for path, prefixes := range paths {
				prefix := cmp.Or(prefixes[cloud], prefixes[""])
				rig.Check(t, whole.PutBytes(t.Context(), prefix+"log/1", []byte("old")))
				rig.Check(t, whole.PutBytes(t.Context(), prefix+"log/2", []byte("old")))

				lake := open(t, f.url(path, true))
				holds(t, lake, "log/1", "old")
				rig.Check(t, lake.Create(t.Context(), "log/3", []byte("new")))
				holds(t, whole, prefix+"log/3", "new")
				lists(t, lake, "log/", "log/1", 5, "log/2", "log/3")
			}
		})
	}
}
