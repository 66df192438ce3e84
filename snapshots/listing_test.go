package snapshots_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
)

// madeBy names each file of a listing by the snapshot that added it.
func madeBy(listing snapshots.Listing) string {
	begins := make([][]int64, len(listing))
	for part, entries := range listing {
		for _, entry := range entries {
			begins[part] = append(begins[part], entry.Begin)
		}
	}
	return fmt.Sprint(begins)
}

func TestPositionsInAListing(t *testing.T) {
	file := func(number, nonce uint64) catalog.Entry {
		return catalog.Entry{FileID: catalog.FileID{Number: number, Nonce: nonce}}
	}
	listing := snapshots.Listing{{file(1, 10), file(4, 11)}, nil, {file(4, 12)}}
	assert.Equal(t, "the length", listing.Len(), 3)

	for i, wantPart := range []int{0, 0, 2} {
		part, entry := listing.At(i)
		assert.Equal(t, "the part at a position", part, wantPart)
		assert.Equal(t, "the file at a position", entry.Nonce, uint64(10+i))

		part, found, ok := listing.Find(entry.FileID)
		if !ok || part != wantPart || found != entry {
			t.Errorf("%v is found as %v in part %d, %v", entry, found, part, ok)
		}
	}
	for _, other := range []catalog.Entry{file(0, 10), file(2, 11), file(4, 13), file(5, 12)} {
		if _, _, ok := listing.Find(other.FileID); ok {
			t.Errorf("%v is found", other)
		}
	}
}

func TestFilesAtEachSnapshot(t *testing.T) {
	lake := open(t, newLake(t, create("t", "id INT"), insert("t", "id", "1"), insert("t", "id", "2"), deleteWhere("t", "id = 1")))
	for label, want := range map[string]string{"1": "[[]]", "2": "[[2]]", "3": "[[2 3]]", "4": "[[3]]"} {
		table := assert.Must(assert.Must(lake.At(ctx, label)).Table(ctx, named("t")))
		assert.Equal(t, "snapshot "+label, madeBy(assert.Must(table.Files(ctx))), want)
	}
}

func between(column, low, high string) snapshots.Filter {
	filter := snapshots.Filter{Column: column}
	if low != "" {
		filter.Low = &low
	}
	if high != "" {
		filter.High = &high
	}
	return filter
}

func TestPrune(t *testing.T) {
	written := newLake(t,
		create("t", "id INT, name VARCHAR, tags INT[]"),
		insert("t", `{"id": 1, "name": "a", "tags": [1]}`, `{"id": 5, "name": "c"}`),
		insert("t", `{"id": 10, "name": "c"}`, `{"id": 20, "name": "x"}`),
		insert("t", `{"id": null, "name": "m"}`),
	)
	lake := open(t, written)
	pruned := func(filters ...snapshots.Filter) string {
		return madeBy(assert.Must(tableAtHead(lake).Prune(ctx, filters)))
	}

	assert.Equal(t, "no filter", pruned(), "[[2 3 4]]")
	assert.Equal(t, "a value within one file's bounds", pruned(between("id", "3", "3")), "[[2]]")
	assert.Equal(t, "both ends count", pruned(between("id", "5", "10")), "[[2 3]]")
	assert.Equal(t, "a gap", pruned(between("id", "6", "9")), "[[]]")
	assert.Equal(t, "an open low end", pruned(between("id", "", "9")), "[[2]]")
	assert.Equal(t, "an open high end", pruned(between("ID", "6", "")), "[[3]]")
	assert.Equal(t, "two filters", pruned(between("name", "c", "c"), between("id", "6", "")), "[[3]]")
	assert.Equal(t, "a column with no stats", pruned(between("tags", "7", "7")), "[[2 3 4]]")

	written.Apply(insert("t", `{"id": 3}`), deleteWhere("t", "id >= 10"))
	assert.Equal(t, "the same filter after a commit", pruned(between("id", "3", "3")), "[[2 5]]")

	written.Apply(alter("t", `"rename_column": {"name": "id", "new_name": "old"}`), alter("t", `"add_column": {"name": "id", "type": "INT"}`))
	assert.Equal(t, "the same filter, once it names another column", pruned(between("id", "3", "3")), "[[]]")

	table := tableAtHead(lake)
	assert.FailsAs(t, table.CheckFilter(between("none", "1", "1")), snapshots.ErrNotFound, "there is no column none")
	assert.FailsAs(t, table.CheckFilter(between("id", "x", "")), snapshots.ErrInvalid, "column id")
	assert.FailsAs(t, assert.ErrOf(table.Prune(ctx, []snapshots.Filter{between("id", "1", "x")})), snapshots.ErrInvalid, "column id")
}

