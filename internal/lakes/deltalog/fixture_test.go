package deltalog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func tableOf(columns string) *description.Table {
	return &description.Table{Name: names.Table{Schema: "main", Name: "t"}, Columns: assert.Must(ddl.ParseColumns(columns))}
}

// between is the stats of a column with no NULL and no NaN. An end that is "?" is unknown.
func between(c *schema.Column, least, most string) description.Stats {
	bound := func(text string) *description.Bound {
		if text == "?" {
			return nil
		}
		key := scalar.Key(text)
		if !description.IsBytes(c) {
			key = assert.Must(scalar.ParseValue(c, text))
		}
		return description.NewBound(c, scalar.Format(c, key), key)
	}
	return description.Stats{Nulls: new(int64(0)), HasNaN: new(false), Least: bound(least), Most: bound(most)}
}

// numbered is a file of two rows, in which each leaf has only the value of the file's number plus its own position.
func numbered(table *description.Table, number int) description.File {
	file := description.File{Name: fmt.Sprint(number, ".parquet"), Rows: 2, Size: 100}
	for i, leaf := range schema.Leaves(table.Columns...) {
		value := fmt.Sprint(number + i)
		file.Stats = append(file.Stats, between(leaf.Column(), value, value))
	}
	return file
}

// stateOf makes up each file when it is asked for.
func stateOf(count int, file func(number int) description.File) State {
	describe := func(_ context.Context, start, end int) ([]description.File, error) {
		var files []description.File
		for number := start; number < end; number++ {
			files = append(files, file(number))
		}
		return files, nil
	}
	return State{Version: 7, Time: time.UnixMilli(1234), Files: count, Describe: describe, DataFolder: "data"}
}

// checkpoint renders a log's parts, and returns a DuckDB that has their rows as the table actions.
func checkpoint(t *testing.T, log *Log) *rig.Duck {
	folder := t.TempDir()
	for part := range log.Parts() {
		data := assert.Must(log.Part(t.Context(), part))
		assert.NoError(t, os.WriteFile(filepath.Join(folder, log.PartName(part)), data, 0o600))
	}

	duck := rig.NewDuck(t)
	duck.Exec("CREATE TABLE actions AS FROM %s", rig.Parquet(folder+"/*"))
	return duck
}

// statsOf spells a file's stats as if every column that can had them, without the parts that never differ.
func statsOf(table *description.Table, file description.File) string {
	stats := string(candidates(schema.Leaves(table.Columns...)).appendStats(nil, file))
	stats = strings.TrimPrefix(stats, `{"numRecords":2,`)
	return strings.TrimSuffix(stats, `,"tightBounds":false}`)
}
