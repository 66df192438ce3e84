package stage

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

func TestWhichFormatAnInputIsReadIn(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct {
		name, format, content string
		want                  inputFormat
	}{
		{name: "a.parquet", content: "x", want: parquetInput},
		{name: "a.csv", format: "parquet", content: "x", want: parquetInput},
		{name: "a.parquet", format: "csv", content: "x", want: textInput},
		{name: "nameless", content: "PAR1 and then cut off", want: parquetInput},
		{name: "nameless", content: "a,b", want: textInput},
		{name: "a.csv", content: "PAR1,PAR2\n1,2\n", want: textInput},
		{name: "a.csv", content: "PAR1 at both ends PAR1", want: parquetInput},
		{name: "a.feather", content: "x", want: arrowInput},
		{name: "a.csv", format: "arrow", content: "x", want: arrowInput},
		{name: "a.csv", content: "ARROW1,ARROW2\n1,2\n", want: textInput},
		{name: "a.parquet", content: "ARROW1\x00\x00", want: arrowInput},
		{name: "nameless", content: "\xff\xff\xff\xff", want: arrowInput},
		{name: "a.arrow", content: "PAR1 at both ends PAR1", want: parquetInput},
	} {
		in := x.upload(c.name, c.content)
		in.Options.Format = c.format
		if got := in.format(); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestParquetThatFitsIsKeptByteForByte(t *testing.T) {
	x := newFixture(t)
	in := x.parquet("SELECT range AS id, 'n' || range AS note FROM range(5, 100)")
	table := x.table("id BIGINT, note VARCHAR")

	file := x.only(x.ingest(in, table))
	if !bytes.Equal(x.bytesOf(file), x.bytesOf(in.File)) {
		t.Error("the file has changed")
	}
	stats := scalar.StatsOf(file.Stats, table.Columns[0].Id)
	if file.Rows != 95 || scalar.Key(stats.Min).Int() != 5 || scalar.Key(stats.Max).Int() != 99 {
		t.Errorf("got %d rows, with stats %v", file.Rows, stats)
	}
}

func TestParquetIsBoundToATableByName(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct{ name, file, table, want string }{
		{name: "another order and case", file: "2 AS B, 1 AS a", table: "a INT, b INT", want: "1 AS a, 2 AS b"},
		{name: "missing columns", file: "1 AS a", table: "a INT, b INT DEFAULT 7, c DATE", want: "1 AS a, 7 AS b, NULL::DATE AS c"},
		{name: "wider", file: "1 AS a", table: "a BIGINT", want: "1::BIGINT AS a"},
		{name: "narrower, and exact", file: "2.0::DOUBLE AS a", table: "a INT", want: "2 AS a"},
		{name: "fields", file: "{y: 2, x: 1} AS s", table: "s STRUCT(x INT, y INT, z INT)", want: "{x: 1, y: 2, z: NULL::INT} AS s"},
		{name: "NULL in a placeholder type", file: "NULL::INT AS a", table: "a DATE", want: "NULL::DATE AS a"},
	} {
		t.Log(c.name)
		x.wantRows(x.ingest(x.parquet("SELECT "+c.file), x.table(c.table)), "SELECT "+c.want)
	}
}

func TestParquetThatDoesNotFitIsRefused(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct{ file, table, words string }{
		{file: "1 AS a, 2 AS extra", table: "a INT", words: "extra"},
		{file: "{x: 1, y: 2} AS s", table: "s STRUCT(x INT)", words: "s.y"},
		{file: "1 AS a", table: "a DATE", words: "in.parquet: column a is INTEGER in the file but DATE in the table"},
		{file: "(range = 3000)::INT * 300 AS a FROM range(5000)", table: "a TINYINT", words: "row 3001, column a: 300 does not fit"},
		{file: "unnest([1, NULL, NULL]) AS a", table: "a INT NOT NULL", words: "column a is NOT NULL, but would have no value in 2 rows"},
		{file: "unnest([[NULL], NULL]::INT[][]) AS a", table: "a INT[] NOT NULL", words: "no value in 1 rows"},
		{file: "1 AS a", table: "a INT, b INT NOT NULL", words: "column b is NOT NULL"},
	} {
		_, err := x.job.Take(t.Context(), x.parquet("SELECT "+c.file, "ROW_GROUP_SIZE 2048"), x.table(c.table))
		x.wantRefusal(err, c.words)
	}
}

func TestADamagedPageIsRefusedWithoutItsTemporaryPath(t *testing.T) {
	x := newFixture(t)
	data := x.bytesOf(x.parquet("SELECT hash(range) AS id FROM range(2000)").File)
	clear(data[4:60])

	_, err := x.job.Take(t.Context(), x.upload("in.parquet", string(data)), x.table("id UBIGINT"))
	x.wantRefusal(err, "in.parquet: DuckDB cannot read its values")
	if strings.Contains(err.Error(), x.job.Scratch.Path) {
		t.Errorf("got %v", err)
	}
}

func TestIntakeLearnsWhichFloatsHaveANaN(t *testing.T) {
	x := newFixture(t)
	table := x.table("clean DOUBLE, s STRUCT(n INT, dirty FLOAT)")
	in := x.parquet("SELECT 1::DOUBLE AS clean, {n: 1, dirty: unnest(['1', 'nan'])::FLOAT} AS s")

	file := x.only(x.ingest(in, table))
	want := map[int64]bool{table.Columns[0].Id: false, table.Columns[1].Children[1].Id: true}
	if got := knownNaNs(file.Stats); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAForeignObjectIsUsedWhereItIs(t *testing.T) {
	x := newFixture(t)
	x.duck.Save(x.root+"/theirs.parquet", "SELECT range AS id, range % 2 AS half FROM range(10)")
	theirs, err := x.job.Register(t.Context(), "theirs.parquet", false)
	rig.Check(t, err)
	in := Input{Name: "theirs.parquet", File: theirs}

	file := x.only(x.ingest(in, x.table("id BIGINT, half BIGINT", "half")))
	if file.localBytes() != 0 || file.Rows != 10 || file.Partition != nil {
		t.Errorf("got %d new bytes, %d rows and partition %v", file.localBytes(), file.Rows, file.Partition)
	}
	x.wantNotice("several partitions")
}

func TestTextBecomesParquetOfTheTablesTypes(t *testing.T) {
	x := newFixture(t)
	table := x.table("id INT, price DECIMAL(6,2), note VARCHAR DEFAULT 'none'")
	const want = "FROM (VALUES (1, 1.5::DECIMAL(6,2), 'none'), (2, NULL, 'none')) AS t(id, price, note)"

	x.wantRows(x.ingest(x.upload("a.csv", "price,ID\n1.5,1\n,2\n"), table), want)
	x.wantRows(x.ingest(x.upload("a.json", `{"id": 1, "price": 1.5}`+"\n"+`{"id": 2}`), table), want)

	if files := x.ingest(x.upload("a.csv", "id,price\n"), table); len(files) != 0 {
		t.Errorf("a header alone gave %d files", len(files))
	}
	_, err := x.job.Take(t.Context(), x.upload("a.csv", "id,price\n1,1.555\n"), table)
	x.wantRefusal(err, "a.csv: ")
}

func TestAPatchRecordsWhatEachRowCameWith(t *testing.T) {
	x := newFixture(t)
	table := x.table("id INT, a INT, b INT")
	in := x.upload("a.json", `{"id": 1, "a": null}`+"\n"+`{"id": 2}`)
	in.PatchKey = []string{"id"}

	intake, err := x.job.Take(t.Context(), in, table)
	rig.Check(t, err)
	if !intake.Given.BySome[2] || intake.Given.ByAll[2] || intake.Given.BySome[3] {
		t.Errorf("got %+v", intake.Given)
	}
	if _, err := os.Stat(intake.GivenByKey); err != nil {
		t.Fatalf("the record has not outlasted its scope: %v", err)
	}
	given := rows.GivenColumn(table.Columns).Name
	if got := x.duck.Text("SELECT count(DISTINCT id), count(DISTINCT %q) FROM %s", given, rig.Parquet(intake.GivenByKey)); got != "2,2" {
		t.Errorf("got %s", got)
	}
}

func TestDescribe(t *testing.T) {
	x := newFixture(t)
	for _, c := range []struct {
		in   Input
		want []string
	}{
		{in: x.parquet("SELECT 1::SMALLINT AS a, [DATE '2024-01-01'] AS b"), want: []string{"a SMALLINT", "b DATE[]"}},
		{in: x.upload("a.csv", "a,b\n1,2024-01-31\n"), want: []string{"a BIGINT", "b DATE"}},
	} {
		columns, err := x.job.Describe(t.Context(), c.in, nil)
		rig.Check(t, err)

		var got []string
		for _, column := range columns {
			got = append(got, column.Name+" "+schema.TypeSQL(column))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestKeysInAPath(t *testing.T) {
	key := func(column, value string, scope api.KeyScope) *api.Constant {
		return &api.Constant{Column: column, Value: &value, Scope: scope}
	}
	const inner, parent = api.KeyScope_KEY_SCOPE_INNER, api.KeyScope_KEY_SCOPE_PARENT

	for _, c := range []struct {
		name, file            string
		keys                  []*api.Constant
		want, notice, refusal string
	}{
		{name: "fills a column", file: "1 AS id", keys: []*api.Constant{key("k", "7", inner)}, want: "7"},
		{name: "NULL beats the default", file: "1 AS id", keys: []*api.Constant{{Column: "k"}}, want: "NULL"},
		{name: "zeros", file: "1 AS id", keys: []*api.Constant{key("k", "007", inner)}, want: "7", notice: "leading zeros"},
		{name: "twice", file: "1 AS id", keys: []*api.Constant{key("k", "7", inner), key("k", "8", inner)}, want: "8", notice: "the second counts"},
		{name: "the file agrees", file: "1 AS id, 7 AS k", keys: []*api.Constant{key("k", "7", inner)}, want: "7"},
		{name: "the file differs", file: "1 AS id, 8 AS k", keys: []*api.Constant{key("k", "7", inner)}, want: "8", notice: "1 of its rows have another k"},
		{name: "unknown, and outside", file: "1 AS id", keys: []*api.Constant{key("z", "7", parent)}, want: "5", notice: "is left out"},
		{name: "unknown, and inside", file: "1 AS id", keys: []*api.Constant{key("z", "7", inner)}, refusal: "its path has the key z"},
		{name: "unfit", file: "1 AS id", keys: []*api.Constant{key("k", "seven", inner)}, refusal: "its path has k=seven"},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			in := x.parquet("SELECT " + c.file)
			in.Constants = c.keys

			intake, err := x.job.Take(t.Context(), in, x.table("id INT, k INT DEFAULT 5"))
			if c.refusal != "" {
				x.wantRefusal(err, c.refusal)
				return
			}
			rig.Check(t, err)
			x.wantRows(intake.Files, "SELECT 1 AS id, "+c.want+"::INT AS k")
			x.wantNotice(c.notice)
		})
	}
}

func TestWhatAWritersMetadataSaysIsHonoured(t *testing.T) {
	const (
		legacySpark = `'org.apache.spark.version': '2.4.8'`
		rangeIndex  = `pandas: '{"index_columns": [{"kind": "range", "name": "n", "start": 10, "stop": 14, "step": 2}], "columns": []}'`
	)
	for _, c := range []struct{ name, file, metadata, table, want, notice string }{
		{
			name: "an old date in Spark's legacy calendar", file: "DATE '1000-01-06' AS d", metadata: legacySpark,
			table: "d DATE", want: "DATE '1000-01-01' AS d", notice: "legacy calendar",
		},
		{
			name: "a modern date in it", file: "DATE '2000-01-06' AS d", metadata: legacySpark,
			table: "d DATE", want: "DATE '2000-01-06' AS d",
		},
		{
			name: "a pandas range that the table has a column for", file: "unnest([1, 2]) AS a", metadata: rangeIndex,
			table: "a INT, n BIGINT", want: "unnest([1, 2]) AS a, unnest([10, 12])::BIGINT AS n",
		},
		{
			name: "one that it has none for", file: "unnest([1, 2]) AS a", metadata: rangeIndex,
			table: "a INT", want: "unnest([1, 2]) AS a", notice: "the table has no such column",
		},
		{
			name: "one of another length", file: "1 AS a", metadata: rangeIndex,
			table: "a INT, n BIGINT", want: "1 AS a, NULL::BIGINT AS n", notice: "other rows than the frame had",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			in := x.parquet("SELECT "+c.file, "KV_METADATA {"+c.metadata+"}")
			x.wantRows(x.ingest(in, x.table(c.table)), "SELECT "+c.want)
			x.wantNotice(c.notice)
		})
	}
}
