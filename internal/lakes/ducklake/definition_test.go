package ducklake

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
)

func TestDefine(t *testing.T) {
	always := lakes.Life{End: lakes.Open}
	column := func(id, parent int64, name, kind string) columnRow {
		return columnRow{Life: always, id: id, parent: parent, name: name, kind: kind, nullsAllowed: true}
	}
	withDefault := func(text string, isExpression bool) []columnRow {
		row := column(1, noParent, "a", "varchar")
		row.laterDefault = &text
		row.defaultIsExpression = isExpression
		return []columnRow{row}
	}
	dropped := column(2, noParent, "gone", "int32")
	dropped.End = 1

	for _, c := range []struct {
		columns []columnRow
		want    string
	}{
		{[]columnRow{column(1, noParent, "a", "int64"), dropped}, "a BIGINT"},
		{[]columnRow{column(1, noParent, "a", "list"), column(2, 1, "item", "int32")}, "a INTEGER[]"},
		{[]columnRow{column(1, noParent, "a", "int128")}, "a DECIMAL(38,0); column a has 128-bit integers"},
		{[]columnRow{column(1, noParent, "a", "variant")}, "column a: its type, VARIANT, cannot be shown"},
		{[]columnRow{column(0, noParent, "a", "int32")}, "column a: its id is 0"},
		{withDefault("it's", false), "a VARCHAR DEFAULT 'it''s'"},
		{withDefault("'x'", true), "a VARCHAR DEFAULT 'x'"},
		{withDefault("uuid()", true), "a VARCHAR; the default of column a, uuid(), is not a constant"},
	} {
		m := &metadata{tables: map[int64]*tableRows{0: {columns: c.columns}}}
		var notices string
		definition, err := m.Define(0, 1, func(format string, args ...any) { notices += "; " + fmt.Sprintf(format, args...) })
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.ReplaceAll(strings.TrimSpace(schema.ColumnsSQL(definition.Columns)), `"`, "") + notices
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
