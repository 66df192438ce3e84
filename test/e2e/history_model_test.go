package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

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

// values has, for each type, SQL that makes a value of the number h.
var values = map[string]string{
	"SMALLINT": "h % 2000 - 1000", "INTEGER": "h % 200000 - 99999", "BIGINT": "h - 500000", "BOOLEAN": "h % 2 = 0",
	"FLOAT": "CASE h % 50 WHEN 1 THEN 'nan'::FLOAT ELSE (h % 4000) / 8 END", "DOUBLE": "h / 64",
	"DECIMAL(6,2)": "(h % 99999) * 0.01", "DECIMAL(20,4)": "h * 0.0001", "DATE": "DATE '2026-01-01' + (h % 900)::INT",
	"VARCHAR": "repeat('é', h % 3 * 40) || h % 100", "INTEGER[]": "range(h % 3)", "TIMESTAMP": "TIMESTAMP '2025-12-30' + to_hours(h % 4 * 24 + h % 2)",
}

var wider = map[string]string{"SMALLINT": "INTEGER", "INTEGER": "BIGINT", "FLOAT": "DOUBLE", "DECIMAL(6,2)": "DECIMAL(20,4)"}

type column struct{ name, kind string }

func newHistory(t *testing.T, seed uint64) *history {
	m := machine(t)
	h := &history{T: t, m: m, w: newLake(m, "lake", historyColumns), duck: rig.NewDuck(t), random: rand.New(rand.NewPCG(seed, 0)), head: 1, snapshots: []int64{1}, reshaped: 1}
	h.tables, h.inAttic = map[int64]int64{1: 0}, map[int64]bool{}
	h.firstNames, h.defaults = map[string]string{}, map[string]string{}
	h.duck.Exec("CREATE TABLE t (%s); CREATE TABLE s1 AS FROM t", historyColumns)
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

func (h *history) value(c column) string {
	sql := values[c.kind]
	switch c.name {
	case "part":
		sql = "['', 'NULL', 'a/b', 'x'][h % 4 + 1]"
	case "s":
		var fields []string
		for _, field := range h.fields() {
			fields = append(fields, field.name+" := "+h.value(field))
		}
		sql = "struct_pack(" + strings.Join(fields, ", ") + ")"
	}
	number := fmt.Sprintf("(hash(id, %d) %% 1000003)::BIGINT", h.random.IntN(1000))
	return fmt.Sprintf("(CASE WHEN %s %% 7 > 0 THEN %s END)::%s", number, regexp.MustCompile(`\bh\b`).ReplaceAllString(sql, number), c.kind)
}

// input saves new rows, with some of the columns in any order, as the table "input" and as a file.
func (h *history) input() (files string) {
	list, first := []string{"id"}, h.random.IntN(6000)
	for _, c := range h.describe("t")[1:] {
		if h.random.IntN(6) > 0 {
			list = append(list, h.value(c)+" AS "+c.name)
		}
	}
	h.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	h.duck.Exec("CREATE OR REPLACE TABLE input AS SELECT %s FROM range(%d, %d) AS r(id)", strings.Join(list, ", "), first, first+pick(h, 1, 20, 300, 5000))
	path := h.duck.Save(h.m.Path("input.parquet"), "FROM input", "ROW_GROUP_SIZE 2048")
	if h.random.IntN(4) == 0 {
		text := must(os.ReadFile(h.duck.Save(h.m.Path("input.json"), "FROM input")))
		path = h.m.Write("input.json", strings.ReplaceAll(string(text), "NaN", `"NaN"`))
	}
	return fmt.Sprintf(`"files": [{"path": %q}]`, path)
}

func (h *history) condition() string {
	low, c := h.random.IntN(8000), pick(h, h.loose()...)
	bound := cmp.Or(h.duck.Text("SELECT %s::VARCHAR FROM t WHERE %[1]s IS NOT NULL ORDER BY hash(id, %d), 1 LIMIT 1", c.name, low), "NULL")
	if bound != "NULL" {
		bound = rig.Quote(bound)
	}
	return pick(h, fmt.Sprintf("id BETWEEN %d AND %d", low, low+pick(h, 0, 50, 2500)), "id % 5 = 1", "part = ''", "part IS NULL OR id < 100", "part <> 'a/b' AND id > 4000",
		"ts::DATE = '2025-12-31'", fmt.Sprintf("%s %s %s::%s", c.name, pick(h, "=", "<", ">="), bound, c.kind), "s."+h.fields()[0].name+" IS NULL", "NOT (id > 300)")
}

func (h *history) newName() string {
	h.names++
	return fmt.Sprint("c", h.names)
}

// alter returns a change of columns, for rlfs and for DuckDB.
func (h *history) alter() (change, sql string) {
	siblings, prefix := h.loose(), ""
	if h.random.IntN(3) == 0 {
		siblings, prefix = h.fields(), "s."
	}
	c, name := pick(h, siblings...), h.newName()
	switch choice := h.random.IntN(4); {
	case choice == 0 && len(siblings) > 1:
		return fmt.Sprintf(`"drop_column": {"name": %q}`, prefix+c.name), "DROP COLUMN " + prefix + c.name
	case choice == 1:
		h.firstNames[name] = h.firstName(c.name)
		return fmt.Sprintf(`"rename_column": {"name": %q, "new_name": %q}`, prefix+c.name, name), "RENAME COLUMN " + prefix + c.name + " TO " + name
	case choice == 2 && wider[c.kind] != "":
		sql = "ALTER " + c.name + " TYPE " + wider[c.kind]
		if prefix != "" {
			sql = "ALTER s TYPE " + strings.Replace(h.describe("(SELECT s FROM t)")[0].kind, c.name+" "+c.kind, c.name+" "+wider[c.kind], 1)
		}
		return fmt.Sprintf(`"set_type": {"name": %q, "type": %q}`, prefix+c.name, wider[c.kind]), sql
	}
	kind := pick(h, "SMALLINT", "FLOAT", "DECIMAL(6,2)", "VARCHAR", "DATE", "BOOLEAN", "INTEGER[]")
	if (wider[kind] != "" || kind == "VARCHAR") && prefix == "" {
		h.defaults[name] = "'7'"
		return fmt.Sprintf(`"add_column": {"name": %q, "type": %q, "default": "7"}`, name, kind), "ADD COLUMN " + name + " " + kind + " DEFAULT '7'"
	}
	return fmt.Sprintf(`"add_column": {"name": %q, "type": %q}`, prefix+name, kind), "ADD COLUMN " + prefix + name + " " + kind
}

// change returns a mutation's kind and fields, and the same as SQL. A restore sets which table t will be.
func (h *history) change(table *int64) (kind, fields, sql string) {
	const insert = "INSERT INTO t BY NAME FROM input"
	switch where := h.condition(); h.random.IntN(19) {
	case 0, 1:
		return "delete", fmt.Sprintf(`"where": %q`, where), "DELETE FROM t WHERE " + where
	case 2, 3:
		c := pick(h, h.describe("t")[1:]...)
		set := c.name + " = " + h.value(c)
		return "update", fmt.Sprintf(`"where": %q, "set": [%q]`, where, set), "UPDATE t SET " + set + " WHERE " + where
	case 4:
		fields = `"key": ["id"], ` + h.input()
		var set []string
		for _, c := range h.describe("input") {
			set = append(set, c.name+" = input."+c.name)
		}
		return "upsert", fields, "UPDATE t SET " + strings.Join(set, ", ") + " FROM input WHERE t.id = input.id; " + insert + " WHERE id NOT IN (SELECT id FROM t)"
	case 5:
		return "append", fmt.Sprintf(`"replace_where": %q, %s`, where, h.input()), "DELETE FROM t WHERE " + where + "; " + insert
	case 6, 7, 8, 13, 14:
		fields, sql = h.alter()
		return "alter", fields, "ALTER TABLE t " + sql
	case 9:
		return "alter", fmt.Sprintf(`"partition_by": {"keys": %q}`, pick(h, "", "part", "year(ts), bucket(2, id)", "month(ts)", "day(ts)", "hour(ts)")), ""
	case 10:
		return "compact", fmt.Sprintf(`"sort_by": %q, "target_size": %d`, pick(h, "", "", "id"), pick(h, 0, 1<<20)), ""
	case 11:
		if n := pick(h, h.snapshots...); n > h.reshaped {
			return "revert", fmt.Sprint(`"snapshot": `, n), fmt.Sprintf("CREATE OR REPLACE TABLE input AS (FROM t EXCEPT ALL (FROM s%d EXCEPT ALL FROM s%d)) UNION ALL (FROM s%[2]d EXCEPT ALL FROM s%[1]d); DELETE FROM t; ", n, n-1) + insert
		}
	case 12, 15:
		n := pick(h, h.snapshots[max(len(h.snapshots)-pick(h, 4, 100), 0):]...)
		if h.inAttic[h.tables[n]] {
			break
		}
		*table = h.tables[n]
		return "restore", fmt.Sprint(`"to": `, n), "DROP TABLE t; " + h.duck.Text("FROM ddl%d", n) + fmt.Sprintf("INSERT INTO t FROM s%d", n)
	}
	return "append", h.input(), insert
}

// step makes a snapshot that has the table t, perhaps after one that has none.
func (h *history) step() {
	h.duck.Exec("CREATE TABLE ddl%d AS SELECT sql FROM duckdb_tables() WHERE table_name = 't'", h.head)
	switch h.random.IntN(14) {
	case 0:
		h.replaceTable()
	case 1:
		h.moveAwayAndBack()
	default:
		for !h.tryChange() {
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
	response, err := h.w.Commit(h.Context(), rig.Request(h, mutation))
	if kind == "revert" && client.IsConflict(err) || err == nil && !response.Committed {
		return false
	}
	h.Cleanup(h.logIfFailed(h.head+1, mutation))
	rig.Check(h, err)

	h.head, h.rowsChanged = response.Snapshot, kind != "alter" && kind != "compact"
	if kind == "restore" || kind == "alter" && sql != "" {
		h.reshaped = h.head
	}
	h.duck.Exec("%s; SELECT 1", sql)
	h.record(table)
	return true
}

// record notes which table t is at the head, and its rows.
func (h *history) record(table int64) {
	h.snapshots, h.tables[h.head] = append(h.snapshots, h.head), table
	h.duck.Exec("CREATE TABLE s%d AS FROM t", h.head)
}

func (h *history) logIfFailed(snapshot int64, mutation string) func() {
	return func() {
		if h.Failed() {
			h.Logf("%d: %.400s", snapshot, mutation)
		}
	}
}
