package inspect_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
	"github.com/rlfs/rlfs/writer"
	"github.com/rlfs/rlfs/writer/internal/inspect"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

const createTable = `{"create": {"table": "t", "columns": "id BIGINT"}}`

func describe(t *testing.T, root string) *inspect.Status {
	t.Helper()
	status, err := inspect.Describe(t.Context(), root, inspect.Options{})
	rig.Check(t, err)
	return status
}

// bytesIn adds up the files under some of a root's folders.
func bytesIn(t *testing.T, root string, folders ...string) (total int64) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isInside := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(key, folder) })
		if entry.IsDir() || !isInside {
			return nil
		}

		info, err := entry.Info()
		if err != nil {
			return err
		}
		total += info.Size()
		return nil
	})
	rig.Check(t, err)
	return total
}

func TestAnEmptyLakeHasEmptyListsRatherThanNull(t *testing.T) {
	encoded, err := json.Marshal(describe(t, testlake.New(t).Root))
	rig.Check(t, err)

	for _, want := range []string{`"head":0,`, `"tags":{}`, `"tables":[]`, `"stored_bytes":0,`} {
		if !strings.Contains(string(encoded), want) {
			t.Errorf("%s lacks %s", encoded, want)
		}
	}
}

func TestStatusHasTheHeadTheTagsAndEachTable(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(createTable, `{"create": {"table": "sales.empty", "columns": "id INT"}}`)
	lake.Apply(rig.AppendText("t", "id\n1\n2\n"), `{"tag": {"name": "first"}}`)
	lake.Apply(rig.AppendText("t", "id\n3\n"))
	lake.Apply(rig.AppendText("t", "id\n4\n"))
	lake.Apply(`{"expire": {"keep_last": 2}}`)

	status := describe(t, lake.Root)
	if status.Head != 4 || status.Oldest != 3 || !maps.Equal(status.Tags, map[string]int64{"first": 2}) {
		t.Errorf("got head %d, oldest %d and tags %v", status.Head, status.Oldest, status.Tags)
	}
	want := []inspect.TableStatus{
		{Table: "main.t", Rows: 4, Files: 3, Bytes: bytesIn(t, lake.Root, "data/"), FilesAfterCompaction: 1},
		{Table: "sales.empty"},
	}
	if !slices.Equal(status.Tables, want) {
		t.Errorf("got %+v, want %+v", status.Tables, want)
	}
}

func TestEachByteIsCountedAsStoredAdoptedOrCatalog(t *testing.T) {
	lake := testlake.New(t)
	rig.Check(t, os.Mkdir(filepath.Join(lake.Root, "theirs"), 0o700))
	rig.NewDuck(t).Save(filepath.Join(lake.Root, "theirs", "a.parquet"), "SELECT range AS id FROM range(1000)")
	lake.Apply(createTable, rig.AppendText("t", "id\n1\n"))
	lake.Apply(`{"append": {"table": "t", "files": [{"object": "theirs/a.parquet"}]}}`)

	status := describe(t, lake.Root)
	got := []int64{status.StoredBytes, status.AdoptedBytes, status.CatalogBytes}
	want := []int64{
		bytesIn(t, lake.Root, "data/"),
		bytesIn(t, lake.Root, "theirs/"),
		bytesIn(t, lake.Root, lsm.LogFolder, lsm.ManifestFolder, lsm.SSTFolder),
	}
	if !slices.Equal(got, want) || slices.Contains(want, 0) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCollectableKeepsToItsGraceAndDeletesNothing(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(createTable, rig.AppendText("t", "id\n1\n"))
	size := bytesIn(t, lake.Root, "data/")
	lake.Apply(`{"drop": {"table": "t"}}`)
	lake.Apply(`{"expire": {"keep_last": 1}}`)

	for grace, want := range map[time.Duration]int64{0: size, time.Hour: 0} {
		report, err := inspect.Collectable(t.Context(), lake.Root, grace, inspect.Options{})
		rig.Check(t, err)
		if got := report.Data.Bytes; got != want {
			t.Errorf("with a grace of %s: got %d bytes, want %d", grace, got, want)
		}
	}
	if got := describe(t, lake.Root).Collectable.Data.Bytes; got != 0 {
		t.Errorf("with the default grace: got %d bytes", got)
	}
	if left := bytesIn(t, lake.Root, "data/"); left != size {
		t.Errorf("%d of %d bytes are left", left, size)
	}
}

func TestAFolderWithoutALakeIsNotFound(t *testing.T) {
	_, err := inspect.Describe(t.Context(), t.TempDir(), inspect.Options{})
	if !fault.NotFound.Is(err) {
		t.Errorf("got %v", err)
	}
}

func TestWhetherTheWriterIsLive(t *testing.T) {
	exited := presence.Self("a.sock", time.Now())
	exited.StartTicks--
	elsewhere := func(silence time.Duration) *records.WriterInfo {
		return &records.WriterInfo{Socket: "a.sock", OpenedMicros: time.Now().Add(-silence).UnixMicro()}
	}

	for _, c := range []struct {
		name          string
		writer        *records.WriterInfo
		beats, closes bool
		want          string
	}{
		{name: "it has closed", writer: elsewhere(0), closes: true, want: "none"},
		{name: "it is silent", writer: elsewhere(time.Hour), want: "a.sock false"},
		{name: "it has a heartbeat", writer: elsewhere(time.Hour), beats: true, want: "a.sock true"},
		{name: "its process has exited since", writer: exited, beats: true, want: "a.sock false"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			t.Setenv("RLFS_RUNTIME_DIR", rig.TempDir(t))
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			rig.Check(t, writer.Init(t.Context(), root, "", "", writer.Options{}))
			objects, log := acquire(t, root, c.writer)
			if c.beats {
				rig.Check(t, presence.NewHeart(objects, log.Epoch()).Beat(t.Context()))
			}
			if c.closes {
				rig.Check(t, log.Close(t.Context()))
			}

			got := "none"
			if holder := describe(t, root).Writer; holder != nil {
				got = fmt.Sprintf("%s %t", holder.Socket, holder.Live)
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// acquire opens an epoch in the name of a writer, which has no heartbeat of its own.
func acquire(t *testing.T, root string, self *records.WriterInfo) (*store.Store, *lsm.Writer) {
	t.Helper()
	location, err := store.Parse(root)
	rig.Check(t, err)
	objects, err := store.Open(t.Context(), location)
	rig.Check(t, err)
	cache, err := blockcache.New(blockcache.Options{Memory: 8 << 20})
	rig.Check(t, err)
	t.Cleanup(func() { cache.Close() })

	reader, err := lsm.OpenReader(t.Context(), objects, lsm.NewCaches(cache, 1<<20))
	rig.Check(t, err)
	log, err := reader.Acquire(t.Context(), self, slog.Default())
	rig.Check(t, err)
	t.Cleanup(log.Abandon)
	return objects, log
}
