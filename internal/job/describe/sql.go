package describe

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// CreateTable is the statements that make a table, empty, with its schema and its comments.
func CreateTable(table *snapshots.Table) string {
	var text strings.Builder
	name := table.Name()
	if name.Schema != names.DefaultSchema {
		text.WriteString(names.CreateSchema(name.Schema))
	}
	fmt.Fprintf(&text, "CREATE TABLE %s (\n%s\n);\n", name.SQL(), schema.ColumnsSQL(table.Columns()))

	if comment := table.Parts[0].Definition.Comment; comment != "" {
		fmt.Fprintf(&text, "COMMENT ON TABLE %s IS %s;\n", name.SQL(), names.Literal(comment))
	}
	for _, c := range table.Columns() {
		if c.Comment != "" {
			fmt.Fprintf(&text, "COMMENT ON COLUMN %s.%s IS %s;\n", name.SQL(), names.Identifier(c.Name), names.Literal(c.Comment))
		}
	}
	return text.String()
}
