package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// BandLeaves is the most leaf columns that a query should have at once. DuckDB holds 2,048 values of each, at every step.
const BandLeaves = 1024

// Digests returns a table that has, for each row of a source, a digest of its values as content, and one
// more expression as n. It lasts until the next call. A row could be too long to keep, and a digest is not.
func (s *Session) Digests(source string, columns []*schema.Column, n string) (string, error) {
	var tables, digests []string
	for i, band := range s.Bands(columns) {
		table := fmt.Sprint("temp.digests", i)
		tables = append(tables, table)
		digests = append(digests, table+".content")

		digest := "unhex(sha256(create_sort_key(row(" + spellingsSQL(band) + "), 'ASC NULLS LAST')))"
		err := s.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s AS SELECT %s AS n, %s AS content FROM %s", table, n, digest, source))
		if err != nil {
			return "", err
		}
	}

	content := strings.Join(digests, " || ")
	sideBySide := strings.Join(tables, " POSITIONAL JOIN ")
	return fmt.Sprintf("(SELECT %s.n, %s AS content FROM %s)", tables[0], content, sideBySide), nil
}

// spellingsSQL lists some columns, and with them all that a sort key leaves out: the sign of a zero.
func spellingsSQL(columns []*schema.Column) string {
	hasFloats := func(leaf schema.Path) bool { return schema.FamilyOf(leaf.Column()) == schema.Floats }

	var list []string
	for _, c := range columns {
		value := names.Identifier(c.Name)
		list = append(list, value)
		switch {
		case schema.FamilyOf(c) == schema.Floats:
			list = append(list, "signbit("+value+")")
		case slices.ContainsFunc(schema.Leaves(c), hasFloats):
			list = append(list, value+"::VARCHAR")
		}
	}
	return strings.Join(list, ", ")
}

// bands divides columns into runs. A run ends with the column that brings it to so many leaves.
func bands(columns []*schema.Column, most int) (all [][]*schema.Column) {
	var leaves int
	for i, c := range columns {
		if i == 0 || leaves >= most {
			all = append(all, nil)
			leaves = 0
		}
		all[len(all)-1] = append(all[len(all)-1], c)
		leaves += len(schema.Leaves(c))
	}
	return all
}
