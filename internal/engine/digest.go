package engine

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// BandLeaves is the most leaf columns that a query should take at once. It holds 2,048 values of each, at every step.
const BandLeaves = 1024

// Digests returns a table that has, for each row of a source, a digest of its values as content, and one
// more expression as n. It lasts until the next call. A row could be too long to keep, and a digest is not.
func (s *Session) Digests(source string, columns []*schema.Column, n string) (string, error) {
	var tables, digests []string
	for i, band := range bands(columns) {
		table := fmt.Sprint("temp.digests", i)
		tables = append(tables, table)
		digests = append(digests, table+".content")

		// A sort key spells any value exactly.
		digest := "unhex(sha256(create_sort_key(struct_pack(" + NamesSQL(band) + "), 'ASC NULLS LAST')))"
		err := s.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s AS SELECT %s AS n, %s AS content FROM %s", table, n, digest, source))
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("(SELECT %s.n, %s AS content FROM %s)", tables[0], strings.Join(digests, " || "), strings.Join(tables, " POSITIONAL JOIN ")), nil
}

func bands(columns []*schema.Column) (all [][]*schema.Column) {
	leaves := BandLeaves
	for _, c := range columns {
		if leaves >= BandLeaves {
			all = append(all, nil)
			leaves = 0
		}
		all[len(all)-1] = append(all[len(all)-1], c)
		leaves += len(schema.Leaves(c))
	}
	return all
}
