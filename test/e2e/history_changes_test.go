package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/test/rig"
)

// values has, for each type, SQL that makes a value of the number h.
var values = map[string]string{
	"SMALLINT":      "h % 2000 - 1000",
	"INTEGER":       "h % 200000 - 99999",
	"BIGINT":        "h - 500000",
	"BOOLEAN":       "h % 2 = 0",
	"FLOAT":         "CASE h % 50 WHEN 1 THEN 'nan'::FLOAT ELSE (h % 4000) / 8 END",
	"DOUBLE":        "h / 64",
	"DECIMAL(6,2)":  "(h % 99999) * 0.01",
	"DECIMAL(20,4)": "h * 0.0001",
	"DATE":          "DATE '2026-01-01' + (h % 900)::INT",
	"VARCHAR":       "repeat('é', h % 3 * 40) || h % 100",
	"INTEGER[]":     "range(h % 3)",
	"TIMESTAMP":     "TIMESTAMP '2025-12-30' + to_hours(h % 4 * 24 + h % 2)",
}

// value is SQL for a column's value, which follows from the row's id. One in seven is NULL.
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
	sql = regexp.MustCompile(`\bh\b`).ReplaceAllString(sql, number)
	return fmt.Sprintf("(CASE WHEN %s %% 7 > 0 THEN %s END)::%s", number, sql, c.kind)
}

// input saves new rows, with some of the columns in any order, as the table "input" and as a file.
func (h *history) input() (files string) {
	list := []string{"id"}
	first := h.random.IntN(6000)
	for _, c := range h.describe("t")[1:] {
		if h.random.IntN(6) > 0 {
			list = append(list, h.value(c)+" AS "+c.name)
		}
	}
	h.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })

	rows := pick(h, 1, 20, 300, 5000)
	h.duck.Exec("CREATE OR REPLACE TABLE input AS SELECT %s FROM range(%d, %d) AS r(id)", strings.Join(list, ", "), first, first+rows)

	path := h.duck.Save(h.m.Path("input.parquet"), "FROM input", "ROW_GROUP_SIZE 2048")
	if h.random.IntN(4) == 0 {
		text := readText(h.duck.Save(h.m.Path("input.json"), "FROM input"))
		path = h.m.Write("input.json", strings.ReplaceAll(text, "NaN", `"NaN"`))
	}
	return fmt.Sprintf(`"files": [{"path": %q}]`, path)
}

// condition is a WHERE clause that some of the rows are likely to meet.
func (h *history) condition() string {
	low := h.random.IntN(8000)
	c := pick(h, h.loose()...)
	bound := cmp.Or(h.duck.Text("SELECT %s::VARCHAR FROM t WHERE %[1]s IS NOT NULL ORDER BY hash(id, %d), 1 LIMIT 1", c.name, low), "NULL")
	if bound != "NULL" {
		bound = rig.Quote(bound)
	}

	return pick(h,
		fmt.Sprintf("id BETWEEN %d AND %d", low, low+pick(h, 0, 50, 2500)),
		"id % 5 = 1",
		"id IN (SELECT id + 1 FROM t WHERE id % 4 = 0)",
		"part = ''",
		"part IS NULL OR id < 100",
		"part <> 'a/b' AND id > 4000",
		"ts::DATE = '2025-12-31'",
		fmt.Sprintf("%s %s %s::%s", c.name, pick(h, "=", "<", ">="), bound, c.kind),
		"s."+h.fields()[0].name+" IS NULL",
		"NOT (id > 300)")
}

func (h *history) newName() string {
	h.names++
	return fmt.Sprint("c", h.names)
}

// alter returns a change of columns, for rlfs and for DuckDB.
func (h *history) alter() (change, sql string) {
	siblings := h.loose()
	prefix := ""
	if h.random.IntN(3) == 0 {
		siblings = h.fields()
		prefix = "s."
	}
	c := pick(h, siblings...)
	path := prefix + c.name
	name := h.newName()

	choice := h.random.IntN(4)
	switch {
	case choice == 0 && len(siblings) > 1:
		return fmt.Sprintf(`"drop_column": {"name": %q}`, path), "DROP COLUMN " + path
	case choice == 1:
		h.firstNames[name] = h.firstName(c.name)
		return fmt.Sprintf(`"rename_column": {"name": %q, "new_name": %q}`, path, name), "RENAME COLUMN " + path + " TO " + name
	case choice == 2 && wider[c.kind] != "":
		return h.widenColumn(prefix, c)
	default:
		return h.addColumn(prefix, name)
	}
}

