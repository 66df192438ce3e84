package mirror_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/format/deletions/vectortest"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// dataFolders are those of each table at each snapshot, the oldest first.
func (r *reader) dataFolders() (folders []string) {
	snapshots := r.list("@snapshot")
	slices.SortStableFunc(snapshots, func(a, b string) int { return len(a) - len(b) })

	for _, snapshot := range snapshots {
		folders = append(folders, assert.Must(fs.Glob(r.FS, "@snapshot/"+snapshot+"/[^@]*/[^@]*"))...)
	}
	for i := range folders {
		folders[i] += "/data"
	}
	return folders
}

// contents has a line for each file of a folder, with its name, size and digest.
func (r *reader) contents(folder string) string {
	entries, err := fs.ReadDir(r.FS, folder)
	if err != nil {
		return "unreadable"
	}

	var lines []string
	for _, entry := range entries {
		content, err := fs.ReadFile(r.FS, folder+"/"+entry.Name())
		assert.NoError(r, err)
		lines = append(lines, fmt.Sprintf("%s %d %.8x", entry.Name(), len(content), sha256.Sum256(content)))
	}
	return strings.Join(lines, "\n")
}

// expectSameInAnyOrder reads a source's versions oldest first, newest first and shuffled, each time with a new cache.
func (w *world) expectSameInAnyOrder(source string) {
	first := w.open(source, w.ownCache)
	folders := first.dataFolders()
	assert.Equal(w, "there is something to compare", len(folders) > 0, true)
	want := map[string]string{}
	for _, folder := range folders {
		want[folder] = first.contents(folder)
	}
	first.roots.Close()

	slices.Reverse(folders)
	for seed := range uint64(3) {
		r := w.open(source, w.ownCache)
		for _, folder := range folders {
			got := r.contents(folder)
			if got != want[folder] {
				w.Errorf("in order %d, %s has\n%s\nand oldest first\n%s", seed, folder, got, want[folder])
			}
		}
		r.roots.Close()

		random := rand.New(rand.NewPCG(seed, 0))
		random.Shuffle(len(folders), func(i, j int) { folders[i], folders[j] = folders[j], folders[i] })
	}
}

// deltaLosingRows writes a table of one file with several row groups, of which each later version deletes more rows.
func (w *world) deltaLosingRows(key string) (url string) {
	const rows = 300_000
	content := w.duck.ParquetOf(fmt.Sprintf("SELECT (hash(range) %% 1000)::BIGINT AS n FROM range(%d)", rows))
	w.shelf.Put(key+"/rows.parquet", content)
	commit := func(version int, actions ...string) {
		w.shelf.Put(fmt.Sprintf("%s/_delta_log/%020d.json", key, version), []byte(strings.Join(actions, "\n")))
	}

	const schema = `{"type":"struct","fields":[{"name":"n","type":"long","nullable":true,"metadata":{}}]}`
	whole := fmt.Sprintf(`"path":"rows.parquet","partitionValues":{},"size":%d,"modificationTime":0,"dataChange":true`, len(content))
	commit(0,
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],"writerFeatures":["deletionVectors"]}}`,
		fmt.Sprintf(`{"metaData":{"id":"t","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":[],"configuration":{}}}`, schema),
		`{"add":{`+whole+`}}`,
	)

	file := whole
	var deleted []uint64
	for version := 1; version <= 3; version++ {
		for position := version; position < rows; position += 97 {
			deleted = append(deleted, uint64(position))
		}
		vector := vectortest.Vector(deleted...)
		vectorKey := fmt.Sprintf("%s/%d.bin", key, version)
		w.shelf.Put(vectorKey, append([]byte{1}, vectortest.Record(vector)...))

		before := file
		file = fmt.Sprintf(`%s,"deletionVector":{"storageType":"p","pathOrInlineDv":%q,"offset":1,"sizeInBytes":%d,"cardinality":%d}`,
			whole, "file:"+w.shelf.URL(vectorKey), len(vector), len(deleted))
		commit(version, `{"remove":{`+before+`}}`, `{"add":{`+file+`}}`)
	}
	return w.shelf.URL(key)
}

func TestAFileThatLosesRowsIsTheSameInAnyOrder(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	source := w.deltaLosingRows("t")

	assert.Equal(t, "the files at the head", len(w.open(source).list("main/t/data")), 1)
	w.expectSameInAnyOrder(source)
}

func TestOtherWritersTablesHaveTheSameFilesInAnyOrder(t *testing.T) {
	for folder, source := range map[string]string{"lakes": "lake.ducklake", "tables/delta": "table", "tables/iceberg": "table"} {
		for _, archive := range assert.Must(filepath.Glob(rig.Shared(t, folder) + "/*.tar.gz")) {
			name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, rig.LocalShelf)
				unpacked := rig.TempDir(t)
				assert.NoError(t, exec.CommandContext(t.Context(), "tar", "xzf", archive, "-C", unpacked).Run())

				w.expectSameInAnyOrder(filepath.Join(unpacked, name, source))
			})
		}
	}
}
