package tree

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

var aboutVariables = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ|[\d.]+ K?i?B`)

// about returns a table's about.txt without its times and sizes, once it is seen to be fit for a terminal.
func (r reader) about(table string) string {
	r.t.Helper()
	text := r.text(table + "/about.txt")
	for line := range strings.SplitSeq(text, "\n") {
		if display.Width(line) > aboutWidth || display.Line(line) != line {
			r.t.Errorf("about.txt has the line %q", line)
		}
	}
	return aboutVariables.ReplaceAllString(text, "~")
}

func TestAbout(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"comment": {"table": "orders", "text": "What was sold."}}`, `{"comment": {"table": "orders", "column": "city", "text": "Where it went"}}`)
	lake.Apply(rig.AppendText("orders", "id,city\n70,\n"))

	assert.Equal(t, "the page", read(t, lake).about("main/orders"), `main.orders
  What was sold.
  3 rows of 2 columns, which take ~ in 3 files.
  Partitioned by city.
  Shown as of snapshot 8.

Columns
  NAME  TYPE     NULLS  FROM  TO
  id    INTEGER  never  2     70
  city  VARCHAR      1  Lima  Osaka
    # Where it went

Last commits
  8  ~    append +1
  7  ~    comment
  4  ~    delete -1
  3  ~    append +1
  2  ~    append +2

Not listed, but there when you name them
  @rows/20.txt                   the first 20 rows; also .csv and .jsonl
  @rows/1000..2000.csv           rows 1,000 to 2,000
  @columns.txt                   every column, with its range and nulls
  @partitions/                   the same files, in Hive-style folders
  @prune/id/2/                   only the files that may match; also LOW..HIGH
  @sealed/                       the files of partitions that are closed
  @snapshot/8/                   the table at any snapshot
  @lookup/id/2                   the rows that match, as JSON lines
  ../../@head/main/orders/       the table as Delta readers take it
  ../../@changes/8/main/orders/  the rows of a commit; also A..B
`)
}

func TestEveryUnlistedPathHasAnExampleThatWorks(t *testing.T) {
	lake := shop(t)
	lake.Apply(`{"create": {"table": "\"a..b\"", "columns": "x VARCHAR"}}`, rig.AppendText(`"a..b"`, "x\nc..d..e\n"))
	r := read(t, lake)

	for _, table := range []string{"main/orders", "main/a..b", "@snapshot/3/main/orders"} {
		_, examples, _ := strings.Cut(r.about(table), "when you name them\n")
		for line := range strings.Lines(examples) {
			example := path.Join(table, strings.Fields(line)[0])
			needsReplicas := strings.Contains(example, "@lookup")
			if !needsReplicas && !r.exists(example) {
				t.Errorf("there is no %s", example)
			}
		}

		var described struct{ Unlisted []string }
		rig.Check(t, json.Unmarshal([]byte(r.text(table+"/table.json")), &described))
		for _, name := range described.Unlisted {
			if !strings.Contains(examples, "  "+name) {
				t.Errorf("%s has no example of %s", table, name)
			}
		}
	}
}

func TestAboutShowsTheFieldsOfNestedColumns(t *testing.T) {
	lake := newLake(t, `{"create": {"table": "t", "columns": "at STRUCT(x INT, tags VARCHAR[]), items STRUCT(n DOUBLE)[], m MAP(VARCHAR, DATE)"}}`)
	rows := `{"at": {"x": 5, "tags": ["b", "a"]}, "items": [{"n": 0}, {"n": 2.5}], "m": {"k": "2026-01-02"}}` + "\n" + `{"at": null}`
	lake.Apply(fmt.Sprintf(`{"append": {"table": "t", "files": [{"name": "a.jsonl", "data": %q}]}}`, base64.StdEncoding.EncodeToString([]byte(rows))))

	assert.Equal(t, "the columns", read(t, lake).text("main/t/@columns.txt"), `main.t
  NAME     TYPE       NULLS  FROM  TO
  at       STRUCT
    x      INTEGER        1  5     5
    tags   VARCHAR[]
  items    STRUCT[]
    n      DOUBLE
  m        MAP
    key    VARCHAR
    value  DATE
`)
}

func TestAboutStaysShortForThousandsOfColumns(t *testing.T) {
	var columns []string
	for i := range 2000 {
		columns = append(columns, fmt.Sprintf("c%d INT", i))
	}
	r := read(t, newLake(t, `{"create": {"table": "t", "columns": "`+strings.Join(columns, ", ")+`"}}`, rig.AppendText("t", "c1999\n7\n")))

	about := r.about("main/t")
	if strings.Count(about, "\n") > 80 || !strings.Contains(about, "and 1,950 more, which are all in @columns.txt") {
		t.Errorf("about.txt is:\n%s", about)
	}
	if weight := assert.Must(r.tree.Nodes.Resolve(ctx, "main/t/about.txt")).Node.(*vfs.Text).Weight; weight < 2000*200 {
		t.Errorf("a front that keeps it is charged only %d bytes", weight)
	}
	all := r.text("main/t/@columns.txt")
	assert.Equal(t, "the last column", all[strings.Index(all, "c1999"):], "c1999  INTEGER      0  7     7\n")
	assert.Equal(t, "the lines of its rows", strings.Count(r.text("main/t/@rows/20.txt"), "\n"), 3)
}

func TestAboutIsSafeWhateverUsersHaveWritten(t *testing.T) {
	odd := `\u001b[2J\u202e` + strings.Repeat("東", 60)
	lake := newLake(t,
		`{"create": {"table": "t", "columns": "\"`+odd+`\" VARCHAR, b DECIMAL(38,30)[][][]"}}`,
		`{"comment": {"table": "t", "text": "`+strings.Repeat(odd+`\n`, 30)+`"}}`,
		rig.AppendText("t", "\x1b[2J\u202e"+strings.Repeat("東", 60)+"\n\x1b[1m"+strings.Repeat("y", 200)+"\n"),
	)

	r := read(t, lake)
	assert.Equal(t, "@columns.txt has a long type whole", strings.Contains(r.text("main/t/@columns.txt"), "DECIMAL(38,30)[][][]"), true)
	if about := r.about("main/t"); strings.Count(about, "\n") > 40 {
		t.Errorf("about.txt is:\n%s", about)
	}
}

func TestATaggedSnapshotsAboutOutlastsGC(t *testing.T) {
	lake := shop(t)
	before := read(t, lake).text("@tag/v1/main/orders/about.txt")

	expireAndCollect(lake)

	r := read(t, lake)
	assert.Equal(t, "the page", r.text("@tag/v1/main/orders/about.txt"), before)
	assert.Equal(t, "the head's has its columns", strings.Contains(r.about("main/orders"), "Osaka"), true)
}
