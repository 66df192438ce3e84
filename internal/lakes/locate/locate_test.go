package locate_test

import (
	"os"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

type fixture struct {
	*rig.Shelf
	t      *testing.T
	access *lakestest.Access
}

func newFixture(t *testing.T, shelf *rig.Shelf) *fixture {
	return &fixture{Shelf: shelf, t: t, access: lakestest.NewAccess(t)}
}

func onEachShelf(t *testing.T, test func(*testing.T, *fixture)) {
	for name, newShelf := range rig.Shelves {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, newShelf(t))) })
	}
}

func (f *fixture) open(key string) (locate.Found, error) {
	return locate.Open(f.t.Context(), f.access.Access, f.URL(key), "")
}

// describe spells the kind and the name of a lake's only table.
func (f *fixture) describe(lake lakes.Lake) string {
	f.t.Helper()
	state, err := lake.Look(f.t.Context())
	assert.NoError(f.t, err)
	summary := state.Summary()
	return summary.Kind + " " + summary.Tables[lakes.OnlyTable].LastName().Name
}

func (f *fixture) table(key string) string {
	f.t.Helper()
	found, err := f.open(key)
	assert.NoError(f.t, err)
	defer found.Lake.Close(f.t.Context())
	return f.describe(found.Lake)
}

func TestPlainParquet(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		content := rig.NewDuck(t).ParquetOf("SELECT 1 AS id")
		for _, key := range []string{"my events/day=1/a.parquet", "spark.parquet/a.parquet", "files/users.parquet", "files/000000_0"} {
			f.Put(key, content)
		}

		for key, want := range map[string]string{
			"my events/":          "my events",
			"my events/day=1":     "day=1",
			"spark.parquet":       "spark.parquet",
			"files/users.parquet": "users",
			"files/000000_0":      "000000_0",
		} {
			assert.Equal(t, key, f.table(key), "Parquet folder "+want)
		}
		assert.Equal(t, "the top is a warehouse", assert.Must(f.open("")).Warehouse != nil, true)
	})
}

func TestATableIsNamedAsItWasTyped(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.Put("v2/a.parquet", rig.NewDuck(t).ParquetOf("SELECT 1 AS id"))
	assert.NoError(t, os.Symlink("v2", f.URL("latest")))
	assert.Equal(t, "through a link", f.table("latest"), "Parquet folder latest")

	t.Chdir(f.URL("v2"))
	here := assert.Must(locate.Open(t.Context(), f.access.Access, ".", ""))
	assert.Equal(t, "the working folder", f.describe(here.Lake), "Parquet folder v2")

	f = newFixture(t, rig.BucketShelf(t))
	f.Touch("a.parquet")
	assert.Equal(t, "a bucket's top", f.table(""), "Parquet folder "+rig.BucketName)
}

func TestNothing(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Put("docs/a.csv", []byte("id,name\n1,one\n2,two\n"))
		f.Put("docs/empty", nil)
		for key, why := range map[string]string{
			"missing":       f.Shown("missing") + ": there is no lake here",
			"docs/a.csv/b":  "there is no lake here",
			"docs":          "it has a.csv, empty, but no Parquet file",
			"docs/a.csv":    "it is a file, but not Parquet",
			"docs/empty":    "it is a file, but not Parquet",
			"lost.ducklake": "there is no lake here",
		} {
			err := assert.ErrOf(f.open(key))
			assert.FailsAs(t, err, locate.ErrNothing, why)
			assert.Equal(t, key+": the kind", fault.KindOf(err), fault.NotFound)
		}
	})
}

func TestPartsOfOtherLakesAreRefused(t *testing.T) {
	const rlfsFile = "0b9a1f0e-0000000001-00000001-0123456789abcdef.parquet"
	const duckLakeFile = "ducklake-0198a1f0-0000-7000-8000-0123456789ab.parquet"

	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch(
			"delta/_delta_log/0.json", "delta/_delta_log/_sidecars/a.parquet", "delta/day=1/a.parquet", "delta/_change_data/a.parquet",
			"ice/metadata/v1.metadata.json", "ice/data/x/a.parquet", "root/data/"+rlfsFile, "a.ducklake.files/main/t/"+duckLakeFile,
		)
		toDelta := "give the table's own folder, " + f.Shown("delta") + ","
		toIceberg := "give the table's own folder, " + f.Shown("ice") + ","

		for key, advice := range map[string]string{
			"delta/_delta_log":           toDelta,
			"delta/_delta_log/_sidecars": toDelta,
			"delta/_change_data":         toDelta,
			"delta/day=1":                toDelta,
			"delta/day=1/a.parquet":      toDelta,
			"ice/metadata":               toIceberg,
			"ice/data":                   toIceberg,
			"ice/data/x":                 toIceberg,
			"root":                       "restore that from a backup",
			"root/data":                  "mount it from " + f.Shown("root") + ",",
			"root/data/" + rlfsFile:      "mount it from " + f.Shown("root") + ",",
			"a.ducklake.files":           "give its catalog",
			"a.ducklake.files/main":      "give its catalog",
			"a.ducklake.files/main/t":    "give its catalog",
			"a.ducklake.files/main/t/" + duckLakeFile: "give its catalog",
		} {
			assert.FailsAs(t, assert.ErrOf(f.open(key)), fault.ErrInvalid, advice)
		}
	})
}

func TestOnlyADuckLakeTakesADataPath(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.Touch("t/a.parquet")
	for _, text := range []string{f.URL(""), f.URL("t"), f.URL("t/a.parquet"), "iceberg+http://127.0.0.1:1"} {
		_, err := locate.Open(t.Context(), f.access.Access, text, "elsewhere")
		assert.FailsAs(t, err, fault.ErrUsage, "‹data_path› is for a DuckLake")
	}
}

func TestADatabaseAloneIsRefusedWithAdvice(t *testing.T) {
	_, err := locate.Open(t.Context(), lakestest.NewAccess(t).Access, "postgres:dbname=sales", "")
	assert.FailsAs(t, err, fault.ErrUsage, "write ducklake:postgres:DSN")
}

func TestAnIcebergTableIsNamedAfterItsFolder(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	f.Put("events/metadata/v1.metadata.json", []byte(emptyIceberg))
	assert.Equal(t, "by its folder", f.table("events"), "Iceberg table events")
	assert.Equal(t, "by its metadata", f.table("events/metadata/v1.metadata.json"), "Iceberg table events")
}

const emptyIceberg = `{"format-version": 2, "table-uuid": "0198a1f0-0000-7000-8000-0123456789ab", "location": "s3://bucket/events",
"last-sequence-number": 0, "last-updated-ms": 1700000000000, "last-column-id": 1, "last-partition-id": 999,
"current-schema-id": 0, "schemas": [{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "required": false, "type": "int"}]}],
"default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}]}`
