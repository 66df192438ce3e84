package replica

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

const everyRow = "FROM t ORDER BY ALL"

func TestAReplicaFollowsItsTableOrIsBuiltAgain(t *testing.T) {
	const keepOne = `{"expire": {"keep_last": 1}}`
	cases := []struct {
		name string
		// The table has the rows 1,a 1,a 2,b at snapshot 2. Its replica is built after before, and used again after then.
		before, then []string
		rows, sync   string
	}{
		{
			name: "nothing changes",
			rows: "1,a 1,a 2,b", sync: "hit 2..2 +0 -0",
		},
		{
			name: "another table changes",
			then: []string{create("u", "id INT")},
			rows: "1,a 1,a 2,b", sync: "hit 3..3 +0 -0",
		},
		{
			name: "rows are inserted and deleted",
			then: []string{insert("t", "id,note", "3,c"), deleteWhere("id = 1")},
			rows: "2,b 3,c", sync: "hit 2..4 +1 -2",
		},
		{
			name: "a row comes and goes",
			then: []string{insert("t", "id,note", "3,c"), deleteWhere("id = 3")},
			rows: "1,a 1,a 2,b", sync: "hit 2..4 +1 -1",
		},
		{
			name:   "one of three equal rows goes",
			before: []string{insert("t", "id,note", "1,a")},
			then:   []string{restore(2)},
			rows:   "1,a 1,a 2,b", sync: "hit 3..4 +0 -1",
		},
		{
			name:   "a deleted row has no value in the indexed column",
			before: []string{insert("t", "id,note", ",x", ",y")},
			then:   []string{deleteWhere("note IN ('b', 'x')")},
			rows:   "1,a 1,a NULL,y", sync: "hit 3..4 +0 -2",
		},
		{
			name: "a column is added between inserts",
			then: []string{insert("t", "id,note", "3,c"), addColumn("n", "INT", "7"), insert("t", "id,note,n", "4,d,8")},
			rows: "1,a,7 1,a,7 2,b,7 3,c,7 4,d,8", sync: "hit 2..5 +2 -0",
		},
		{
			name: "the indexed column is dropped after a delete",
			then: []string{deleteWhere("id = 2"), dropColumn("id")},
			rows: "a a", sync: "hit 2..4 +0 -1",
		},
		{
			name: "a column is widened",
			then: []string{setType("id", "BIGINT"), insert("t", "id,note", "5000000000,c")},
			rows: "1,a 1,a 2,b 5000000000,c", sync: "hit 2..4 +1 -0",
		},
		{
			name: "a column takes the name of one that was dropped",
			then: []string{dropColumn("note"), addColumn("note", "VARCHAR", "new")},
			rows: "1,new 1,new 2,new", sync: "hit 2..4 +0 -0",
		},
		{
			name: "snapshots expire in which the table did not change",
			then: []string{create("u", "id INT"), keepOne, insert("t", "id,note", "3,c")},
			rows: "1,a 1,a 2,b 3,c", sync: "hit 2..4 +1 -0",
		},
		{
			name: "the changes have expired",
			then: []string{deleteWhere("id = 1"), insert("t", "id,note", "3,c"), keepOne},
			rows: "2,b 3,c", sync: "rebuild ..4 +2 -0",
		},
		{
			name:   "a restore narrows a column",
			before: []string{setType("id", "BIGINT")},
			then:   []string{restore(2)},
			rows:   "1,a 1,a 2,b", sync: "rebuild ..4 +3 -0",
		},
		{
			name: "a dropped column comes back",
			then: []string{dropColumn("note"), restore(2)},
			rows: "1,a 1,a 2,b", sync: "rebuild ..4 +3 -0",
		},
		{
			name: "another table takes the name",
			then: []string{`{"drop": {"table": "t"}}`, create("t", "id INT, note VARCHAR"), insert("t", "id,note", "9,z")},
			rows: "9,z", sync: "rebuild ..5 +1 -0",
		},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			lake := newLake(t, create("t", "id INT, note VARCHAR"), insert("t", "id,note", "1,a", "1,a", "2,b"))
			applyEach(lake, c.before)
			pool := newPool(t, lake, Options{})
			ask(t, pool, everyRow)

			applyEach(lake, c.then)
			answer := ask(t, pool, everyRow)
			assert.Equal(t, "the rows", rowsOf(answer), c.rows)
			assert.Equal(t, "the sync", syncOf(answer), c.sync)
		})
	}
}

