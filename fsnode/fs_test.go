package fsnode_test

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// This does not compile unless Options can be compared, as they could be in the first release.
var _ map[fsnode.Options]bool

// newLake has each kind of path. Its head is 6.
func newLake(t *testing.T) *testlake.Lake {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "orders", "columns": "id INT, city VARCHAR", "partition_by": "city"}}`)
	lake.Apply(rig.AppendText("orders", "id,city\n1,Lima\n2,Lima\n3,Osaka\n"))
	lake.Apply(`{"delete": {"table": "orders", "where": "id = 1"}}`)
	lake.Apply(`{"alter": {"table": "orders", "add_column": {"name": "x", "type": "INT"}}}`)
	lake.Apply(`{"create": {"table": "odd.\"a/b\"", "columns": "x INT"}}`)
	lake.Apply(`{"view": {"name": "cities", "query": "SELECT city FROM orders"}}`)
	lake.Apply(`{"tag": {"name": "v1", "snapshot": 2}}`)
	return lake
}

func openRoots(t *testing.T, root string) *snapshots.Roots {
	return testlake.Open(t, snapshots.Options{Logger: slog.New(slog.DiscardHandler)}, root)
}

func TestWhatNeverChangesPassesFSTest(t *testing.T) {
	fsys := fsnode.FS(openRoots(t, newLake(t).Root), fsnode.Options{})
	expected := map[string][]string{
		"@snapshot/6":                         {"main/orders/data", "main/cities.view.sql", "odd/a%2Fb/files.txt", "@info.json"},
		"@snapshot/6/main/orders/@partitions": {"city_key=Lima", "city_key=Osaka"},
		"@changes/1..6":                       {"main/orders/inserted"},
		"@tag":                                {"v1"},
	}
	for dir, paths := range expected {
		sub, err := fs.Sub(fsys, dir)
		rig.Check(t, err)
		if err := fstest.TestFS(sub, paths...); err != nil {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestTheFSFollowsTheHead(t *testing.T) {
	lake := newLake(t)
	fsys := fsnode.FS(openRoots(t, lake.Root), fsnode.Options{})
	if _, err := fs.Stat(fsys, "main/later"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before the table is made, the error is %v", err)
	}

	lake.Apply(`{"create": {"table": "later", "columns": "x INT"}}`)

	for _, name := range []string{"main/later", "@head/main/later"} {
		_, err := fs.Stat(fsys, name)
		rig.Check(t, err)
	}
}

func TestALostObjectIsNotAMissingFile(t *testing.T) {
	lake := newLake(t)
	fsys := fsnode.FS(openRoots(t, lake.Root), fsnode.Options{})
	names, err := fs.Glob(fsys, "main/orders/data/*")
	rig.Check(t, err)

	rig.Check(t, os.RemoveAll(filepath.Join(lake.Root, "data")))

	_, err = fs.ReadFile(fsys, names[0])
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %v", err)
	}
}

func TestTheFSFailsOnceTheRootsAreClosed(t *testing.T) {
	roots, err := snapshots.Open(t.Context(), []string{newLake(t).Root}, snapshots.Options{Logger: slog.New(slog.DiscardHandler)})
	rig.Check(t, err)
	fsys := fsnode.FS(roots, fsnode.Options{})

	roots.Close()

	_, err = fs.ReadDir(fsys, "main/orders/data")
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %v", err)
	}
}

func TestAnExpiredSnapshotIsNotAnEmptyTable(t *testing.T) {
	lake := newLake(t)
	var logged bytes.Buffer
	roots := testlake.Open(t, snapshots.Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))}, lake.Root)
	pinned := assert.Must(fs.Sub(fsnode.FS(roots, fsnode.Options{}), "@snapshot/3"))
	const pattern = "main/orders/data/*.parquet"
	assert.Equal(t, "the files while it is kept", len(assert.Must(fs.Glob(pinned, pattern))), 2)

	lake.Apply(`{"expire": {"keep_last": 1}}`)
	assert.NoError(t, roots.All()[0].Sync(t.Context(), 0))

	assert.FailsAs(t, assert.ErrOf(fs.Glob(pinned, pattern)), snapshots.ErrExpired, "snapshot 3")
	assert.Equal(t, "the log, of an error that was returned", logged.String(), "")
}
