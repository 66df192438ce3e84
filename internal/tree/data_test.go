package tree

import (
	"errors"
	"io"
	"path"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs/iofs"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func TestTheRowsInEachFolder(t *testing.T) {
	r := read(t, shop(t))
	folders := map[string]string{
		"main/orders/data":                       "2,Lima 3,Osaka",
		"@snapshot/1/main/orders/data":           "",
		"@snapshot/3/main/orders/data":           "1,Lima 2,Lima 3,Osaka",
		"@tag/v1/main/orders/data":               "1,Lima 2,Lima",
		"main/orders/@snapshot/2/data":           "1,Lima 2,Lima",
		"main/orders/@partitions/city_key=Osaka": "3,Osaka",

		"@snapshot/3/main/orders/@prune/id/1":                   "1,Lima 2,Lima",
		"@snapshot/3/main/orders/@prune/id/3..":                 "3,Osaka",
		"@snapshot/3/main/orders/@prune/id/..0":                 "",
		"@snapshot/3/main/orders/@prune/id/2..3":                "1,Lima 2,Lima 3,Osaka",
		"@snapshot/3/main/orders/@prune/id/..2/@prune/city/M..": "",
		"@snapshot/3/main/orders/@prune/city/%4Fsaka":           "3,Osaka",
		"@snapshot/3/main/orders/@prune/city/A%2E.Z":            "",

		"@changes/4/main/orders/deleted":     "1,Lima",
		"@changes/4/main/orders/inserted":    "",
		"@changes/1..3/main/orders/inserted": "1,Lima 2,Lima 3,Osaka",
	}
	for dir, want := range folders {
		assert.Equal(t, dir, r.rows(dir), want)
	}
}

func TestOnlyALiveFolderFindsTheFilesThatItNoLongerLists(t *testing.T) {
	r := read(t, shop(t))
	firstIn := func(dir string) string { return r.names(dir)[0] }
	replaced := firstIn("@snapshot/2/main/orders/data")
	empty := firstIn("@snapshot/1/main/orders/data")
	later := firstIn("main/orders/@partitions/city_key=Osaka")
	deletedRows := strings.TrimPrefix(firstIn("@changes/4/main/orders/deleted"), "4-")
	number, _, _ := strings.Cut(later, "-")
	_, otherNonce, _ := strings.Cut(replaced, "-")

	cases := []struct {
		what, dir, name string
		exists          bool
	}{
		{"a replaced file, live", "main/orders/data", replaced, true},
		{"a replaced file, pinned", "@snapshot/4/main/orders/data", replaced, false},
		{"the file of no rows, live", "main/orders/data", empty, true},
		{"the file of no rows, pinned", "@snapshot/4/main/orders/data", empty, false},
		{"another table's file of no rows", "odd/a%2Fb/data", empty, false},
		{"a later file", "@snapshot/2/main/orders/data", later, false},
		{"a file that is pruned, pinned", "@snapshot/4/main/orders/@prune/id/2", later, false},
		{"a file of deleted rows", "main/orders/data", deletedRows, false},
		{"a file's number with another's nonce", "main/orders/data", number + "-" + otherNonce, false},
	}
	for _, c := range cases {
		assert.Equal(t, c.what, r.exists(path.Join(c.dir, c.name)), c.exists)
	}
}

func TestTheEmptyFileOfEarlierColumnsCanStillBeOpened(t *testing.T) {
	lake := newLake(t, `{"create": {"table": "t", "columns": "id INT"}}`)
	r := read(t, lake)
	before := r.names("main/t/data")[0]

	lake.Apply(`{"alter": {"table": "t", "add_column": {"name": "x", "type": "INT"}}}`)

	assert.Equal(t, "the listing has the same name", r.names("main/t/data")[0] == before, false)
	assert.Equal(t, "the old file", r.text("main/t/data/"+before), r.text("@snapshot/1/main/t/data/"+before))
}

