package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/printer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func newLake(t *testing.T, columns string, mutations ...string) *testlake.Lake {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "` + columns + `"}}`)
	for _, mutation := range mutations {
		lake.Apply(mutation)
	}
	return lake
}

func update(set, where string) string {
	return fmt.Sprintf(`{"update": {"table": "t", "set": [%q], "where": %q}}`, set, where)
}

func remove(where string) string {
	return fmt.Sprintf(`{"delete": {"table": "t", "where": %q}}`, where)
}

func alter(change string) string { return `{"alter": {"table": "t", ` + change + `}}` }

// outcome is a diff with its rows as lines, each with its mark.
type outcome struct {
	Summary
	lines []string
	// files is how many were read.
	files int64
}

func compare(t *testing.T, lake *testlake.Lake, request Request) (o outcome, err error) {
	if request.Table.Name == "" {
		request.Table = names.Table{Schema: "main", Name: "t"}
	}
	if request.Limit == 0 {
		request.Limit = 1000
	}
	request.Memory = 256 << 20
	request.Progress = func(string, int64, int64) {}

	text := func(row []*string) string { return strings.Join(printer.Cells(row), ",") }
	marked := func(mark string) func([]*string) error {
		return func(row []*string) error {
			o.lines = append(o.lines, mark+text(row))
			return nil
		}
	}
	err = Run(t.Context(), testlake.Open(t, snapshots.Options{}, lake.Root).Whole(), request, func(d *Diff) error {
		o.Summary = d.Summary
		o.files = int64(len(d.rows.paths))
		assert.NoError(t, d.EachDeleted(false, marked("-")))
		assert.NoError(t, d.EachInserted(false, marked("+")))
		return d.EachUpdated(false, func(u Update) error { return marked(fmt.Sprint("~", u.Changed, text(u.Was), ">"))(u.Now) })
	})
	return o, err
}

func (o outcome) rows() string { return strings.Join(o.lines, " ") }

func TestOnlyTheNetChangeIsShown(t *testing.T) {
	lake := newLake(t, "id INT, x DOUBLE",
		rig.AppendText("t", "id,x\n1,0\n1,0\n2,nan\n3,\n"),
		rig.AppendText("t", "id,x\n1,0\n9,9\n"),
		remove("id = 9"),
		update("x = x", "id IN (2, 3)"),
		update("x = -x", "id = 1"),
	)

	assert.Equal(t, "a third copy of a row", assert.Must(compare(t, lake, Request{From: "2", To: "5"})).rows(), "+1,0.0")
	assert.Equal(t, "backwards", assert.Must(compare(t, lake, Request{From: "5", To: "2"})).rows(), "-1,0.0")
	assert.Equal(t, "rows that were written again", assert.Must(compare(t, lake, Request{From: "4", To: "5"})).rows(), "")
	assert.Equal(t, "a change of sign", assert.Must(compare(t, lake, Request{From: "5", To: "head", Limit: 1})).rows(), "-1,0.0 +1,-0.0")
}

func TestAKeyShowsWhichValuesChanged(t *testing.T) {
	lake := newLake(t, "id INT, a VARCHAR, n INT[]",
		rig.AppendText("t", "id,a,n\n1,x,[1]\n2,x,\n,x,\n4,x,\n4,y,\n5,x,\n"),
		update("a = a || '!'", "id IS NULL OR id IN (1, 4)"),
		update("n = [NULL]", "id = 1"),
		remove("id = 5"),
	)

	o := assert.Must(compare(t, lake, Request{From: "2", To: "head", Key: []string{"ID"}}))
	slices.Sort(o.lines)
	assert.Equal(t, "the rows", o.rows(), "+4,x!,NULL +4,y!,NULL -4,x,NULL -4,y,NULL -5,x,NULL ~[1 2]1,x,[1]>1,x!,[NULL] ~[1]NULL,x,NULL>NULL,x!,NULL")
	assert.Equal(t, "the counts", fmt.Sprint(o.Inserted, o.Deleted, o.Updated, o.RepeatedKeys, o.ChangedValues), "2 3 2 1 [{a 2} {n 1}]")
	assert.Fails(t, assert.ErrOf(compare(t, lake, Request{From: "2", To: "3", Key: []string{"idd"}})), "no column idd at 3; there are id, a, n")
}

func TestAltersAreChangesOfColumnsAndNotOfRows(t *testing.T) {
	lake := newLake(t, "id INT, old VARCHAR, gone INT, s STRUCT(a INT)",
		rig.AppendText("t", "id,old,gone\n1,x,7\n2,y,8\n"),
		alter(`"rename_column": {"name": "old", "new_name": "new"}`),
		alter(`"drop_column": {"name": "gone"}`),
		alter(`"add_column": {"name": "more", "type": "INT", "default": "5"}`),
		alter(`"add_column": {"name": "s.b", "type": "DATE"}`),
		alter(`"set_type": {"name": "id", "type": "BIGINT"}`),
		remove("id = 2"),
		`{"tag": {"name": "first", "snapshot": 2}}`,
	)
	const columns = "[{id type INTEGER BIGINT} {new name old new} {gone dropped INTEGER } {s.b added  DATE} {more added  INTEGER DEFAULT '5'}]"

	altered := assert.Must(compare(t, lake, Request{From: "first", To: "7"}))
	assert.Equal(t, "the columns", fmt.Sprint(altered.Columns), columns)
	assert.Equal(t, "the files read", altered.files, 0)

	lake.Apply(`{"expire": {"keep_last": 1}}`)
	assert.Must(lake.Collect(t.Context(), &api.CollectRequest{Grace: durationpb.New(0)}))
	withoutFeed := assert.Must(compare(t, lake, Request{From: "first", To: "head"}))
	assert.Equal(t, "the columns, once the history between has expired", fmt.Sprint(withoutFeed.Columns), columns)
	assert.Equal(t, "the rows", withoutFeed.rows(), "-2,y,NULL,5")
}

func TestATableIsFollowedFromItsMakingThroughARenameToItsDrop(t *testing.T) {
	lake := newLake(t, "id INT", rig.AppendText("t", "id\n1\n"), `{"rename": {"table": "t", "new_name": "u"}}`, rig.AppendText("u", "id\n2\n"), `{"drop": {"table": "u"}}`)
	u := names.Table{Schema: "main", Name: "u"}

	for _, c := range []struct {
		Request
		want string
	}{
		{Request{From: "0", To: "2"}, "[{id added  INTEGER}] +1"},
		{Request{From: "2", To: "4"}, "[] +2"},
		{Request{Table: u, From: "2", To: "4"}, "[] +2"},
		{Request{Table: u, From: "4", To: "5"}, "[{id dropped INTEGER }] -1 -2"},
	} {
		o := assert.Must(compare(t, lake, c.Request))
		assert.Equal(t, fmt.Sprint(c.Request.From, "..", c.Request.To), fmt.Sprint(o.Columns, " ", o.rows()), c.want)
	}
	assert.Fails(t, assert.ErrOf(compare(t, lake, Request{From: "0", To: "5"})), "no table main.t at snapshot 0 or 5")
	assert.Fails(t, assert.ErrOf(compare(t, lake, Request{From: "2", To: "9"})), "no snapshot 9")
}

func TestRowsThatTheSecondTypesCannotHoldAreCountedAsDeleted(t *testing.T) {
	lake := newLake(t, "id INT", rig.AppendText("t", "id\n1\n"), alter(`"set_type": {"name": "id", "type": "BIGINT"}`), rig.AppendText("t", "id\n2\n9999999999\n"))
	lake.Apply(`{"drop": {"table": "t"}}`, `{"create": {"table": "t", "columns": "id INT[]"}}`)

	for to, want := range map[string]string{"2": "2 1 [-2]", "5": "3 3 []"} {
		o := assert.Must(compare(t, lake, Request{From: "4", To: to}))
		assert.Equal(t, "the deleted rows, the misfits and those shown, at "+to, fmt.Sprint(o.Deleted, o.Misfits, o.lines), want)
	}
}

func TestOfManyAppendsOnlyTheFirstIsRead(t *testing.T) {
	lake := newLake(t, "id INT", rig.AppendText("t", "id\n1\n2\n3\n"), rig.AppendText("t", "id\n4\n"), rig.AppendText("t", "id\n5\n"))

	o := assert.Must(compare(t, lake, Request{From: "1", To: "head", Limit: 2}))
	assert.Equal(t, "the count, the files read and the rows", fmt.Sprint(o.Inserted, o.files, o.lines), "5 1 [+1 +2]")
}

func TestAnyTwoSnapshotsOfARandomHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lake := newLake(t, "id INT")
	states := map[int64][]int{1: nil}
	var rows []int
	for range 25 {
		id := random.IntN(4)
		mutation := `{"compact": {"table": "t"}}`
		switch random.IntN(6) {
		case 0, 1, 2:
			mutation = rig.AppendText("t", fmt.Sprintf("id\n%d\n%d\n", id, id+1))
			rows = append(rows, id, id+1)
		case 3:
			mutation = remove(fmt.Sprint("id = ", id))
			rows = slices.DeleteFunc(rows, func(row int) bool { return row == id })
		case 4:
			mutation = update("id = 4 - id", "true")
			for i := range rows {
				rows[i] = 4 - rows[i]
			}
		}
		states[lake.Apply(mutation)] = slices.Clone(rows)
	}

	for range 30 {
		from, to := 1+random.Int64N(int64(len(states))), 1+random.Int64N(int64(len(states)))
		got := assert.Must(compare(t, lake, Request{From: fmt.Sprint(from), To: fmt.Sprint(to)})).lines
		slices.Sort(got)
		assert.Equal(t, fmt.Sprint(from, "..", to), fmt.Sprint(got), fmt.Sprint(append(excess("+", states[to], states[from]), excess("-", states[from], states[to])...)))
	}
}

// excess has a line for each row that one state has more often than another.
func excess(mark string, rows, others []int) (lines []string) {
	others = slices.Clone(others)
	for _, row := range slices.Sorted(slices.Values(rows)) {
		if at := slices.Index(others, row); at >= 0 {
			others = slices.Delete(others, at, at+1)
			continue
		}
		lines = append(lines, fmt.Sprint(mark, row))
	}
	return lines
}
