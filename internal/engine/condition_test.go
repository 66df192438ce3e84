package engine

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
)

// mayMeet takes values, divided by "|", and returns those for which a condition would keep a row that has just that value.
func mayMeet(t *testing.T, condition *scalar.Condition, leaf *schema.Column, values string) string {
	t.Helper()
	var kept []string
	for value := range strings.SplitSeq(values, "|") {
		stats := &records.ColumnStats{ColumnId: leaf.Id, Nulls: new(int64(1)), HasNan: new(false)}
		if value != "NULL" {
			key, err := scalar.ParseValue(leaf, value)
			assert.NoError(t, err)
			stats.Min, stats.Max = scalar.Bounds(leaf, key, key)
			stats.Nulls = new(int64(0))
		}
		if condition.MayHold(&records.Stats{Columns: []*records.ColumnStats{stats}}, 1) {
			kept = append(kept, value)
		}
	}
	return strings.Join(kept, "|")
}

func TestAConditionRulesOutJustWhatCannotMatch(t *testing.T) {
	const (
		lowID  = "00000000-0000-0000-0000-000000000001"
		highID = "f0000000-0000-0000-0000-000000000001"
	)
	planner := NewPlanner(t.TempDir())
	defer planner.Close()

	for _, c := range []struct{ kind, predicate, values, kept string }{
		{kind: "INT", predicate: "v = 2", values: "1|2|3|NULL", kept: "2"},
		{kind: "INT", predicate: "t.v > 1 + 1", values: "1|2|3", kept: "3"},
		{kind: "INT", predicate: "2 > v", values: "1|2|3", kept: "1"},
		{kind: "INT", predicate: "2 <= v", values: "1|2|3", kept: "2|3"},
		{kind: "INT", predicate: "v > 1 AND v <= 3", values: "1|2|3|4", kept: "2|3"},
		{kind: "INT", predicate: "v < 2 OR v IS NULL", values: "1|2|NULL", kept: "1|NULL"},
		{kind: "INT", predicate: "v IN (1, 3)", values: "1|2|3", kept: "1|3"},
		{kind: "INT", predicate: "v IS NOT NULL", values: "1|NULL", kept: "1"},
		{kind: "INT", predicate: "v = 1 AND hash(v) > 0", values: "1|2", kept: "1"},
		{kind: "BOOLEAN", predicate: "v", values: "true|false", kept: "true"},
		{kind: "UBIGINT", predicate: "v > 18446744073709551614", values: "1|18446744073709551615", kept: "18446744073709551615"},
		{kind: "DECIMAL(6,2)", predicate: "v >= 1.5", values: "1.49|1.50", kept: "1.50"},
		{kind: "DECIMAL(38,2)", predicate: "v < -1.5", values: "-1.51|-1.50", kept: "-1.51"},
		{kind: "FLOAT", predicate: "v = 0.1", values: "0.1|0.2", kept: "0.1"},
		{kind: "DOUBLE", predicate: "v <= 0.5", values: "0.5|0.6", kept: "0.5"},
		{kind: "VARCHAR", predicate: "v LIKE 'ab%'", values: "aa|ab|abz|ac", kept: "ab|abz"},
		{kind: "UUID", predicate: "v = '" + highID + "'", values: lowID + "|" + highID, kept: highID},
		{kind: "DATE", predicate: "v < TIMESTAMP '2024-01-02'", values: "2024-01-01|2024-01-03", kept: "2024-01-01"},
		{
			kind:      "TIMESTAMPTZ",
			predicate: "v::DATE = '2024-01-01'",
			values:    "2023-12-31 23:59:59|2024-01-01 23:59:59.999999|2024-01-02 00:00:00",
			kept:      "2024-01-01 23:59:59.999999",
		},
		{kind: "STRUCT(a STRUCT(b INT))", predicate: "v.a.b = 2", values: "1|2", kept: "2"},

		// What stats cannot judge rules out nothing.
		{kind: "INT", predicate: "v % 2 = 0", values: "1|2", kept: "1|2"},
		{kind: "INT", predicate: "v = 1 OR hash(v) > 0", values: "1|2", kept: "1|2"},
		{kind: "INT", predicate: "v::VARCHAR < '2'", values: "10|3", kept: "10|3"},
		{kind: "VARCHAR", predicate: "v COLLATE nocase = 'a'", values: "A|b", kept: "A|b"},
	} {
		t.Run(c.kind+" "+c.predicate, func(t *testing.T) {
			columns := columnsOf(t, "other INT, v "+c.kind)
			condition, err := planner.Condition(t.Context(), "t", columns, c.predicate)
			assert.NoError(t, err)

			leaf := schema.Leaves(columns[1])[0].Column()
			if got := mayMeet(t, condition, leaf, c.values); got != c.kept {
				t.Errorf("kept %s, want %s", got, c.kept)
			}
		})
	}

	_, err := planner.Condition(t.Context(), "t", columnsOf(t, "v INT"), "missing = 1")
	wantRefusal(t, err, "missing")
}

func TestNeedsOfAQuery(t *testing.T) {
	e := New(Options{Dirs: []string{t.TempDir()}, WithoutOptimizers: []string{"statistics_propagation"}})
	defer e.Close()
	columns := columnsOf(t, "a VARCHAR, v INT, b DATE")
	assert.NoError(t, e.With(t.Context(), func(s *Session) error { return s.Exec("CREATE TABLE t " + ColumnsSQL(columns)) }))

	for _, c := range []struct {
		query   string
		columns []int
		kept    string
	}{
		{query: "SELECT b FROM t", columns: []int{2}, kept: "1|2|3"},
		{query: "SELECT b FROM t WHERE v >= 2", columns: []int{1, 2}, kept: "2|3"},
		{query: "SELECT a FROM t WHERE v IN (1, 3)", columns: []int{0, 1}, kept: "1|3"},
		{query: "SELECT a FROM t WHERE v = 1 UNION ALL SELECT a FROM t WHERE v = 2", columns: []int{0, 1}, kept: "1|2"},
		{query: "SELECT a FROM t WHERE v = 1 UNION ALL SELECT b::VARCHAR FROM t", columns: []int{0, 1, 2}, kept: "1|2|3"},
	} {
		assert.NoError(t, e.With(t.Context(), func(s *Session) error {
			all, err := s.Needs(c.query, func([3]string) []*schema.Column { return columns })
			assert.NoError(t, err)

			needs := all[[3]string{DefaultDatabase, "main", "t"}]
			read := slices.Sorted(maps.Keys(needs.Columns))
			kept := mayMeet(t, needs.Condition, columns[1], "1|2|3")
			if !slices.Equal(read, c.columns) || kept != c.kept {
				t.Errorf("%s reads columns %v of rows %s, want %v of %s", c.query, read, kept, c.columns, c.kept)
			}
			return nil
		}))
	}
}