func TestAnEmptiedPartitionStillLeadsToTheFilesThatItListed(t *testing.T) {
	const osaka = "main/orders/@partitions/city_key=Osaka"
	lake := shop(t)
	r := read(t, lake)
	file := r.names(osaka)[0]

	lake.Apply(`{"delete": {"table": "orders", "where": "city = 'Osaka'"}}`)

	assert.Equal(t, "the partitions", r.list("main/orders/@partitions"), "city_key=Lima")
	assert.Equal(t, "the emptied one", r.list(osaka), "")
	assert.Equal(t, "its file", r.exists(osaka+"/"+file), true)
	assert.Equal(t, "it, in a tree that never saw it", read(t, lake).exists(osaka), false)
}

func TestSealedHasOnlyTheClosedPartitions(t *testing.T) {
	r := read(t, newLake(t,
		`{"create": {"table": "t", "columns": "day INT, v INT", "partition_by": "day"}}`,
		rig.AppendText("t", "day,v\n1,0\n2,0\n"),
		`{"seal": {"table": "t", "before": "2"}}`,
	))
	assert.Equal(t, "the rows", r.rows("main/t/@sealed"), "1,0")
	assert.Equal(t, "the first open partition", r.fields("main/t/table.json", "open_from"), "2")
}

func TestATablesPastFollowsItAcrossARename(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"rename": {"table": "orders", "new_name": "sales"}}`)
	lake.Apply(`{"create": {"table": "orders", "columns": "x INT"}}`)
	r := read(t, lake)

	assert.Equal(t, "the renamed table's", r.rows("main/sales/@snapshot/2/data"), "1,Lima 2,Lima")
	assert.Equal(t, "its name then", r.fields("main/sales/@snapshot/2/table.json", "name"), "orders")
	assert.Equal(t, "that of the table which took its name", r.exists("main/orders/@snapshot/2"), false)
}

func TestChangesHaveTheColumnsOfTheRangesEnd(t *testing.T) {
	r := read(t, newLake(t,
		`{"create": {"table": "t", "columns": "id INT, old INT"}}`,
		rig.AppendText("t", "id,old\n1,9\n"),
		`{"alter": {"table": "t", "drop_column": {"name": "old"}}}`,
		`{"alter": {"table": "t", "add_column": {"name": "x", "type": "VARCHAR"}}}`,
		rig.AppendText("t", "id,x\n2,b\n"),
	))
	assert.Equal(t, "before the changes of columns", r.rows("@changes/1..2/main/t/inserted"), "1,9")
	assert.Equal(t, "across them", r.rows("@changes/1..5/main/t/inserted"), "1,NULL 2,b")
	assert.Equal(t, "a walk, which checks the sizes", r.walk("@changes/1..5/main/t"), "deleted/\ndeleted/5-EMPTY\ninserted/\ninserted/2-FILE\ninserted/5-FILE\n")
}

func TestLookupGivesTheMatchingRows(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{CacheDir: t.TempDir(), Logger: quiet}, shop(t).Root)
	pool := assert.Must(replica.New(roots, replica.Options{}))
	t.Cleanup(pool.Close)
	r := newReader(t, roots, Options{Replicas: pool})

	assert.Equal(t, "a match", r.text("main/orders/@lookup/city/%4Fsaka"), `{"id":3,"city":"Osaka"}`+"\n")
	assert.Equal(t, "a deleted row", r.text("main/orders/@lookup/id/1"), "")
}

func TestAnOpenFileGoesStaleOnceItIsCollected(t *testing.T) {
	lake := newLake(t,
		`{"create": {"table": "t", "columns": "id INT"}}`,
		rig.AppendText("t", "id\n1\n"),
		`{"delete": {"table": "t", "where": "id = 1"}}`,
		rig.AppendText("t", "id\n2\n"),
	)
	r := read(t, lake)
	name := r.names("@snapshot/2/main/t/data")[0]
	r.text("main/t/data/" + name)
	file := assert.Must(r.Open("main/t/data/" + name))
	retirements, stop := r.tree.Nodes.OnRetired()
	defer stop()

	expireAndCollect(lake)

	assert.Equal(t, "the snapshots", r.list("@snapshot"), "4")
	<-retirements
	assert.Equal(t, "the file can be opened", r.exists("main/t/data/"+name), false)
	if _, err := io.ReadAll(file); !errors.Is(err, iofs.ErrStale) {
		t.Errorf("reading the open file gave %v", err)
	}
}
