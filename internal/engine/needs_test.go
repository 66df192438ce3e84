package engine

import (
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestWhichScansALimitMayEnd(t *testing.T) {
	e := New(Options{Dirs: []string{t.TempDir()}, WithoutOptimizers: MisleadingOptimizers})
	defer e.Close()
	columns := columnsOf(t, "a VARCHAR, v INT, b DATE")

	assert.NoError(t, e.With(t.Context(), func(s *Session) error {
		assert.NoError(t, s.Exec("CREATE TABLE t "+ColumnsSQL(columns)))

		for _, c := range []struct {
			query   string
			scans   int
			mayStop bool
		}{
			{query: "FROM t", scans: 1},
			{query: "FROM t LIMIT 3", scans: 1, mayStop: true},
			{query: "FROM t WHERE v > 1 LIMIT 3 OFFSET 5", scans: 1, mayStop: true},
			{query: "SELECT sum(v) FROM (FROM t LIMIT 3)", scans: 1, mayStop: true},
			{query: "FROM t x JOIN t y ON x.v = y.v + 1 LIMIT 3", scans: 2, mayStop: true},
			{query: "FROM t ORDER BY v LIMIT 3", scans: 1},
			{query: "SELECT a, sum(v) FROM t GROUP BY a LIMIT 3", scans: 1},
			{query: "SELECT DISTINCT a FROM t LIMIT 3", scans: 1},
		} {
			all, err := s.Needs(c.query, func([3]string) []*schema.Column { return columns })
			if err != nil {
				t.Fatalf("%s: %v", c.query, err)
			}

			needs := all[[3]string{DefaultDatabase, "main", "t"}]
			if needs.Scans != c.scans || needs.MayStop != c.mayStop {
				t.Errorf("%s has %d scans, and MayStop is %t", c.query, needs.Scans, needs.MayStop)
			}
		}
		return nil
	}))
}
