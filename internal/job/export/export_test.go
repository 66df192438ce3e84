package export_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/job/export"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// exported is an export whose catalog is open in a DuckDB of the test's own, as c.
type exported struct {
	*export.Result
	t    *testing.T
	duck *rig.Duck
}

func head(t *testing.T, lake *testlake.Lake) snapshots.Point {
	t.Helper()
	point, err := testlake.Open(t, snapshots.Options{}, lake.Root).Whole().Head(t.Context())
	rig.Check(t, err)
	return point
}

func exportHead(t *testing.T, lake *testlake.Lake, options export.Options) exported {
	t.Helper()
	options.Memory = 256 << 20
	result, err := export.Run(t.Context(), head(t, lake), filepath.Join(t.TempDir(), "out.ducklake"), options)
	rig.Check(t, err)

	duck := rig.NewDuck(t)
	duck.Exec("ATTACH %s AS c (READ_ONLY)", rig.Quote(result.Catalog))
	return exported{Result: result, t: t, duck: duck}
}

func (e exported) expect(query string, rows ...string) {
	e.t.Helper()
	if got, want := e.duck.Text("%s", query), strings.Join(rows, "\n"); got != want {
		e.t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
	}
}

func appendParquet(path string) string {
	return fmt.Sprintf(`{"append": {"table": "t", "create": true, "files": [{"path": %q}]}}`, path)
}

func TestASmallLake(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "gone INT, id INT, region VARCHAR", "partition_by": "region"}}`)
	lake.Apply(rig.AppendText("t", "id,region\n1,eu\n2,eu\n,eu\n"))
	lake.Apply(rig.AppendText("t", "id,region\n10,us\n"))
	lake.Apply(`{"alter": {"table": "t", "drop_column": {"name": "gone"}}}`, `{"create": {"table": "u", "columns": "id INT"}}`)
	e := exportHead(t, lake, export.Options{})

	e.expect("SELECT table_id, table_name, path FROM c.ducklake_table", "1,t,t/", "3,u,u/")
	e.expect("SELECT table_id, column_id, column_name FROM c.ducklake_column", "1,1,id", "1,2,region", "3,1,id")
	e.expect("SELECT data_file_id, record_count, row_id_start, partition_id FROM c.ducklake_data_file", "0,3,0,2", "1,1,3,2")
	e.expect("FROM c.ducklake_file_partition_value", "0,1,0,eu", "1,1,0,us")
	e.expect("SELECT data_file_id, column_id, value_count, null_count, min_value, max_value FROM c.ducklake_file_column_stats",
		"0,1,2,1,1,2",
		"0,2,3,0,eu,eu",
		"1,1,1,0,10,10",
		"1,2,1,0,us,us")
	e.expect("FROM c.ducklake_table_column_stats", "1,1,true,NULL,1,10,NULL", "1,2,false,NULL,eu,us,NULL")
	e.expect("SELECT commit_extra_info FROM c.ducklake_snapshot_changes WHERE snapshot_id = 1", `{"rlfs_snapshot": 4}`)
	e.expect("SELECT value FROM c.ducklake_metadata WHERE key = 'data_path'", e.Catalog+".files/")

	// The catalog tells the truth about the copies, which have its ids.
	files := rig.Quote(e.DataPath + "/main/t/*")
	e.expect("SELECT path, file_size_bytes, footer_size FROM c.ducklake_data_file",
		e.duck.Text("SELECT parse_filename(file_name), file_size_bytes, footer_size FROM parquet_file_metadata(%s) ORDER BY 1", files))
	e.expect("SELECT column_size_bytes FROM c.ducklake_file_column_stats",
		e.duck.Text("SELECT total_compressed_size FROM parquet_metadata(%s) ORDER BY file_name, column_id", files))
	e.expect("SELECT DISTINCT field_id, name FROM parquet_schema("+files+") WHERE field_id > 0 ORDER BY 1", "1,id", "2,region")
	e.expect("FROM read_parquet("+files+")", "1,eu", "2,eu", "NULL,eu", "10,us")

	e.expect("SELECT 4, 2, 2, file_size_bytes FROM c.ducklake_table_stats", fmt.Sprintf("%d,%d,%d,%d", e.Snapshot, e.Tables, e.Files, e.Bytes))
}

func TestValuesAreMeasured(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(appendParquet(rig.NewDuck(t).Save(filepath.Join(t.TempDir(), "a.parquet"), `FROM (VALUES
		(true, 'nan'::DOUBLE, 'nan'::DOUBLE, DATE '0003-10-24 (BC)', '\xFF'::BLOB, [[3, NULL], []], MAP {'k': {'f': ['nan'::DOUBLE, 2]}}),
		(true, -1.0, NULL, DATE '2026-01-01', ''::BLOB, [[1]], NULL)) v(flag, some_nan, only_nan, day, bytes, lists, m)`)))
	e := exportHead(t, lake, export.Options{})

	e.expect(`SELECT column_name, value_count, contains_null, t.contains_nan, t.min_value, t.max_value
			FROM c.ducklake_table_column_stats t JOIN c.ducklake_file_column_stats USING (column_id) JOIN c.ducklake_column USING (column_id)
			ORDER BY column_id`,
		"flag,2,false,NULL,1,1",
		"some_nan,2,false,true,-1.0,-1.0",
		"only_nan,1,true,true,NULL,NULL",
		"day,2,false,NULL,0003-10-24 (BC),2026-01-01",
		"bytes,2,false,NULL,,FF",
		"element,2,true,NULL,1,3",
		"key,1,true,NULL,k,k",
		"element,2,true,true,2.0,2.0")
}

func TestManyFilesKeepTheirOrderAndTheirOwnStats(t *testing.T) {
	const files = 20
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "id INT"}}`)
	for id := range files {
		lake.Apply(rig.AppendText("t", fmt.Sprintf("id\n%d\n", id)))
	}

	var progress []string
	e := exportHead(t, lake, export.Options{Progress: func(_ string, done, total int64) {
		progress = append(progress, fmt.Sprint(done, "/", total))
	}})

	e.expect("SELECT count(*) FROM c.ducklake_file_column_stats WHERE min_value::INT = data_file_id AND max_value = min_value", fmt.Sprint(files))
	if want := []string{"16/20", "20/20"}; !slices.Equal(progress, want) {
		t.Errorf("the progress was %v, want %v", progress, want)
	}
}