func TestARenamedColumnAnswersToItsNewName(t *testing.T) {
	lake := newLake(t, create("t", "id INT, note VARCHAR"), insert("t", "id,note", "1,a"))
	pool := newPool(t, lake, Options{})
	ask(t, pool, everyRow)

	lake.Apply(renameColumn("note", "remark"))
	answer := ask(t, pool, everyRow)
	assert.Equal(t, "the column", answer.Columns[1].Name, "remark")
	assert.Equal(t, "the sync", syncOf(answer), "hit 2..3 +0 -0")
}

func TestRowsThatOnlyCompareEqualAreToldApart(t *testing.T) {
	lake := newLake(t, create("t", "id INT, x DOUBLE"), insert("t", "id,x", "1,0.0"))
	pool := newPool(t, lake, Options{})
	ask(t, pool, everyRow)

	lake.Apply(deleteWhere("true"), insert("t", "id,x", "1,-0.0"))
	answer := ask(t, pool, "SELECT x::VARCHAR FROM t")
	assert.Equal(t, "the rows", rowsOf(answer), "-0.0")
	assert.Equal(t, "the sync", syncOf(answer), "hit 2..3 +1 -1")
}

func TestMoreDeletesThanAnIndexServes(t *testing.T) {
	pool, lake := newLargePool(t, Options{})
	ask(t, pool, everyRow)

	lake.Apply(deleteWhere("id >= 2"))
	answer := ask(t, pool, "SELECT id FROM t ORDER BY id")
	assert.Equal(t, "the rows", rowsOf(answer), "0 1")
	assert.Equal(t, "the sync", syncOf(answer), "hit 1..2 +0 -4998")
}

func TestRandomChangesAgreeWithAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lake := newLake(t, create("t", "id INT, n INT"), insert("t", "id,n", "9,9"))
	pool := newPool(t, lake, Options{ReindexFloor: 5})

	// Values have one digit, so that many rows are equal, and the rows sort as text.
	model := []string{"9,9"}
	for step := range 40 {
		id := fmt.Sprint(random.IntN(4))
		n := fmt.Sprint(random.IntN(2))
		hasID := func(row string) bool { return strings.HasPrefix(row, id) }

		switch random.IntN(4) {
		case 0:
			lake.Apply(deleteWhere("id = " + id))
			model = slices.DeleteFunc(model, hasID)
		case 1:
			lake.Apply(update("n = "+n, "id = "+id))
			for i, row := range model {
				if hasID(row) {
					model[i] = id + "," + n
				}
			}
		default:
			lake.Apply(insert("t", "id,n", id+","+n, id+",0"))
			model = append(model, id+","+n, id+",0")
		}

		if step%3 == 0 {
			slices.Sort(model)
			assert.Equal(t, fmt.Sprint("the rows after step ", step), rowsOf(ask(t, pool, everyRow)), strings.Join(model, " "))
		}
	}
	assert.Equal(t, "rebuilds", pool.Counts().Rebuild, 1)
}

func TestAUnionFollowsOnlyAnAlterThatIsTheSameInEveryRoot(t *testing.T) {
	for defaultInB, want := range map[string]struct{ rows, sync string }{
		"7": {rows: "1,7 2,7", sync: "hit a-2,b-2..a-3,b-3 +0 -0"},
		"8": {rows: "1,7 2,8", sync: "rebuild ..a-3,b-3 +2 -0"},
	} {
		a := newLake(t, create("t", "id INT"), insert("t", "id", "1"))
		b := newLake(t, create("t", "id INT"), insert("t", "id", "2"))
		pool := openPool(t, snapshots.Options{Union: true}, Options{}, "a="+a.Root, "b="+b.Root)
		ask(t, pool, everyRow)

		a.Apply(addColumn("n", "INT", "7"))
		b.Apply(addColumn("n", "INT", defaultInB))
		answer := ask(t, pool, everyRow)
		assert.Equal(t, "the rows", rowsOf(answer), want.rows)
		assert.Equal(t, "the sync", syncOf(answer), want.sync)
	}
}

