package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/rig"
)

// corpusSize is how many files the corpus has.
const corpusSize = 60

// corpusRefusals has every file that rlfs refuses, with its reason. Any other file must be accepted.
var corpusRefusals = map[string]string{
	"byte_stream_split_extended.gzip.parquet": "DuckDB cannot read its values: Invalid Error: BYTE_STREAM_SPLIT encoding is only supported",
	"map_no_value.parquet":                    "it is a map without values",
}

// TestParquetFromManyWriters takes the files of apache/parquet-testing through an append, a rename and a delete.
func TestParquetFromManyWriters(t *testing.T) {
	paths, err := filepath.Glob(rig.Shared(t, "parquet") + "/*.parquet")
	rig.Check(t, err)
	if len(paths) != corpusSize {
		t.Fatalf("the corpus has %d files, not %d", len(paths), corpusSize)
	}
	for name := range corpusRefusals {
		_, err := os.Stat(filepath.Join(filepath.Dir(paths[0]), name))
		rig.Check(t, err)
	}

	m := machine(t)
	c := corpusLake{t: t, duck: rig.NewDuck(t), writer: newLake(m, "lake", ""), mount: m.Mount("lake")}
	c.duck.Exec("SET GLOBAL memory_limit = '1GB'; SET GLOBAL enable_geoparquet_conversion = false")
	for i, path := range paths {
		name := filepath.Base(path)
		table := fmt.Sprint("t", i)
		_, err := c.writer.Commit(t.Context(), rig.Request(t, appendFile(table, path)))

		if reason, isRefused := corpusRefusals[name]; isRefused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want a refusal with %q", name, err, reason)
			}
			continue
		}
		if err != nil {
			t.Errorf("%s is refused: %v", name, err)
			continue
		}
		if _, err := c.duck.DB.Exec("CREATE OR REPLACE TABLE want AS FROM " + rig.Parquet(path)); err != nil {
			t.Errorf("%s is accepted, but DuckDB cannot read it: %v", name, err)
			continue
		}
		c.renameAndDelete(name, table)
	}
}

// corpusLake makes each change both to a table of the lake and to DuckDB's table named want.
type corpusLake struct {
	t      *testing.T
	duck   *rig.Duck
	writer *rig.Writer
	mount  *rig.Mount
}

func (c corpusLake) renameAndDelete(name, table string) {
	c.compare(name+", after the append", table)

	first := names.Identifier(c.duck.Text("SELECT column_name FROM (DESCRIBE want) LIMIT 1"))
	c.writer.Apply(fmt.Sprintf(`{"alter": {"table": %q, "rename_column": {"name": %q, "new_name": "renamed"}}}`, table, first))
	c.duck.Exec("ALTER TABLE want RENAME %s TO renamed", first)
	c.compare(name+", after the rename", table)

	// The least value that is short and printable, as an SQL literal.
	value := c.duck.Text(`
		SELECT coalesce(min('''' || replace(renamed::VARCHAR, '''', '''''') || '''') FILTER (renamed::VARCHAR ~ '[ -~]{0,500}'), 'NULL')
		FROM want`)
	where := "renamed::VARCHAR IS NOT DISTINCT FROM " + value
	c.writer.Apply(deleteWhere(table, where))
	c.duck.Exec("DELETE FROM want WHERE %s", where)
	c.compare(name+", after the delete", table)
}

func (c corpusLake) compare(what, table string) {
	c.t.Helper()
	source := c.mount.Parquet("main", table, "data")
	want := strings.ReplaceAll(c.duck.Columns("want"), `"NULL"`, "INTEGER") // no table has a type for nothing but NULL
	if got := c.duck.Columns(source); got != want {
		c.t.Errorf("%s, has the columns\n%.300s\nnot\n%.300s", what, got, want)
	}
	if difference := c.duck.Difference(source, "want"); difference != "" {
		c.t.Errorf("%s, has other rows:\n%.500s", what, difference)
	}
	checkMidpoints(c.t, c.duck, c.mount.Path("main", table, "data"))
}
