package ducklake_test

import (
	"os"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestWhatIsRenderedIsReadBack(t *testing.T) {
	const keys = "year(day), bucket(4, id), word"
	table := descriptiontest.Table(t, "t", `id BIGINT NOT NULL DEFAULT 7, day DATE, word VARCHAR DEFAULT 'NULL', price DECIMAL(9,2),
		nested STRUCT(x INT, tags VARCHAR[]), pairs MAP(VARCHAR, DOUBLE)`, keys)
	table.Comment = "it's ours"
	table.Columns[1].Comment = "a day"
	table.Files = []description.File{{Name: "a.parquet", Rows: 3, Size: 100, Partition: []description.PartitionValue{{Known: true}, {Known: true}, {Known: true}}}}
	view := &description.View{Name: names.Table{Schema: "a b", Name: "v"}, Query: "FROM main.t", ColumnNames: []string{"x,", `y"`}, Comment: "all"}
	snapshot := descriptiontest.Snapshot(table)
	snapshot.Author = "ann"
	snapshot.Message = "hello"
	snapshot.Schemas = append(snapshot.Schemas, description.Schema{Name: "a b", Members: []description.Member{{View: view}}})

	l := newLake(t, snapshot)
	source := l.open()
	outline := source.Outline()
	micros := snapshot.Time.UnixMicro()
	full := lakes.Life{Begin: 1, End: lakes.Open}
	assert.Equal(t, "the data path", outline.Data.String(), l.dir)
	first, last := outline.Versions[0], outline.Versions[1]
	assert.Equal(t, "the versions", []any{len(outline.Versions), first.Micros, last.Micros, last.Author, last.Message}, []any{2, micros - 1, micros, "ann", "hello"})
	assert.Equal(t, "the schemas", outline.Schemas, []lakes.Schema{{Life: lakes.Life{End: lakes.Open}, Name: "main"}, {Life: full, Name: "a b"}})
	assert.Equal(t, "the views", outline.Views, []lakes.View{{Life: full, Name: view.Name, SQL: view.Query, ColumnNames: view.ColumnNames, Comment: "all"}})
	assert.Equal(t, "the table's names", outline.Tables[1].Names, []lakes.TableName{{Life: full, Name: table.Name}})

	want := &schema.Definition{
		Columns:      table.Columns,
		Comment:      table.Comment,
		PartitionBy:  assert.Must(ddl.ParsePartitions(table.Columns, keys)),
		NextColumnId: 12,
	}
	if got := l.define(source, 1, 1); !proto.Equal(got, want) {
		t.Errorf("the definition is\n%v\nwant\n%v", got, want)
	}

	pieces := l.pieces(source)
	assert.Equal(t, "the number of pieces", len(pieces), 1)
	file := pieces[0].File
	assert.Equal(t, "the file", []any{file.Location.String(), file.Rows, file.Size}, []any{l.dir + "/main/t/a.parquet", int64(3), int64(100)})
	assert.Equal(t, "the notices", l.notices, nil)
}

func TestCatalogsThatCannotBeReadAreRefused(t *testing.T) {
	table := descriptiontest.Table(t, "t", "id INT", "")
	table.Files = []description.File{{Name: "a.parquet", Rows: 1}}
	l := newLake(t, descriptiontest.Snapshot(table))
	sound := assert.Must(os.ReadFile(l.catalog))

	for edit, want := range map[string]string{
		"DROP TABLE ducklake_metadata":                                        "not a DuckLake catalog",
		"DROP TABLE ducklake_tag; CREATE VIEW ducklake_tag AS SELECT 1":       "it has a view, ducklake_tag",
		"UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'":    "it is in DuckLake format 0.3",
		"DELETE FROM ducklake_metadata WHERE key = 'version'":                 "it is in DuckLake format unknown",
		"UPDATE ducklake_metadata SET value = 'TRUE' WHERE key = 'encrypted'": "it is encrypted",
		"UPDATE ducklake_data_file SET encryption_key = 'k'":                  "it is encrypted",
		"DELETE FROM ducklake_snapshot":                                       "it has no snapshot",
		"DELETE FROM ducklake_schema":                                         "or no schema",
		"INSERT INTO ducklake_inlined_data_tables VALUES (1, 'gone', 1)":      "its table gone, of inlined rows, is missing",
	} {
		assert.NoError(t, os.WriteFile(l.catalog, sound, 0o600))
		l.edit(edit)
		assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrInvalid, want)
	}
}

func TestWhatHasGoneWithItsSnapshotsIsPassedOver(t *testing.T) {
	l := newLake(t, descriptiontest.Snapshot(descriptiontest.Table(t, "t", "id INT", ""), descriptiontest.Table(t, "u", "id INT", "")))
	l.edit(`DELETE FROM ducklake_table WHERE table_name = 'u';
		INSERT INTO ducklake_delete_file (delete_file_id, table_id, begin_snapshot, data_file_id, path) VALUES (2, 1, 1, 99, 'gone');
		INSERT INTO ducklake_macro VALUES (0, 5, 'dropped', 0, 1), (0, 6, 'f', 1, NULL), (0, 7, 'g', 1, NULL)`)

	source := l.open()
	assert.Equal(t, "the number of tables", len(source.Outline().Tables), 1)
	assert.Equal(t, "the number of pieces", len(l.pieces(source)), 0)
	assert.Equal(t, "the notices", source.Outline().Notices, []string{"the DuckLake's 2 macros are not imported"})
}
