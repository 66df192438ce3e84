package layout_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

const (
	uuid         = "0198a1f0-0000-7000-8000-0123456789ab"
	duckLakeFile = "ducklake-" + uuid + ".parquet"
	rlfsFile     = "0b9a1f0e-0000000001-00000001-0123456789abcdef.parquet"
)

// fill puts files under a folder. A key with %d in it stands for more of them than a probe looks at.
func fill(shelf *rig.Shelf, folder, keys string) {
	for key := range strings.FieldsSeq(keys) {
		if !strings.Contains(key, "%d") {
			shelf.Touch(folder + "/" + key)
			continue
		}
		for i := range 210 {
			shelf.Touch(folder + "/" + fmt.Sprintf(key, i))
		}
	}
}

func onEachShelf(t *testing.T, test func(*testing.T, *rig.Shelf, *lakestest.Access)) {
	for name, newShelf := range rig.Shelves {
		t.Run(name, func(t *testing.T) { test(t, newShelf(t), lakestest.NewAccess(t)) })
	}
}

func TestProbe(t *testing.T) {
	cases := []struct {
		name, keys string
		kind       layout.Kind
		problem    string
		requests   int64
	}{
		{"Delta", "_delta_log/0.json a.parquet", layout.Delta, "", 1},
		{"Delta behind many files", "%d.parquet _delta_log/0.json", layout.Delta, "", 3},
		{"UniForm", "_delta_log/0.json metadata/v1.metadata.json", layout.Delta, "", 1},
		{"Iceberg", "data/a.parquet metadata/v1.metadata.json", layout.Iceberg, "", 2},
		{"Iceberg that was Hive", "day=%d/a.parquet metadata/a-m0.avro", layout.Iceberg, "", 2},

		{"files", "a.parquet", layout.Parquet, "", 1},
		{"many files", "part-%d.parquet", layout.Parquet, "", 1},
		{"files behind many checksums", ".part-%d.parquet.crc part-0.parquet", layout.Parquet, "", 3},
		{"files with no ending", "000000_0", layout.Parquet, "", 2},
		{"partitions", "day=1/a.parquet", layout.Parquet, "", 1},
		{"files and plain subfolders", "a.parquet old/b.parquet", layout.Parquet, "", 2},
		{"dated subfolders", "2025/12/31/a.parquet 2026-01-01/a.parquet", layout.Parquet, "", 2},
		{"subfolders that one job wrote", "_SUCCESS east/a.parquet west/a.parquet", layout.Parquet, "", 2},

		{"tables", "a/x.parquet b/x.parquet README.md", layout.Folders, "", 2},
		{"many tables", "a%d/x.parquet", layout.Folders, "", 3},
		{"schemas", "s/a/_delta_log/0.json", layout.Folders, "", 2},
		{"tables and a stray file", "a.parquet b/_delta_log/0.json", layout.Folders, "", 2},
		{"tables named after years", "2025/_delta_log/0.json 2026/_delta_log/0.json", layout.Folders, "", 2},
		{"a table named metadata", "metadata/a.parquet", layout.Folders, "", 3},
		{"tables behind many other files", "a/%d.csv b/a.parquet", layout.Folders, "", 2},
		{"a table beside a Hudi one", "a/.hoodie/x a/x.parquet b/x.parquet", layout.Folders, "", 2},

		{"nothing", "", layout.Nothing, "", 1},
		{"other files", "a.csv README docs/b.txt", layout.Nothing, "", 2},
		{"hidden files", "_temporary/0/a.parquet .trash/t/_delta_log/0.json", layout.Nothing, "", 1},

		{"Hudi", ".hoodie/hoodie.properties a.parquet", layout.Unreadable, "a Hudi table", 1},
		{"a Hudi partition", ".hoodie_partition_metadata a.parquet", layout.Unreadable, "a Hudi table", 1},
		{"Paimon", "day=1/bucket-0/x.parquet schema/schema-0 snapshot/snapshot-1", layout.Unreadable, "a Paimon table", 2},
		{"a root with only data", "data/" + rlfsFile, layout.Unreadable, "if it has lost its manifest/", 2},
		{"a root with only a log", "log/0000000000000/0000000000000001", layout.Unreadable, "is an rlfs root", 2},
		{"a DuckLake's table", duckLakeFile, layout.Unreadable, "give its catalog", 1},
		{"a DuckLake's data", "main/t/" + duckLakeFile, layout.Folders, "give its catalog", 2},
		{"only a root", "lake/data/" + rlfsFile, layout.Folders, "an rlfs root", 2},
	}

	onEachShelf(t, func(t *testing.T, shelf *rig.Shelf, access *lakestest.Access) {
		objects := assert.Must(access.Folder(t.Context(), assert.Must(store.Parse(shelf.URL("")))))
		for _, c := range cases {
			fill(shelf, c.name, c.keys)
			before := access.Requests()
			found := assert.Must(layout.Probe(t.Context(), objects, c.name+"/"))

			assert.Equal(t, c.name, found.Kind, c.kind)
			if c.problem == "" {
				assert.Equal(t, c.name+": the problem", found.Problem, nil)
			} else {
				assert.FailsAs(t, found.Problem, fault.ErrInvalid, c.problem)
			}
			if shelf.Bucket != nil {
				assert.Equal(t, c.name+": requests", access.Requests()-before, c.requests)
			}
		}
	})
}

func TestAFileWithNoEndingMustBeginAsParquet(t *testing.T) {
	onEachShelf(t, func(t *testing.T, shelf *rig.Shelf, access *lakestest.Access) {
		shelf.Put("w/Makefile", []byte("all: tables"))
		shelf.Touch("w/t/a.parquet")
		objects := assert.Must(access.Folder(t.Context(), assert.Must(store.Parse(shelf.URL("w")))))
		assert.Equal(t, "the kind", assert.Must(layout.Probe(t.Context(), objects, "")).Kind, layout.Folders)
	})
}

func TestCheckNotInside(t *testing.T) {
	onEachShelf(t, func(t *testing.T, shelf *rig.Shelf, access *lakestest.Access) {
		shelf.Touch("delta/_delta_log/0.json", "ice/metadata/v1.metadata.json")
		for key, owner := range map[string]string{
			"delta/day=1/hour=2":     "delta",
			"delta/aB":               "delta",
			"delta/a.parquet":        "delta",
			"delta/day=1/a.parquet":  "delta",
			"ice/data":               "ice",
			"ice/data/LlpQ1w/day=1":  "ice",
			"ice/day=1":              "ice",
			"delta/export":           "",
			"delta/export/a.parquet": "",
			"plain/data/day=1":       "",
		} {
			place := assert.Must(store.Parse(shelf.URL(key)))
			err := layout.CheckNotInside(t.Context(), access.Access, place, strings.HasSuffix(key, ".parquet"))
			if owner == "" {
				assert.Equal(t, key, err, nil)
			} else {
				assert.FailsAs(t, err, fault.ErrInvalid, "own folder, "+shelf.Shown(owner)+",")
			}
		}

		_, _, err := access.Places.Find(shelf.Shown("delta/a.parquet"))
		assert.FailsAs(t, err, store.ErrNotAllowed, "")
	})
}

func TestAFolderAboveThatMayNotBeListedIsNoTable(t *testing.T) {
	bucket := rig.FakeS3(t)
	bucket.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		return rig.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
	place := assert.Must(store.Parse(bucket.URL("t/day=1")))
	assert.NoError(t, layout.CheckNotInside(t.Context(), lakestest.NewAccess(t).Access, place, false))
}