func (h *history) widenColumn(prefix string, c column) (change, sql string) {
	kind := wider[c.kind]
	change = fmt.Sprintf(`"set_type": {"name": %q, "type": %q}`, prefix+c.name, kind)
	if prefix == "" {
		return change, "ALTER " + c.name + " TYPE " + kind
	}

	// DuckDB changes a field's type only with the whole struct's.
	structType := h.describe("(SELECT s FROM t)")[0].kind
	return change, "ALTER s TYPE " + strings.Replace(structType, c.name+" "+c.kind, c.name+" "+kind, 1)
}

func (h *history) addColumn(prefix, name string) (change, sql string) {
	kind := pick(h, "SMALLINT", "FLOAT", "DECIMAL(6,2)", "VARCHAR", "DATE", "BOOLEAN", "INTEGER[]")
	sql = "ADD COLUMN " + prefix + name + " " + kind

	canHoldSeven := wider[kind] != "" || kind == "VARCHAR"
	if canHoldSeven && prefix == "" {
		h.defaults[name] = "'7'"
		return fmt.Sprintf(`"add_column": {"name": %q, "type": %q, "default": "7"}`, name, kind), sql + " DEFAULT '7'"
	}
	return fmt.Sprintf(`"add_column": {"name": %q, "type": %q}`, prefix+name, kind), sql
}

const insertInput = "INSERT INTO t BY NAME FROM input"

// change returns a mutation's kind and fields, and the same as SQL. A restore sets which table t will be.
// A revert or a restore that cannot be made gives way to an append.
func (h *history) change(table *int64) (kind, fields, sql string) {
	where := h.condition()
	switch h.random.IntN(19) {
	case 0, 1:
		return "delete", fmt.Sprintf(`"where": %q`, where), "DELETE FROM t WHERE " + where

	case 2, 3:
		c := pick(h, h.describe("t")[1:]...)
		set := c.name + " = " + h.value(c)
		return "update", fmt.Sprintf(`"where": %q, "set": [%q]`, where, set), "UPDATE t SET " + set + " WHERE " + where

	case 4:
		fields = `"key": ["id"], ` + h.input()
		return "upsert", fields, h.upsertSQL()

	case 5:
		fields = fmt.Sprintf(`"replace_where": %q, %s`, where, h.input())
		return "append", fields, "DELETE FROM t WHERE " + where + "; " + insertInput

	case 6, 7, 8, 13, 14:
		fields, sql = h.alter()
		return "alter", fields, "ALTER TABLE t " + sql

	case 9:
		keys := pick(h, "", "part", "year(ts), bucket(2, id)", "month(ts)", "day(ts)", "hour(ts)")
		return "alter", fmt.Sprintf(`"partition_by": {"keys": %q}`, keys), ""

	case 10:
		order := pick(h, "", "", "id")
		size := pick(h, 0, 1<<20)
		return "compact", fmt.Sprintf(`"sort_by": %q, "target_size": %d`, order, size), ""

	case 11:
		n := pick(h, h.snapshots...)
		if n > h.reshaped {
			return "revert", fmt.Sprint(`"snapshot": `, n), revertSQL(n)
		}

	case 12, 15:
		reach := pick(h, 4, 100)
		recent := h.snapshots[max(len(h.snapshots)-reach, 0):]
		n := pick(h, recent...)
		if !h.inAttic[h.tables[n]] {
			*table = h.tables[n]
			return "restore", fmt.Sprint(`"to": `, n), h.restoreSQL(n)
		}
	}
	return "append", h.input(), insertInput
}

func (h *history) upsertSQL() string {
	var set []string
	for _, c := range h.describe("input") {
		set = append(set, c.name+" = input."+c.name)
	}
	return "UPDATE t SET " + strings.Join(set, ", ") + " FROM input WHERE t.id = input.id; " + insertInput + " WHERE id NOT IN (SELECT id FROM t)"
}

func revertSQL(n int64) string {
	inserted := fmt.Sprintf("(FROM s%d EXCEPT ALL FROM s%d)", n, n-1)
	deleted := fmt.Sprintf("(FROM s%d EXCEPT ALL FROM s%d)", n-1, n)
	return "CREATE OR REPLACE TABLE input AS (FROM t EXCEPT ALL " + inserted + ") UNION ALL " + deleted + "; DELETE FROM t; " + insertInput
}

func (h *history) restoreSQL(n int64) string {
	return "DROP TABLE t; " + h.duck.Text("FROM ddl%d", n) + fmt.Sprintf("INSERT INTO t FROM s%d", n)
}
