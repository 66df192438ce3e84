package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func readText(path string) string { return string(must(os.ReadFile(path))) }

// contents reads every file under a folder.
func contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	rig.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}

		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		files[strings.TrimPrefix(path, dir+"/")] = string(content)
		return nil
	}))
	return files
}

// linkMany gives a file many names in a folder.
func linkMany(t *testing.T, file, dir string, count int) {
	rig.Check(t, os.MkdirAll(dir, 0o777))
	data := must(os.ReadFile(file))
	name := func(i int) string { return fmt.Sprintf("%s/%06d.parquet", dir, i) }

	const linksAFile = 10_000 // file systems limit them
	var original string
	for i := range count {
		if i%linksAFile == 0 {
			original = name(i)
			rig.Check(t, os.WriteFile(original, data, 0o666))
		} else {
			rig.Check(t, os.Link(original, name(i)))
		}
	}
}

// firstFile is the path of the first entry in a folder of a mount.
func firstFile(mount *rig.Mount, folder string) string {
	return mount.Path(folder, mount.List(folder)[0])
}

// randomFile is a Parquet file of about so many megabytes, which do not compress.
func randomFile(m *rig.Machine, name string, megabytes int) string {
	return rig.NewDuck(m.T).Save(m.Path(name), fmt.Sprintf("SELECT hash(range, %s) AS id FROM range(%d)", rig.Quote(name), megabytes<<17))
}

func flipBit(t *testing.T, path string) {
	data := must(os.ReadFile(path))
	info := must(os.Stat(path))
	data[len(data)/2] ^= 1
	rig.Check(t, os.WriteFile(path, data, 0o600))
	rig.Check(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}
