package ducklake_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func addSnapshot(id int) string {
	return fmt.Sprintf("INSERT INTO ducklake_snapshot VALUES (%d, '2033-05-18 04:00:%02[1]d+00', 9, 9, 9)", id)
}

func TestAnyVersionsOfALakeKeepTheContract(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	f := l.follow(l.catalog, "")
	state := f.look()

	for _, ids := range [][]int64{{0}, {4, 6}} {
		versions := assert.Must(state.Describe(t.Context(), ids))
		open := func() (lakes.Source, error) { return state.Open(t.Context(), versions) }
		assert.NoError(t, lakestest.Check(t.Context(), lakestest.Lake{Open: open, Files: l}))
		assert.Equal(t, "the versions", f.open(state, ids...).Outline().Versions, versions)
	}

	assert.Equal(t, "the pieces of one", l.describePieces(f.open(state, 2)), []string{"2-99 main/t/a.parquet", "2-99 main/u/merged.parquet less [1]"})
}

func TestOneTableCostsNoOtherTablesFiles(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	assert.NoError(t, os.Remove(filepath.Join(l.dir, "main/t/deletes.parquet")))
	l.edit("UPDATE ducklake_data_file SET record_count = NULL WHERE table_id = 1")
	f := l.follow(l.catalog, "")
	source := f.open(f.look(), 5)
	versions := source.Outline().Versions

	assert.Equal(t, "the sound table's pieces", len(assert.Must(source.Pieces(t.Context(), []int64{2}, versions, l))), 1)
	assert.FailsAs(t, assert.ErrOf(source.Pieces(t.Context(), []int64{1}, versions, l)), fault.ErrInvalid, "catalog is damaged")
}

func TestATableWithTooManyFilesIsRefused(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	l.edit("INSERT INTO ducklake_data_file SELECT f.* REPLACE (n AS data_file_id) FROM ducklake_data_file f, range(10, 140_000) r(n) WHERE table_id = 2")
	f := l.follow(l.catalog, "")
	source := f.open(f.look(), 5)
	assert.FailsAs(t, assert.ErrOf(source.Pieces(t.Context(), []int64{2}, source.Outline().Versions, l)), fault.ErrInvalid, "raise ‹memory›")
}

func TestALakeIsFollowedWhileAWriterHasItOpen(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	f := l.follow("ducklake:duckdb:"+l.catalog, "")
	first := f.look()
	assert.Equal(t, "an unchanged look gives the same state", f.look() == first, true)
	kept := f.open(first, 4)
	want := l.describePieces(kept)

	l.duck.Exec("ATTACH %s AS c", rig.Quote(l.catalog))
	for id := 8; id < 13; id++ {
		l.duck.Exec("USE c; %s; USE memory", addSnapshot(id))
		if id == 10 {
			l.duck.Exec("CHECKPOINT c")
		}
		assert.Equal(t, "the newest snapshot", f.newest(), int64(id))
	}

	l.duck.Exec("INSERT INTO c.ducklake_inlined_data_2_1 VALUES (9, 6, 7, 99)")
	logged := f.open(f.look(), 6)
	assert.Equal(t, "a table's first row, in the log", slices.Contains(l.describePieces(logged), "6-99 ducklake_inlined_data_2_1 [99]"), true)
	logged.Close(t.Context())

	assert.Equal(t, "the pieces of a source that was open", l.describePieces(kept), want)
	assert.Equal(t, "the attached copies", l.attached(), "2")
	kept.Close(t.Context())
	assert.Equal(t, "the attached copies", l.attached(), "1")
	assert.Equal(t, "the files of a copy and its log", f.scratchFiles(), 2)

	late := f.open(first, 4)
	f.Close(t.Context())
	assert.Equal(t, "the pieces of an old state, after Close", l.describePieces(late), want)
	late.Close(t.Context())
	assert.Equal(t, "the files that are left", f.scratchFiles(), 0)
}

func (l *lake) attached() string {
	return l.query("SELECT count(*)::VARCHAR FROM duckdb_databases() WHERE path IS NOT NULL")[0]
}

