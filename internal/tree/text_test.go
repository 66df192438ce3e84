package tree

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

func TestTheSQLTexts(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"comment": {"table": "orders", "text": "It's all"}}`, `{"comment": {"table": "orders", "column": "city", "text": "Where to"}}`)
	r := read(t, lake)

	texts := map[string]string{
		"main/orders/schema.sql": `
CREATE TABLE "main"."orders" (
  "id" INTEGER NOT NULL,
  "city" VARCHAR DEFAULT 'none'
);
COMMENT ON TABLE "main"."orders" IS 'It''s all';
COMMENT ON COLUMN "main"."orders"."city" IS 'Where to';
`,
		"odd/a%2Fb/schema.sql": `
CREATE SCHEMA IF NOT EXISTS "odd";
CREATE TABLE "odd"."a/b" (
  "x" INTEGER
);
`,
		"main/cities.view.sql": `
CREATE OR REPLACE VIEW "main"."cities" AS SELECT city FROM orders;
`,
		"@snapshot/6/@views.sql": `
-- DuckDB views over snapshot 6. Use them with: duckdb -init @views.sql
CREATE OR REPLACE VIEW "main"."orders" AS SELECT * FROM read_parquet('@snapshot/6/main/orders/data/*.parquet', hive_partitioning = false);
CREATE SCHEMA IF NOT EXISTS "odd";
CREATE OR REPLACE VIEW "odd"."a/b" AS SELECT * FROM read_parquet('@snapshot/6/odd/a%2Fb/data/*.parquet', hive_partitioning = false);
CREATE OR REPLACE VIEW "main"."cities" AS SELECT city FROM orders;
`,
	}
	for name, want := range texts {
		assert.Equal(t, name, "\n"+r.text(name), want)
	}
}

func TestTheJSONTexts(t *testing.T) {
	r := read(t, shop(t))
	cases := []struct{ name, keys, want string }{
		{"main/orders/table.json", "schema name snapshot rows files partitioning", "main orders 6 2 2 [city]"},
		{"main/orders/table.json", "unlisted", "[@rows @columns.txt @partitions @prune @sealed @snapshot @lookup]"},
		{"@snapshot/2/main/orders/table.json", "snapshot rows files unlisted", "2 2 1 [@rows @columns.txt @partitions @prune @sealed _delta_log]"},
		{"@snapshot/3/main/orders/files.jsonl", "rows snapshot partition", "2 2 map[city_key:Lima]; 1 3 map[city_key:Osaka]"},
		{"@snapshot/2/main/orders/files.jsonl", "stats", "map[city:map[max:Lima min:Lima nulls:0] id:map[max:2 min:1 nulls:0]]"},
		{"odd/a%2Fb/files.jsonl", "rows snapshot stats", "0 5 map[]"},
		{"main/orders/history.jsonl", "snapshot", "1; 2; 3; 4"},
		{"@snapshot/2/main/orders/history.jsonl", "snapshot", "1; 2"},
		{"@log.jsonl", "snapshot", "0; 1; 2; 3; 4; 5; 6"},
		{"@snapshot/4/@info.json", "snapshot", "4"},
		{"@status.json", "head last_error", "6 <nil>"},
	}
	for _, c := range cases {
		assert.Equal(t, c.name+": "+c.keys, r.fields(c.name, strings.Fields(c.keys)...), c.want)
	}
}

func TestSchemaJSONHasNestedFields(t *testing.T) {
	r := read(t, newLake(t, `{"create": {"table": "t", "columns": "id INT NOT NULL DEFAULT 7, at STRUCT(x DOUBLE)"}}`))
	var got bytes.Buffer
	if err := json.Compact(&got, []byte(r.text("main/t/schema.json"))); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "schema.json", got.String(), `{"columns":[`+
		`{"id":1,"name":"id","type":"INTEGER","nullable":false,"default":"7","comment":""},`+
		`{"id":2,"name":"at","type":"STRUCT(\"x\" DOUBLE)","nullable":true,"default":null,"comment":"","fields":[`+
		`{"id":3,"name":"x","type":"DOUBLE","nullable":true,"default":null,"comment":""}]}]}`)
}

func TestFilesTxtNamesTheListedFilesAtTheFrontsBase(t *testing.T) {
	r := read(t, shop(t))
	cases := []struct {
		table  string
		base   vfs.Base
		folder string
	}{
		{"main/orders", "", "@snapshot/6/main/orders/data/"},
		{"main/orders/@snapshot/2", "/mnt", "/mnt/@snapshot/2/main/orders/data/"},
		{"odd/a%2Fb", "/mnt", "/mnt/@snapshot/6/odd/a%2Fb/data/"},
		{"odd/a%2Fb", "s3://lake", "s3://lake/@snapshot/6/odd/a%2Fb/data/"},
	}
	for _, c := range cases {
		var want strings.Builder
		for _, name := range r.names(c.table + "/data") {
			want.WriteString(c.folder + name + "\n")
		}

		text := assert.Must(r.tree.Nodes.Resolve(ctx, c.table+"/files.txt")).Node.(*vfs.Text)
		rendered := assert.Must(r.tree.Nodes.Render(ctx, text, c.base))
		got := bytes.Join(assert.Must(rendered.Read(ctx, 0, rendered.Size())), nil)
		assert.Equal(t, c.table, string(got), want.String())
	}
}

func TestALongTextStartsEachPartOnANewPage(t *testing.T) {
	cases := []struct {
		items []int
		// pages has, for each page, its part and its count of lines.
		pages string
	}{
		{[]int{0}, ""},
		{[]int{1}, "0:1 "},
		{[]int{512}, "0:512 "},
		{[]int{513}, "0:512 0:1 "},
		{[]int{1025, 0, 2}, "0:512 0:512 0:1 2:2 "},
		{[]int{0, 3, 0}, "1:3 "},
	}
	for _, c := range cases {
		text := longText[int]{
			parts: len(c.items),
			items: func(_ context.Context, part int) ([]int, error) { return make([]int, c.items[part]), nil },
			lines: func(_ context.Context, _ vfs.Base, part int, items []int) ([]byte, error) {
				return fmt.Appendf(nil, "%d:%d ", part, len(items)), nil
			},
		}
		rendered := assert.Must(vfstest.New(nil).Render(ctx, &vfs.Text{Page: text.page}, ""))
		got := bytes.Join(assert.Must(rendered.Read(ctx, 0, rendered.Size())), nil)
		assert.Equal(t, fmt.Sprint(c.items), string(got), c.pages)
	}
}