func TestWhateverHappensToTheFileCostsARebuild(t *testing.T) {
	const reattached, rebuilt = "reattach 2..3 +0 -1", "rebuild ..3 +1 -0"
	editMark := func(edit func(*watermark)) func(*engine.Session, *replica) error {
		return func(s *engine.Session, r *replica) error {
			edit(r.mark)
			return r.writeMark(s, r.mark)
		}
	}

	cases := []struct {
		name string
		harm func(*engine.Session, *replica) error
		sync string
	}{
		{"nothing", editMark(func(*watermark) {}), reattached},
		{"it is of another format", editMark(func(m *watermark) { m.Format++ }), rebuilt},
		{"it is of another lake", editMark(func(m *watermark) { m.Parts[0].Lake = "other" }), rebuilt},
		{"it is of a history that a backup has replaced", editMark(func(m *watermark) { m.Parts[0].Micros++ }), rebuilt},
		{"it is ahead of the lake", editMark(func(m *watermark) { m.Parts[0].Since = 9 }), rebuilt},
		{"it is of more roots", editMark(func(m *watermark) { m.Parts = append(m.Parts, m.Parts[0]) }), rebuilt},
		{
			"its build did not finish",
			func(s *engine.Session, r *replica) error {
				return s.Exec("UPDATE " + r.watermarkTable() + " SET mark = ''")
			},
			rebuilt,
		},
		{
			"it lacks a row that is then deleted",
			func(s *engine.Session, r *replica) error { return s.Exec("DELETE FROM " + r.rowsTable()) },
			rebuilt,
		},
		{
			"it is overwritten",
			func(s *engine.Session, r *replica) error {
				if err := r.detach(s); err != nil {
					return err
				}
				return os.WriteFile(r.file, []byte(strings.Repeat("not a database ", 1000)), 0o600)
			},
			rebuilt,
		},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			lake := newLake(t, create("t", "id INT"), insert("t", "id", "1", "2"))
			pool := newPool(t, lake, Options{})
			rig.Check(t, withTable(t.Context(), pool, "t", func(s *engine.Session, u *use) error {
				if err := c.harm(s, u.replicas[0]); err != nil {
					return err
				}
				return u.replicas[0].detach(s)
			}))

			lake.Apply(deleteWhere("id = 1"))
			answer := ask(t, pool, everyRow)
			assert.Equal(t, "the rows", rowsOf(answer), "2")
			assert.Equal(t, "the sync", syncOf(answer), c.sync)
		})
	}
}

func TestAFileThatIsRemovedWhileAttachedIsBuiltAgain(t *testing.T) {
	pool := newPool(t, newLake(t, create("t", "id INT"), insert("t", "id", "1")), Options{})
	rig.Check(t, os.Remove(replicaOf(t, pool, "t").file))

	assert.Equal(t, "the sync", syncOf(ask(t, pool, everyRow)), "rebuild ..2 +1 -0")
}

func TestWhichFailuresCallForARebuild(t *testing.T) {
	s := &syncer{ctx: t.Context()}
	for _, c := range []struct {
		name string
		err  error
		want bool
	}{
		{"none", nil, false},
		{"one of the file", errors.New("IO Error: corrupt block"), true},
		{"an expired snapshot", fromLake(fault.NotFound.Errorf("expired")), true},
		{"a collected file", fromLake(snapshots.ErrGone), true},
		{"an outage of the store", fromLake(snapshots.ErrUnavailable), false},
		{"too little memory", engine.ErrMemory, false},
		{"another query's crash", engine.ErrRestarted, false},
	} {
		assert.Equal(t, c.name, s.callsForRebuild(c.err), c.want)
	}
}

func TestBatchesOfFiles(t *testing.T) {
	for _, c := range []struct {
		files int
		size  int64
		want  int
	}{
		{files: 3, size: 1, want: 3},
		{files: loadFiles + 1, size: 1, want: loadFiles},
		{files: 3, size: loadBytes / 2, want: 2},
		{files: 3, size: 2 * loadBytes, want: 1},
	} {
		var entry catalog.Entry
		entry.Size = c.size
		entries := slices.Repeat([]catalog.Entry{entry}, c.files)
		assert.Equal(t, fmt.Sprint(c.files, " files of ", c.size), batchLength(entries), c.want)
	}
}
