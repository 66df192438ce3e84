package replica

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// asForOlderRows converts rows as an alter does.
var asForOlderRows = engine.Conversion{Fill: func(c *schema.Column) *string { return c.InitialDefault }}

// alters returns the statements that give the replica the table's columns.
func (s *syncer) alters() (statements []string, err error) {
	before := s.replica.mark.Parts[0].columns()
	after := s.table.Columns()
	if before == nil || !s.partsChangedAlike(evolution(before, after)) {
		return nil, errUnusable
	}

	alter := "ALTER TABLE " + s.replica.rowsTable()
	for _, c := range after {
		name, storedType := storedName(c), engine.ReadType(c)
		old := footer.Counterpart(before, c)
		switch {
		case old == nil:
			statements = append(statements, fmt.Sprintf("%s ADD COLUMN %s %s DEFAULT %s", alter, name, storedType, schema.DefaultSQL(c, c.InitialDefault)))
			s.report.Sync.ColumnsAdded++
		case !widensTo(old, c):
			return nil, errUnusable
		case !schema.SameType(old, c) || !schema.SameColumns(old.Children, c.Children):
			statements = append(statements, fmt.Sprintf("%s ALTER %s TYPE %s USING %s", alter, name, storedType, asForOlderRows.SQL(name, old, c)))
		}
	}

	for _, old := range before {
		if footer.Counterpart(after, old) == nil {
			statements = append(statements, alter+" DROP COLUMN "+storedName(old))
		}
	}
	return statements, nil
}

// partsChangedAlike reports whether the columns went through one evolution in every root of a union.
// Otherwise no one alter is right for all the replica's rows.
func (s *syncer) partsChangedAlike(first string) bool {
	for i, part := range s.table.Parts {
		if evolution(s.replica.mark.Parts[i].columns(), part.Definition.Columns) != first {
			return false
		}
	}
	return true
}

// evolution describes how some columns became others, without their ids, which differ from root to root.
// For each column and field it gives its earlier position, from 1, or for a new one its default and 0.
func evolution(before, after []*schema.Column) string {
	positions := map[int64]int{}
	for path := range schema.All(before) {
		positions[path.Column().Id] = len(positions) + 1
	}

	var description strings.Builder
	for path := range schema.All(after) {
		c := path.Column()
		position, existed := positions[c.Id]
		if !existed {
			description.WriteString(schema.DefaultSQL(c, c.InitialDefault))
		}
		fmt.Fprint(&description, position, ",")
	}
	return description.String()
}

// widensTo is false after a restore has brought back a narrower type.
func widensTo(old, c *schema.Column) bool {
	if !schema.IsNested(c) {
		return schema.Widens(old, c)
	}

	for _, child := range c.Children {
		was := footer.Counterpart(old.Children, child)
		if was != nil && !widensTo(was, child) {
			return false
		}
	}
	return true
}