func TestOneValueIsOnlyInItsOwnBucket(t *testing.T) {
	lines := []string{"id"}
	for id := range 100 {
		lines = append(lines, fmt.Sprint(id))
	}
	table := tableAtHead(open(t, newLake(t, createPartitioned("t", "id INT", "bucket(4, id)"), insert("t", lines...))))

	assert.Equal(t, "the files for one value", assert.Must(table.Prune(ctx, []snapshots.Filter{between("id", "50", "50")})).Len(), 1)
	assert.Equal(t, "the files for a range", assert.Must(table.Prune(ctx, []snapshots.Filter{between("id", "50", "51")})).Len(), 4)
}

// paths lists the deepest folders, each with its files.
func paths(folder *snapshots.Folder, prefix string) (all []string) {
	if len(folder.Folders) == 0 {
		return []string{prefix + madeBy(folder.Files)}
	}
	for _, name := range slices.Sorted(maps.Keys(folder.Folders)) {
		all = append(all, paths(folder.Folders[name], prefix+name+"/")...)
	}
	return all
}

func TestFolders(t *testing.T) {
	a := newLake(t, createPartitioned("t", "r VARCHAR, n INT, v INT", "r, n"))
	b := newLake(t, createPartitioned("t", "r VARCHAR, n INT, v INT", "r, n"), insert("t", "r,n,v", "eu,1,0"))
	both := union(t, a, b)
	folders := func(lake *snapshots.Lake) []string { return paths(assert.Must(tableAtHead(lake).Folders(ctx)), "") }
	assert.Equal(t, "an empty table's", folders(open(t, a)), []string{"r_key=__HIVE_DEFAULT_PARTITION__/n_key=__HIVE_DEFAULT_PARTITION__/[[]]"})

	a.Apply(insert("t", "r,n,v", "eu,1,0", "eu,2,0", "a/b,1,0"))
	a.Apply(insert("t", "r,n,v", "eu,1,0"))
	assert.Equal(t, "a union's", folders(both), []string{"r_key=a%2Fb/n_key=1/[[2] []]", "r_key=eu/n_key=1/[[2 3] [2]]", "r_key=eu/n_key=2/[[2] []]"})

	b.Apply(alter("t", `"partition_by": {"keys": "r"}`))
	assert.Fails(t, assert.ErrOf(tableAtHead(both).Folders(ctx)), "is partitioned by [r n] in root a, but by [r] in root b")
}

func TestAFileOfSeveralPartitionsHasNoFolder(t *testing.T) {
	written := newLake(t, create("t", "n INT, v INT"), insert("t", "n,v", "1,0", "2,0"), alter("t", `"partition_by": {"keys": "n"}`))
	lake := open(t, written)
	table := tableAtHead(lake)
	assert.Fails(t, assert.ErrOf(table.Folders(ctx)), "may hold rows of several partitions; split it with rlfs compact")

	written.Apply(`{"compact": {"table": "t"}}`)
	assert.Equal(t, "the folders after compact", paths(assert.Must(tableAtHead(lake).Folders(ctx)), ""), []string{"n_key=1/[[4]]", "n_key=2/[[4]]"})
	assert.Fails(t, assert.ErrOf(table.Folders(ctx)), "at this snapshot, read data/ or @prune instead")
}

func TestAPartitionIsSealedOnceEveryRootHasSealedIt(t *testing.T) {
	days := []string{createPartitioned("t", "day INT, v INT", "day"), insert("t", "day,v", "1,0"), insert("t", "day,v", "2,0"), insert("t", "day,v", "3,0")}
	a := newLake(t, days...)
	b := newLake(t, days...)
	both := union(t, a, b)
	sealed := func(lake *snapshots.Lake) string { return madeBy(assert.Must(tableAtHead(lake).Sealed(ctx))) }

	a.Apply(seal("t", "3"))
	assert.Equal(t, "in one root", sealed(open(t, a)), "[[2 3]]")
	assert.Equal(t, "while the other has sealed nothing", sealed(both), "[[] []]")
	b.Apply(seal("t", "2"))
	assert.Equal(t, "while it lags", sealed(both), "[[2] [2]]")
	b.Apply(seal("t", "4"))
	assert.Equal(t, "once it leads", sealed(both), "[[2 3] [2 3]]")
}
