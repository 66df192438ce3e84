package ducklake

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// numbered gives columns the ids 1, 2 and so on.
func numbered(columns string) []*schema.Column {
	return schema.NewDefinition(assert.Must(ddl.ParseColumns(columns))).Columns
}

// storedAs returns the columns of an inlined table that has some of a table's.
func storedAs(columns string) (stored []engine.ResultColumn) {
	for _, name := range strings.Fields("row_id begin_snapshot end_snapshot " + columns) {
		stored = append(stored, engine.ResultColumn{Name: name})
	}
	return stored
}

func TestInlinedValue(t *testing.T) {
	duck := rig.NewDuck(t)
	withDefault := numbered("a INT, added INT")[1]
	withDefault.InitialDefault = new("7")

	for _, c := range []struct {
		name              string
		column            *schema.Column
		then, stored, row string
		want              string
	}{
		{"renamed and widened", numbered("a INT, z BIGINT")[1], "a INT, b INT", "a b", "1, 2", "BIGINT,2"},
		{"stored as text", numbered("a DATE")[0], "a DATE", "a", "'2026-01-02'", "DATE,2026-01-02"},
		{"added", numbered("a INT, added INT")[1], "a INT", "a", "1", "INTEGER,NULL"},
		{"added with a default", withDefault, "a INT", "a", "1", "INTEGER,7"},
		{"named like DuckLake's own", numbered("row_id INT")[0], "row_id INT", "row_id", "5", "INTEGER,5"},
		{"beside a forgotten column", numbered("b INT")[0], "b INT", "forgotten b", "1, 2", "INTEGER,2"},
	} {
		stored := storedAs(c.stored)
		value := assert.Must(inlinedRows{then: numbered(c.then), stored: stored}.value(c.column))
		got := duck.Text("SELECT typeof(%s) AS kind, %[1]s AS value FROM (VALUES (100, 101, 102, %s))%s", value, c.row, engine.ByPosition(len(stored)))
		assert.Equal(t, c.name, got, c.want)
	}
}

func TestInlinedRowsThatLackAColumnAreRefused(t *testing.T) {
	for _, name := range []string{"a", "row_id"} {
		then := numbered(name + " INT")
		assert.FailsAs(t, assert.ErrOf(inlinedRows{then: then, stored: storedAs("x y")}.value(then[0])), fault.ErrInvalid, "it lacks the column "+name)
	}
}
