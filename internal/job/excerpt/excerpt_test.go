package excerpt

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// tableOf makes a table with a file for each query, in row groups of 2,048.
func tableOf(t *testing.T, queries ...string) *snapshots.Table {
	lake := testlake.New(t)
	duck := rig.NewDuck(t)
	for _, query := range queries {
		path := duck.Save(filepath.Join(t.TempDir(), "rows.parquet"), query, "ROW_GROUP_SIZE 2048")
		lake.Apply(fmt.Sprintf(`{"append": {"table": "t", "create": true, "files": [{"path": %q}]}}`, path))
	}

	head := assert.Must(testlake.Open(t, snapshots.Options{}, lake.Root).Whole().Head(t.Context()))
	return assert.Must(head.Table(t.Context(), snapshots.TableName{Schema: "main", Name: "t"}))
}

func written(t *testing.T, e Excerpt) (string, error) {
	if err := e.Check(); err != nil {
		return "", err
	}
	dir := assert.Must(scratch.New(t.TempDir()))
	defer dir.Close()

	var text strings.Builder
	err := e.Write(t.Context(), &text, dir, 256<<20)
	return text.String(), err
}

func TestAnyRangeHasJustItsRows(t *testing.T) {
	const rows = 9001
	table := tableOf(t, "FROM range(5000) t(id)", "SELECT 5000::BIGINT AS id", "FROM range(5001, 9001) t(id)")

	for _, c := range [][2]int64{{0, 0}, {0, 1}, {2047, 2}, {2048, 2048}, {4999, 3}, {5000, 1}, {100, 8000}, {9000, 5}, {rows, 5}, {0, 1e17}} {
		want := []string{"id"}
		for id := c[0]; id < min(c[0]+c[1], rows); id++ {
			want = append(want, fmt.Sprint(id))
		}
		got := assert.Must(written(t, Excerpt{Table: table, Skip: c[0], Count: c[1], Format: "csv"}))
		assert.Equal(t, fmt.Sprint(c), got, strings.Join(want, "\n")+"\n")
	}
}

func TestOnlyTheRowGroupsThatHoldTheRowsAreKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var groups []footer.Group
		var total int64
		for _, rows := range rapid.SliceOfN(rapid.Int64Range(1, 5), 1, 6).Draw(t, "groups") {
			groups = append(groups, footer.Group{Rows: rows})
			total += rows
		}
		skip := rapid.Int64Range(0, total-1).Draw(t, "skip")
		count := rapid.Int64Range(1, total-skip).Draw(t, "count")

		kept, before := groupsWith(groups, skip, count)
		after := -before - count
		for _, group := range kept {
			after += group.Rows
		}
		if before >= kept[0].Rows || after < 0 || after >= kept[len(kept)-1].Rows {
			t.Fatalf("%d groups are kept, with %d rows before and %d after", len(kept), before, after)
		}
	})
}

func TestValuesAreExactInEveryFormat(t *testing.T) {
	table := tableOf(t, `FROM (VALUES
		(9007199254740993, 0.1::DOUBLE + 0.2, 1.50::DECIMAL(38,2), chr(27) || '[2J', ['a,b']),
		(NULL, 'nan', NULL, 'NULL', NULL),
		(-1, '-0.0', 0, '', [])) t(id, x, price, note, tags)`)

	for format, want := range map[string]string{
		"txt": `              id                    x  price  note       tags
----------------  -------------------  -----  ---------  -------
9007199254740993  0.30000000000000004   1.50  "\x1b[2J"  ['a,b']
            NULL                  nan   NULL  "NULL"     NULL
              -1                 -0.0   0.00  ""         []
`,
		"csv": "id,x,price,note,tags\n9007199254740993,0.30000000000000004,1.50,\x1b[2J,\"['a,b']\"\n,nan,,NULL,\n-1,-0.0,0.00,\"\",[]\n",
		"jsonl": `{"id":9007199254740993,"x":0.30000000000000004,"price":1.50,"note":"\u001B[2J","tags":["a,b"]}
{"id":null,"x":"NaN","price":null,"note":"NULL","tags":null}
{"id":-1,"x":-0.0,"price":0.00,"note":"","tags":[]}
`,
	} {
		assert.Equal(t, format, assert.Must(written(t, Excerpt{Table: table, Count: 20, Format: format})), want)
	}
}

func TestTooManyRowsAreRefusedWithAQuery(t *testing.T) {
	table := tableOf(t, fmt.Sprintf("FROM range(%d)", MaxRows+2))

	assert.NoError(t, Excerpt{Table: table, Skip: 2, Count: 1e9}.Check())
	assert.Fails(t, Excerpt{Table: table, Skip: 1, Count: 1e9}.Check(), "over the limit of 100,000 rows; ask for fewer rows, or use: rlfs sql")
}

func TestTooMuchTextIsRefusedWithAQuery(t *testing.T) {
	table := tableOf(t, "SELECT repeat('x', 40000) AS text FROM range(2000)")

	for _, format := range []string{"txt", "csv"} {
		assert.Fails(t, assert.ErrOf(written(t, Excerpt{Table: table, Count: 2000, Format: format})), "64 MiB; ask for fewer rows, or use: rlfs sql")
	}
}

func TestThousandsOfColumnsFitInTheMemory(t *testing.T) {
	var values, want []string
	for i := range 2000 {
		values = append(values, fmt.Sprintf("(range + %d)::VARCHAR AS c%[1]d", i))
		want = append(want, fmt.Sprint(i+2))
	}
	table := tableOf(t, "SELECT "+strings.Join(values, ", ")+" FROM range(5)")

	_, row, _ := strings.Cut(assert.Must(written(t, Excerpt{Table: table, Skip: 2, Count: 1, Format: "csv"})), "\n")
	assert.Equal(t, "the third row", row, strings.Join(want, ",")+"\n")
}
