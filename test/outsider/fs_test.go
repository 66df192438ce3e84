package outsider

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/rlfs/rlfs/fsnode"
)

func TestAPinnedSnapshotIsAnFS(t *testing.T) {
	tree := fsnode.FS(newLake(t).roots, fsnode.Options{})
	pinned, err := fs.Sub(tree, "@snapshot/1")
	check(t, err)

	check(t, fstest.TestFS(pinned, "main/orders/schema.sql"))
}

func TestAParquetLibraryReadsTheFS(t *testing.T) {
	tree := fsnode.FS(newLake(t).roots, fsnode.Options{})

	for folder, want := range map[string]int64{"@snapshot/1/main/orders": 2, "main/orders": 3} {
		if got := countRows(t, tree, folder); got != want {
			t.Errorf("%s has %d rows, want %d", folder, got, want)
		}
	}
}

func countRows(t *testing.T, tree fs.FS, table string) (rows int64) {
	names, err := fs.Glob(tree, table+"/data/*.parquet")
	check(t, err)

	for _, name := range names {
		opened, err := tree.Open(name)
		check(t, err)
		reader, err := file.NewParquetReader(opened.(parquet.ReaderAtSeeker))
		check(t, err)

		rows += reader.NumRows()
		check(t, reader.Close())
	}
	return rows
}

func TestTheFSHasLinksAndSaysWhatIsMissing(t *testing.T) {
	tree := fsnode.FS(newLake(t).roots, fsnode.Options{})

	target, err := fs.ReadLink(tree, "@head")
	check(t, err)
	if target != "@snapshot/2" {
		t.Errorf("@head leads to %s, want @snapshot/2", target)
	}

	for _, name := range []string{"main/absent", "@snapshot/99", "main/orders/data/absent.parquet"} {
		if _, err := fs.Stat(tree, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want fs.ErrNotExist", name, err)
		}
	}
}
