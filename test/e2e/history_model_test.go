package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

// history makes random changes to the table t of a lake, and the same to a plain DuckDB table t.
// It copies that table, at each snapshot N, to sN.
type history struct {
	*testing.T
	m      *rig.Machine
	w      *rig.Writer
	duck   *rig.Duck
	random *rand.Rand

	// branch, while it is set, takes the commits.
	branch    string
	head      int64
	snapshots []int64
	// reshaped is the last snapshot that may have changed the columns, and rowsChanged whether the head may have changed rows.
	reshaped    int64
	rowsChanged bool
	names       int

	// tables tells apart the tables that t has stood for, by snapshot. It lacks the snapshots that have no t.
	tables map[int64]int64
	// inAttic has the tables that were renamed to make way, so that they cannot be restored as t.
	inAttic map[int64]bool
	// firstNames has each renamed column's first name, and defaults, by that, what it was added with.
	firstNames, defaults map[string]string
}

const historyColumns = "id BIGINT NOT NULL, part VARCHAR, ts TIMESTAMP, a SMALLINT, b FLOAT, s STRUCT(x SMALLINT, y VARCHAR)"

// wider has the type to which each type can be widened.
var wider = map[string]string{"SMALLINT": "INTEGER", "INTEGER": "BIGINT", "FLOAT": "DOUBLE", "DECIMAL(6,2)": "DECIMAL(20,4)"}

type column struct{ name, kind string }

func newHistory(t *testing.T, seed uint64) *history {
	m := machine(t)
	h := &history{
		T:          t,
		m:          m,
		w:          newLake(m, "lake", historyColumns),
		duck:       rig.NewDuck(t),
		random:     rand.New(rand.NewPCG(seed, 0)),
		head:       1,
		reshaped:   1,
		tables:     map[int64]int64{},
		inAttic:    map[int64]bool{},
		firstNames: map[string]string{},
		defaults:   map[string]string{},
	}
	h.duck.Exec("CREATE TABLE t (%s)", historyColumns)
	h.record(0)
	return h
}

func pick[V any](h *history, from ...V) V { return from[h.random.IntN(len(from))] }

func (h *history) describe(source string) (columns []column) {
	for line := range strings.SplitSeq(h.duck.Columns(source), "\n") {
		name, kind, _ := strings.Cut(line, " ")
		columns = append(columns, column{name, kind})
	}
	return columns
}

// loose are the columns that may be altered: neither the key, nor a partition's, nor the struct.
func (h *history) loose() []column {
	return slices.DeleteFunc(h.describe("t")[3:], func(c column) bool { return c.name == "s" })
}

func (h *history) fields() []column { return h.describe("(SELECT s.* FROM t)") }

// step makes a snapshot that has the table t, perhaps after one that has none.
func (h *history) step() {
	switch h.random.IntN(14) {
	case 0:
		h.replaceTable()
	case 1:
		h.moveAwayAndBack()
	default:
		for {
			committed := h.tryChange()
			if committed {
				return
			}
		}
	}
}

// tryChange reports whether it made a snapshot.
func (h *history) tryChange() bool {
	table := h.tables[h.head]
	kind, fields, sql := h.change(&table)
	if kind != "revert" {
		fields = `"table": "t", ` + fields
	}
	mutation := fmt.Sprintf(`{%q: {%s}}`, kind, fields)

	response, err := h.send(mutation)
	cannotRevert := kind == "revert" && client.IsConflict(err)
	changedNothing := err == nil && !response.Committed
	if cannotRevert || changedNothing {
		return false
	}
	h.Cleanup(h.logIfFailed(h.head+1, mutation))
	rig.Check(h, err)

	h.head = response.Snapshot
	h.rowsChanged = kind != "alter" && kind != "compact"
	altersColumns := kind == "alter" && sql != ""
	if kind == "restore" || altersColumns {
		h.reshaped = h.head
	}

	h.duck.Exec("%s; SELECT 1", sql)
	h.record(table)
	return true
}

// record notes which table t is at the head, and its rows.
func (h *history) record(table int64) {
	h.snapshots = append(h.snapshots, h.head)
	h.tables[h.head] = table
	h.duck.Exec("CREATE OR REPLACE TABLE s%d AS FROM t", h.head)
	h.duck.Exec("CREATE OR REPLACE TABLE ddl%d AS SELECT sql FROM duckdb_tables() WHERE table_name = 't'", h.head)
}

func (h *history) logIfFailed(snapshot int64, mutation string) func() {
	return func() {
		if h.Failed() {
			h.Logf("%d: %.400s", snapshot, mutation)
		}
	}
}

// replaceTable makes the name t stand for a new table, in one commit or with a gap between two.
func (h *history) replaceTable() {
	h.duck.Exec("DROP TABLE t; CREATE TABLE t (%s)", historyColumns)
	create := fmt.Sprintf(`{"create": {"table": "stage", "columns": %q}}`, historyColumns)
	load := fmt.Sprintf(`{"append": {"table": "stage", %s}}`, h.input())
	h.duck.Exec("INSERT INTO t BY NAME FROM input")

	remove := `{"drop": {"table": "t"}}`
	if h.random.IntN(3) == 0 {
		remove = rename("t", "attic."+h.newName())
		h.inAttic[h.tables[h.head]] = true
	}

	if h.random.IntN(2) == 0 {
		h.commitGap(create, remove)
		h.commit(h.newTable(), load, rename("stage", "t"))
		return
	}
	h.commit(h.newTable(), create, load, remove, rename("stage", "t"))
}

// moveAwayAndBack changes the table while it has another name.
func (h *history) moveAwayAndBack() {
	table := h.tables[h.head]
	away := pick(h, "main.u", "away.t")
	h.commitGap(rename("t", away), fmt.Sprintf(`{"append": {"table": %q, %s}}`, away, h.input()))
	h.duck.Exec("INSERT INTO t BY NAME FROM input; DELETE FROM t WHERE id %% 3 = 0")
	h.commit(table, deleteWhere(away, "id % 3 = 0"), rename(away, "main.t"))
}

// commitGap makes a snapshot that has no table t.
func (h *history) commitGap(mutations ...string) {
	h.Cleanup(h.logIfFailed(h.head+1, fmt.Sprint(mutations)))
	response, err := h.send(mutations...)
	rig.Check(h, err)
	h.head = response.Snapshot
}

func (h *history) send(mutations ...string) (*api.CommitResponse, error) {
	request := rig.Request(h, mutations...)
	request.Branch = h.branch
	return h.w.Commit(h.Context(), request)
}

// newTable is an id for h.tables.
func (h *history) newTable() int64 {
	h.names++
	return int64(h.names)
}

// commit makes a snapshot at which t is a certain table, with the rows that DuckDB's has.
func (h *history) commit(table int64, mutations ...string) {
	h.commitGap(mutations...)
	h.record(table)
	h.reshaped = h.head
	h.rowsChanged = true
}