func TestAnOldStateSeesWhatBecameOfItsSnapshots(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	f := l.follow(l.catalog, "")
	old := f.look()
	versions := old.Summary().Versions

	l.edit(addSnapshot(8) + `; DELETE FROM ducklake_snapshot WHERE snapshot_id < 2;
		DELETE FROM ducklake_inlined_data_1_2;
		UPDATE ducklake_data_file SET data_file_id = 5, path = 'again.parquet', partial_max = NULL WHERE table_id = 2`)
	assert.Equal(t, "a stamp after an expiry", f.look().Summary().Versions[0].Stamp, versions[2].Stamp)
	assert.Equal(t, "the rewritten past", l.describePieces(f.open(old, 4)), []string{"4-99 main/t/a.parquet less [1]", "4-99 main/u/again.parquet"})
	assert.FailsAs(t, assert.ErrOf(old.Open(t.Context(), versions[1:2])), fault.ErrNotFound, "snapshot 1 has expired")

	l.edit("UPDATE ducklake_schema SET schema_uuid = uuid()")
	f.look()
	assert.FailsAs(t, assert.ErrOf(old.Open(t.Context(), versions[4:5])), fault.ErrNotFound, "has been replaced")
}

func TestALakeThatCannotBeReadRecovers(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	sound := assert.Must(os.ReadFile(l.catalog))
	f := l.follow("ducklake:"+l.catalog, "")
	f.look()

	l.edit("UPDATE ducklake_metadata SET value = 'true' WHERE key = 'encrypted'")
	assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, l.catalog+": it is encrypted")
	assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, "it is encrypted")

	for want, data := range map[string][]byte{"it is not a DuckDB file": nil, "DuckDB cannot open it": sound[:5000]} {
		assert.NoError(t, os.WriteFile(l.catalog, data, 0o600))
		assert.FailsAs(t, f.lookFails(), fault.ErrInvalid, want)
	}
	assert.NoError(t, os.Remove(l.catalog))
	assert.FailsAs(t, f.lookFails(), fault.ErrNotFound, "no such file")

	assert.NoError(t, os.WriteFile(l.catalog, sound, 0o600))
	assert.Equal(t, "the newest snapshot", f.newest(), 7)
	assert.Equal(t, "the copies", f.scratchFiles(), 1)
}

func TestWhatEachSnapshotDid(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	l.edit(addSnapshot(8) + ";" + addSnapshot(9) + ";" + addSnapshot(10) + `; UPDATE ducklake_delete_file SET delete_count = 1;
		UPDATE ducklake_data_file SET end_snapshot = 9 WHERE table_id = 1;
		INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) VALUES (2, 'altered_table:1'),
			(3, 'deleted_from_table:1,inserted_into_table:2'), (4, 'inlined_insert:1'), (5, 'created_table:"main"."renamed",inlined_delete:1'),
			(6, 'inlined_delete:1,altered_table:1'), (7, 'dropped_table:2,created_view:"a,b"."merge_adjacent:1"'),
			(8, 'merge_adjacent:1'), (9, 'deleted_from_table:1'), (10, 'merge_adjacent:1,unheard_of:3')`)
	state := l.follow(l.catalog, "").look()

	var got []string
	for _, v := range state.Summary().Versions[1:] {
		got = append(got, fmt.Sprint(v.Label, " ", v.KeepsRows, v.Changes))
	}
	assert.Equal(t, "the changes", got, []string{
		"1 false [{1 created_table,inserted_into_table 4 0 1 0} {2 created_table,inserted_into_table 0 0 0 0}]",
		"2 false [{1 altered_table 0 0 0 0}]",
		"3 false [{1 deleted_from_table 0 1 0 0} {2 inserted_into_table 0 0 0 0}]",
		"4 false [{1 inlined_insert 2 0 0 0}]",
		"5 false [{1 created_table,inlined_delete 0 1 0 0}]",
		"6 false [{1 inlined_delete,altered_table 0 1 0 0}]",
		"7 false [{2 dropped_table 0 2 0 1}]",
		"8 true [{1 merge_adjacent 0 0 0 0}]",
		"9 false [{1 deleted_from_table 0 2 0 1}]",
		"10 false [{1 merge_adjacent 0 0 0 0}]",
	})

	assert.Equal(t, "the numbers of u", assert.Must(state.Numbers(t.Context(), 2)), []int64{1, 3, 7})
	assert.Equal(t, "the labels of u", assert.Must(state.Labels(t.Context(), 2)), []lakes.Label{{Name: "1"}, {Name: "3"}})
	assert.Equal(t, "a snapshot that left u alone", assert.Must(state.Find(t.Context(), 2, "5")).ID, 5)
	for _, label := range []string{"0", "7", "11", "05", "+5", "-1", "head"} {
		assert.FailsAs(t, assert.ErrOf(state.Find(t.Context(), 2, label)), fault.ErrNotFound, "snapshot")
	}

	l.edit("DELETE FROM ducklake_snapshot WHERE snapshot_id IN (0, 1, 3); DELETE FROM ducklake_snapshot_changes WHERE snapshot_id = 6")
	state = l.follow(l.catalog, "").look()
	assert.Equal(t, "the numbers of u, with gaps", assert.Must(state.Numbers(t.Context(), 2)), []int64{2, 4, 6, 7})
}