func TestAColumnThatCannotBeReadCostsOnlyItsOwnStats(t *testing.T) {
	path := rig.NewDuck(t).Save(filepath.Join(t.TempDir(), "a.parquet"), "SELECT 1 AS a, 'spoilt' AS text, 2 AS b", "COMPRESSION uncompressed")
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "spoilt", "sp\xffilt")), 0o666))

	lake := testlake.New(t)
	rig.Check(t, os.Rename(path, filepath.Join(lake.Root, "theirs.parquet")))
	lake.Apply(`{"append": {"table": "t", "create": true, "files": [{"object": "theirs.parquet"}]}}`)
	e := exportHead(t, lake, export.Options{})

	e.expect("SELECT column_id, min_value FROM c.ducklake_table_column_stats", "1,1", "3,2")
	e.expect("SELECT column_size_bytes > 0, value_count, min_value FROM c.ducklake_file_column_stats WHERE column_id = 2", "true,NULL,NULL")
	if len(e.Notices) != 1 || !strings.Contains(e.Notices[0], "column text has no stats") || strings.Contains(e.Notices[0], "partial") {
		t.Errorf("the notices are %q", e.Notices)
	}
}

func TestABrokenViewIsExportedWithANotice(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "id INT, gone INT"}}`, `{"view": {"name": "v", "query": "SELECT gone FROM t"}}`)
	lake.Apply(`{"alter": {"table": "t", "drop_column": {"name": "gone"}}}`)
	e := exportHead(t, lake, export.Options{})

	e.expect("SELECT view_name, sql FROM c.ducklake_view", "v,SELECT gone FROM t")
	if len(e.Notices) != 1 || !strings.HasPrefix(e.Notices[0], "view main.v is exported, but may fail") {
		t.Errorf("the notices are %q", e.Notices)
	}
}

func TestAnInterruptedExportLeavesNothing(t *testing.T) {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "id INT"}}`, rig.AppendText("t", "id\n1\n"))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	folder := t.TempDir()
	options := export.Options{Memory: 256 << 20, Progress: func(string, int64, int64) { interrupt() }}
	_, err := export.Run(ctx, head(t, lake), filepath.Join(folder, "new", "out.ducklake"), options)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}
