package render_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

// renderedCatalog is a catalog that is open in a DuckDB of the test's own, as c.
type renderedCatalog struct {
	t       *testing.T
	duck    *rig.Duck
	notices []string
}

func tryRender(t *testing.T, snapshot *description.Snapshot, options render.Options) (string, error) {
	folder := t.TempDir()
	db := engine.New(engine.Options{Dirs: []string{folder}, Memory: 256 << 20})
	defer db.Close()

	path := filepath.Join(folder, "catalog")
	return path, db.With(t.Context(), func(s *engine.Session) error { return render.Catalog(s, path, snapshot, options) })
}

func renderAndOpen(t *testing.T, snapshot *description.Snapshot, options render.Options) *renderedCatalog {
	t.Helper()
	c := &renderedCatalog{t: t, duck: rig.NewDuck(t)}
	options.Notice = func(text string) { c.notices = append(c.notices, text) }
	path, err := tryRender(t, snapshot, options)
	rig.Check(t, err)

	c.duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(path))
	return c
}

func (c *renderedCatalog) expect(query string, rows ...string) {
	c.t.Helper()
	if got, want := c.duck.Text("%s", query), strings.Join(rows, "\n"); got != want {
		c.t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
	}
}

func TestRenderingAnEmptyLakeGivesMainAndOneSnapshot(t *testing.T) {
	snapshot := descriptiontest.Snapshot()
	snapshot.Schemas = nil
	c := renderAndOpen(t, snapshot, render.Options{DataPath: "/data"})

	c.expect("SELECT count(*) FROM duckdb_tables() WHERE database_name = 'c'", "28")
	c.expect("SELECT * EXCLUDE (schema_uuid) FROM c.ducklake_schema", "0,0,NULL,main,main/,true")
	c.expect("FROM c.ducklake_snapshot", "0,2026-01-02 03:04:04.999999+00,0,1,0")
	c.expect("SELECT key, value FROM c.ducklake_metadata", "version,1.0", "created_by,rlfs", "data_path,/data/", "encrypted,false")
}

func TestRenderingNumbersEverythingInOrderFromMain(t *testing.T) {
	table := descriptiontest.Table(t, "t", "id INT", "")
	table.Comment = "it's ours"
	table.Files = []description.File{{Name: "a", Rows: 3, Size: 100}, {Name: "b", Rows: 2, Size: 50, FooterSize: new(int64(20))}}
	view := &description.View{Name: names.Table{Schema: "a b", Name: "v"}, Query: "FROM t", ColumnNames: []string{"x", `y"`}, Comment: "all"}

	snapshot := descriptiontest.Snapshot(table)
	snapshot.Author = "ann"
	snapshot.Schemas = []description.Schema{{Name: "a b", Members: []description.Member{{View: view}}}, snapshot.Schemas[0]}
	c := renderAndOpen(t, snapshot, render.Options{ExtraInfo: "{}"})

	c.expect("SELECT schema_id, begin_snapshot, schema_name, replace(path, schema_uuid::VARCHAR, 'UUID') FROM c.ducklake_schema",
		"0,0,main,main/",
		"2,1,a b,UUID/")
	c.expect("SELECT * EXCLUDE (table_uuid) FROM c.ducklake_table", "1,1,NULL,0,t,t/,true")
	c.expect("SELECT * EXCLUDE (view_uuid) FROM c.ducklake_view", `3,1,NULL,2,v,duckdb,FROM main.t,"x","y"""`)
	c.expect("FROM c.ducklake_tag", "1,1,NULL,comment,it's ours", "3,1,NULL,comment,all")
	c.expect("FROM c.ducklake_data_file",
		"0,1,1,NULL,NULL,a,true,parquet,3,100,NULL,0,NULL,NULL,NULL,NULL",
		"1,1,1,NULL,NULL,b,true,parquet,2,50,20,3,NULL,NULL,NULL,NULL")
	c.expect("FROM c.ducklake_table_stats", "1,5,5,150")
	c.expect("FROM c.ducklake_snapshot WHERE snapshot_id = 1", "1,2026-01-02 03:04:05+00,1,4,2")
	c.expect("FROM c.ducklake_snapshot_changes WHERE snapshot_id = 1",
		`1,created_table:"main"."t",inserted_into_table:1,created_schema:"a b",created_view:"a b"."v",ann,NULL,{}`)
}

func TestRenderedColumnsAreNumberedParentsFirst(t *testing.T) {
	table := descriptiontest.Table(t, "t", "s STRUCT(x INT), row_id BIGINT NOT NULL DEFAULT 7, word VARCHAR DEFAULT 'NULL', fine TIME_NS", "")
	table.Columns[0].Children[0].Id = 99
	table.Columns[2].Comment = "a word"
	c := renderAndOpen(t, descriptiontest.Snapshot(table), render.Options{})

	c.expect(`SELECT column_id, column_order, column_name, column_type, default_value, default_value_type, nulls_allowed, parent_column
			FROM c.ducklake_column`,
		"1,1,s,struct,NULL,,true,NULL",
		"2,2,x,int32,NULL,literal,true,1",
		"3,3,row_id,int64,7,literal,false,NULL",
		"4,4,word,varchar,'NULL',expression,true,NULL",
		"5,5,fine,time_ns,NULL,literal,true,NULL")
	c.expect("FROM c.ducklake_column_tag", "1,4,1,NULL,comment,a word")
	c.expect("FROM c.ducklake_metadata WHERE scope = 'table'", "data_inlining_row_limit,0,table,1")
	c.expect("FROM c.ducklake_table_stats")

	if len(c.notices) != 1 || !strings.Contains(c.notices[0], "column fine is TIME_NS") {
		t.Errorf("the notices are %q", c.notices)
	}
	if id := table.Columns[0].Children[0].Id; id != 99 {
		t.Errorf("the description's own column now has the id %d", id)
	}
}

func TestRenderingListsTheFilesThatArePlaced(t *testing.T) {
	table := descriptiontest.Table(t, "t", "id INT", "")
	table.Columns[0].Id = 5
	table.Files = []description.File{{Name: "original", Rows: 1, Size: 10}}

	place := func(placement render.Placement, add func(description.File) error) error {
		if placement.Table != table || placement.Folder != "main/t/" || placement.Columns[0].Id != 1 {
			t.Errorf("the placement is %v", placement)
		}
		return add(description.File{Name: "copy", Rows: 1, Size: 12})
	}
	c := renderAndOpen(t, descriptiontest.Snapshot(table), render.Options{Place: place})
	c.expect("SELECT path, file_size_bytes FROM c.ducklake_data_file", "copy,12")
}

func TestRenderingStopsAtAFailure(t *testing.T) {
	full := errors.New("the disk is full")
	placed := 0
	place := func(render.Placement, func(description.File) error) error {
		placed++
		return full
	}

	snapshot := descriptiontest.Snapshot(descriptiontest.Table(t, "t", "id INT", ""), descriptiontest.Table(t, "u", "id INT", ""))
	_, err := tryRender(t, snapshot, render.Options{Place: place})
	if !errors.Is(err, full) || !strings.HasPrefix(err.Error(), "table main.t: ") || placed != 1 {
		t.Errorf("got %v, after %d tables", err, placed)
	}
}
