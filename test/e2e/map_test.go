package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// mapRow matches a row of the map in docs/architecture.md, which begins with a package's folder.
var mapRow = regexp.MustCompile("(?m)^\\| `([a-z0-9/]+)` \\|")

func TestTheMapHasEveryPackage(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(rig.Checkout())
	page := must(fs.ReadFile(checkout, "docs/architecture.md"))

	var mapped []string
	for _, row := range mapRow.FindAllStringSubmatch(string(page), -1) {
		mapped = append(mapped, row[1])
	}
	packages := goFolders(t, checkout)

	for _, folder := range packages {
		if !slices.Contains(mapped, folder) {
			t.Errorf("the map in docs/architecture.md lacks %s", folder)
		}
	}
	for _, folder := range mapped {
		if !slices.Contains(packages, folder) {
			t.Errorf("the map in docs/architecture.md has %s, which is no package", folder)
		}
	}
}

// goFolders returns the folders that hold Go files.
func goFolders(t *testing.T, checkout fs.FS) []string {
	var folders []string
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}

		isHidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		isIgnored := isHidden || entry.Name() == "testdata" || name == "rlfs-demo"
		if entry.IsDir() && isIgnored {
			return fs.SkipDir
		}
		if path.Ext(name) == ".go" {
			folders = append(folders, path.Dir(name))
		}
		return nil
	})
	rig.Check(t, err)

	slices.Sort(folders)
	return slices.Compact(folders)
}
