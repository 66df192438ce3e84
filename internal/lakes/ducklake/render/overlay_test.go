package render_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// overlayOf gives each table the same files.
func overlayOf(files ...description.File) render.Options {
	eachFile := func(_ *description.Table, visit func(description.File) error) error {
		for _, file := range files {
			if err := visit(file); err != nil {
				return err
			}
		}
		return nil
	}
	return render.Options{Overlay: &render.Overlay{
		Snapshot:     7,
		SchemaFolder: func(schema string) string { return "of " + schema + "/" },
		TableFolder:  func(table string) string { return table + "/data/" },
		EachFile:     eachFile,
	}}
}

func TestAnOverlayHasOneSnapshotAndGoesByNames(t *testing.T) {
	snapshot := descriptiontest.Snapshot(descriptiontest.Table(t, "t", "id INT, tags STRUCT(element INT)[], m MAP(INT, INT)", ""))
	snapshot.Schemas[0].Name = "Main"
	c := renderAndOpen(t, snapshot, overlayOf(description.File{Name: "f", Rows: 3, Size: 100}))

	c.expect("FROM c.ducklake_snapshot", "7,2026-01-02 03:04:05+00,1,2,2")
	c.expect("SELECT begin_snapshot, schema_name, path FROM c.ducklake_schema", "7,main,of Main/")
	c.expect("SELECT begin_snapshot, path FROM c.ducklake_table", "7,t/data/")
	c.expect("SELECT data_file_id, begin_snapshot, path, mapping_id FROM c.ducklake_data_file", "1,7,f,0")
	c.expect("FROM c.ducklake_column_mapping", "0,1,map_by_name")
	c.expect("SELECT source_name, target_field_id, parent_column FROM c.ducklake_name_mapping",
		"id,1,NULL",
		"tags,2,NULL", "list,3,2", "element,4,3",
		"m,5,NULL", "key,6,5", "value,7,5")
}

func TestAnOverlayLeavesOutABucketThatAFileLacks(t *testing.T) {
	table := descriptiontest.Table(t, "t", "id INT", "bucket(4, id)")
	c := renderAndOpen(t, descriptiontest.Snapshot(table), overlayOf(fileInPartition(t, table, "1"), fileInPartition(t, table, "?")))

	c.expect("SELECT count(*) FROM c.ducklake_partition_column", "0")
	c.expect("SELECT count(*) FROM c.ducklake_data_file", "2")
}

// There is enough text to fill blocks, and some that is too long for one.
func TestAnOverlayHasTheSameBytesEachTime(t *testing.T) {
	const count = 10_000
	var files []description.File
	for i := range count {
		text := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))
		stats := looseStats(text, text)
		if i%7 != 0 {
			stats.Nulls = new(int64(i * i % 977))
		}
		files = append(files, description.File{Name: text, Rows: 1000, Stats: []description.Stats{stats}})
	}
	table := descriptiontest.Table(t, "t", "word VARCHAR", "")
	table.Comment = strings.Repeat("long ", 60_000)
	table.Columns[0].Comment = strings.Repeat("less ", 1000)

	folder := t.TempDir()
	db := engine.New(engine.Options{Dirs: []string{folder}})
	defer db.Close()
	write := func(name string) []byte {
		path := filepath.Join(folder, name)
		rig.Check(t, db.With(t.Context(), func(s *engine.Session) error {
			rig.Check(t, s.Exec("SET threads = 1"))
			return render.Catalog(s, path, descriptiontest.Snapshot(table), overlayOf(files...))
		}))
		return assert.Must(os.ReadFile(path))
	}
	first := write("a")
	assert.Equal(t, "the second is the same", bytes.Equal(write("b"), first), true)
	assert.Equal(t, "the third is the same", bytes.Equal(write("c"), first), true)

	c := &renderedCatalog{t: t, duck: rig.NewDuck(t)}
	c.duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(filepath.Join(folder, "a")))
	c.expect(`SELECT count(*) FROM c.ducklake_file_column_stats JOIN c.ducklake_data_file USING (data_file_id)
		WHERE path = sha256((data_file_id - 1)::VARCHAR) AND min_value = path AND max_value = path`, fmt.Sprint(count))
	c.expect("SELECT value = repeat('long ', 60000) FROM c.ducklake_tag", "true")
	c.expect("SELECT value = repeat('less ', 1000) FROM c.ducklake_column_tag", "true")
}

func TestAFailingViewFailsEveryQuery(t *testing.T) {
	view := render.FailingView(names.Table{Schema: "main", Name: "t"}, "it's ORC")
	duck := rig.NewDuck(t)

	for _, query := range []string{"SELECT count(*) FROM (%s)", "SELECT id FROM (%s)", "FROM (%s) LIMIT 0"} {
		assert.Fails(t, assert.ErrOf(duck.Try(fmt.Sprintf(query, view.Query))), "rlfs cannot show the table main.t: it's ORC")
	}
}
