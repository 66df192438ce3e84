package ducklake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
)

// lakeWithHistory has the tables t and u, with the ids 1 and 2, and then these snapshots:
//
//	2: t's column name becomes label
//	3: a delete file takes a row from t's file
//	4: t gets two inlined rows
//	5: t becomes renamed, and an inlined delete takes another row from its file
//	6: one of the inlined rows is deleted, and t gets a column with a default
//	7: u is dropped
//
// u has one file, which was merged from the inserts of snapshots 1 and 3.
func lakeWithHistory(t *testing.T) *lake {
	first := descriptiontest.Table(t, "t", "id INT, name VARCHAR", "")
	first.Files = []description.File{{Name: "a.parquet", Rows: 4}}
	second := descriptiontest.Table(t, "u", "id INT", "")
	second.Files = []description.File{{Name: "merged.parquet", Rows: 2}}

	l := newLake(t, descriptiontest.Snapshot(first, second))
	l.save("main/t/deletes.parquet", "SELECT 1::BIGINT AS pos")
	l.save("main/u/merged.parquet", "SELECT 0 AS id, unnest([1, 3])::BIGINT AS _ducklake_internal_snapshot_id")
	l.addSnapshots(7)
	l.edit(`UPDATE ducklake_data_file SET partial_max = 3 WHERE table_id = 2;

		INSERT INTO ducklake_column SELECT * REPLACE (2 AS begin_snapshot, 'label' AS column_name) FROM ducklake_column WHERE column_name = 'name';
		UPDATE ducklake_column SET end_snapshot = 2 WHERE column_name = 'name';
		INSERT INTO ducklake_schema_versions VALUES (2, 2, 1);

		INSERT INTO ducklake_delete_file (delete_file_id, table_id, begin_snapshot, data_file_id, path) VALUES (2, 1, 3, 0, 'deletes.parquet');

		INSERT INTO ducklake_inlined_data_tables VALUES (1, 'ducklake_inlined_data_1_2', 2);
		CREATE TABLE ducklake_inlined_data_1_2 (row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, id INT, label VARCHAR);
		INSERT INTO ducklake_inlined_data_1_2 VALUES (5, 4, NULL, 11, 'stays'), (4, 4, 6, 10, 'goes');

		INSERT INTO ducklake_inlined_data_tables VALUES (2, 'ducklake_inlined_data_2_1', 1);
		CREATE TABLE ducklake_inlined_data_2_1 (row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, id INT);

		INSERT INTO ducklake_table SELECT * REPLACE (5 AS begin_snapshot, 'renamed' AS table_name) FROM ducklake_table WHERE table_name = 't';
		UPDATE ducklake_table SET end_snapshot = 5 WHERE table_name = 't';
		CREATE TABLE ducklake_inlined_delete_1 AS SELECT 0 AS file_id, 2 AS row_id, 5 AS begin_snapshot;

		INSERT INTO ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name, column_type, initial_default)
			VALUES (3, 6, 1, 3, 'added', 'int32', '7');

		UPDATE ducklake_table SET end_snapshot = 7 WHERE table_id = 2;
		UPDATE ducklake_column SET end_snapshot = 7 WHERE table_id = 2;
		UPDATE ducklake_data_file SET end_snapshot = 7 WHERE table_id = 2`)
	return l
}

func TestTheSourceKeepsTheContract(t *testing.T) {
	l := lakeWithHistory(t)
	contract := lakestest.Lake{Open: l.tryOpen, Files: l, Renames: []lakestest.Rename{{Table: 1, Version: 2, From: "name", To: "label"}}}
	assert.NoError(t, lakestest.Check(t.Context(), contract))

	l.edit("DELETE FROM ducklake_snapshot WHERE snapshot_id IN (0, 2, 5)")
	contract.Renames[0].Version = 3
	assert.NoError(t, lakestest.Check(t.Context(), contract))
}

func TestAHistoryIsRead(t *testing.T) {
	l := lakeWithHistory(t)
	source := l.open()

	assert.Equal(t, "the first table", source.Outline().Tables[1], &lakes.Table{
		Names: []lakes.TableName{
			{Life: lakes.Life{Begin: 1, End: 5}, Name: names.Table{Schema: "main", Name: "t"}},
			{Life: lakes.Life{Begin: 5, End: lakes.Open}, Name: names.Table{Schema: "main", Name: "renamed"}},
		},
		Redefinitions: []int64{1, 2, 6, lakes.Open},
	})

	assert.Equal(t, "the pieces", l.describePieces(source), []string{
		"1-3 main/t/a.parquet",
		"3-5 main/t/a.parquet less [1]",
		"5-99 main/t/a.parquet less [2 1]",
		"4-6 ducklake_inlined_data_1_2 [10 goes] [11 stays]",
		"6-99 ducklake_inlined_data_1_2 [11 stays 7]",
		"1-3 main/u/merged.parquet less [1]",
		"3-7 main/u/merged.parquet",
	})
}

// describeRows shows a piece's file and the positions that it lacks, or its inlined rows as they are when it begins.
func (l *lake) describeRows(source lakes.Source, p *lakes.Piece) string {
	if p.Inlined != nil {
		values, from, err := p.Inlined.Query(l.t.Context(), l.define(source, p.Table, p.Begin))
		assert.NoError(l.t, err)
		rows := l.query("SELECT '[' || concat_ws(' ', " + strings.Join(values, ", ") + ") || ']' FROM " + from)
		return p.Inlined.Name + " " + strings.Join(rows, " ")
	}

	path := strings.TrimPrefix(p.File.Location.String(), l.dir+"/")
	if p.Deleted == nil {
		return path
	}
	deletes := assert.Must(p.Deleted(l.t.Context(), l))
	if deletes.Query != "" {
		return fmt.Sprint(path, " less ", l.query("SELECT position::VARCHAR FROM ("+deletes.Query+")"))
	}
	return fmt.Sprint(path, " less ", deletes.Positions)
}

func (l *lake) query(query string) (rows []string) {
	assert.NoError(l.t, l.engine.With(l.t.Context(), func(s *engine.Session) (err error) {
		rows, err = s.Strings(query)
		return err
	}))
	return rows
}