// placeFiles puts stand-ins for the two data files of lakeWithHistory in a folder.
func (l *lake) placeFiles(folder string) {
	l.edit("UPDATE ducklake_data_file SET file_size_bytes = 4")
	for _, path := range []string{"main/t/a.parquet", "main/u/merged.parquet"} {
		path = filepath.Join(folder, path)
		assert.NoError(l.t, os.MkdirAll(filepath.Dir(path), 0o777))
		assert.NoError(l.t, os.WriteFile(path, []byte("PAR1"), 0o666))
	}
}

func (l *lake) setDataPath(path string) {
	l.edit("UPDATE ducklake_metadata SET value = " + rig.Quote(path) + " WHERE key = 'data_path'")
}

func TestTheDataIsFoundAndNothingElseIsAllowed(t *testing.T) {
	t.Parallel()
	l := lakeWithHistory(t)
	elsewhere := rig.TempDir(t)
	l.placeFiles(l.dir + "/lake/data")
	l.placeFiles(elsewhere + "/lake/data")

	for _, c := range []struct{ recorded, given, want string }{
		{"files/", "", l.dir + "/files"},
		{elsewhere + "/other/", "", elsewhere + "/other"},
		{elsewhere + "/lake/data/", "", l.dir + "/lake/data"},
		{elsewhere + "/lake/data/", elsewhere, elsewhere},
	} {
		l.setDataPath(c.recorded)
		f := l.follow(l.catalog, c.given)
		assert.Equal(t, "the data of "+c.recorded, f.look().Summary().Data.String(), c.want)

		_, _, err := f.access.Places.Find(c.want + "/main/t/a.parquet")
		assert.NoError(t, err)
		_, _, err = f.access.Places.Find(l.dir + "/neighbour.parquet")
		assert.FailsAs(t, err, store.ErrNotAllowed, "‹allow_data›")
	}

	l.setDataPath("s3://bucket/data?endpoint=" + rig.FakeS3(t).Endpoint)
	assert.FailsAs(t, l.follow(l.catalog, "").lookFails(), fault.ErrInvalid, "has settings after a ?")
}

func TestACatalogInABucket(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", rig.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", rig.SecretKey)
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	bucket := rig.FakeS3(t)
	objects := assert.Must(store.Open(t.Context(), assert.Must(store.Parse(bucket.URL("lake")))))
	defer objects.Close()

	l := lakeWithHistory(t)
	l.setDataPath("data/")
	upload := func(suffix string) {
		assert.NoError(t, objects.PutBytes(t.Context(), "a.ducklake"+suffix, assert.Must(os.ReadFile(l.catalog+suffix))))
	}
	f := l.follow(bucket.URL("lake/a.ducklake"), "")
	assert.FailsAs(t, f.lookFails(), fault.ErrNotFound, "a.ducklake")

	upload("")
	assert.NoError(t, objects.PutBytes(t.Context(), "a.ducklake.wal", nil))
	assert.Equal(t, "the data", f.look().Summary().Data.URL(), bucket.URL("lake/data"))
	before := f.access.Requests()
	f.look()
	assert.Equal(t, "the requests of an unchanged look", f.access.Requests()-before, 2)

	l.duck.Exec("ATTACH %s AS c; USE c; %s; USE memory", rig.Quote(l.catalog), addSnapshot(8))
	upload(".wal")
	bucket.Take()
	assert.Equal(t, "the newest snapshot", f.newest(), 8)
	wrote := slices.ContainsFunc(bucket.Take(), func(r rig.StoreRequest) bool { return r.Method != http.MethodGet })
	assert.Equal(t, "anything was written", wrote, false)

	// A SQLite file takes its place. It has come here with its data, from a disk.
	l.duck.Exec("DETACH c")
	l.setDataPath(l.dir + "/gone/files/")
	l.edit(addSnapshot(9) + "; UPDATE ducklake_data_file SET file_size_bytes = 4")
	l.duck.ToSQLite(l.catalog, l.catalog+".sqlite")
	assert.NoError(t, os.Rename(l.catalog+".sqlite", l.catalog))
	assert.NoError(t, objects.PutBytes(t.Context(), "files/main/t/a.parquet", []byte("PAR1")))
	upload("")
	assert.Equal(t, "the newest snapshot in SQLite", f.newest(), 9)
	assert.Equal(t, "the moved data", f.look().Summary().Data.URL(), bucket.URL("lake/files"))
}
