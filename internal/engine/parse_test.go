package engine

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestParseFindsTheTablesThatAQueryReads(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct{ sql, tables string }{
			{sql: "SELECT 1;\n", tables: "[]"},
			{sql: "FROM b, a.b, lake.a.b, b AS again -- a comment", tables: "[[a b] [b] [lake a b]]"},
			{sql: "SELECT (FROM a) FROM range(3) WHERE 1 IN (FROM b) UNION FROM c", tables: "[[a] [b] [c]]"},
			{sql: "FROM 'a.csv'", tables: "[[a.csv]]"},
			{sql: "DESCRIBE SELECT * FROM a", tables: "[[a]]"},

			// A WITH clause hides a table only where it is in scope.
			{sql: "WITH w AS (FROM a) FROM W", tables: "[[a]]"},
			{sql: "WITH w AS (FROM w) FROM w", tables: "[[w]]"},
			{sql: "WITH w AS (SELECT 1) FROM main.w", tables: "[[main w]]"},
			{sql: "WITH v AS (FROM w), w AS (FROM v) FROM w", tables: "[[w]]"},
			{sql: "FROM (WITH w AS (SELECT 1) FROM w), w", tables: "[[w]]"},
			{sql: "WITH RECURSIVE w AS (SELECT 1 UNION FROM w) FROM w", tables: "[]"},
			{sql: "WITH RECURSIVE w AS (FROM w UNION FROM w) FROM w", tables: "[[w]]"},
		} {
			q, err := s.Parse(c.sql)
			assert.NoError(t, err)
			if got := fmt.Sprint(q.Tables); got != c.tables {
				t.Errorf("%s reads %s, want %s", c.sql, got, c.tables)
			}
		}
	})
}

func TestParseRefusesAllButReading(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct{ sql, words string }{
			{sql: "DROP TABLE a", words: "only a SELECT"},
			{sql: "SELECT 1; SELECT 2", words: "found 2 statements"},
			{sql: "", words: "found 0 statements"},
			{sql: "SELECT 1; -- more", words: "nothing may follow"},
			{sql: "SELECT 'a\x00'", words: "NUL"},
			{sql: "SELECT FROM WHERE", words: "syntax error"},
			{sql: "FROM read_csv('a.csv')", words: "read_csv() is not allowed"},
			{sql: "WITH w AS (FROM main.READ_TEXT('a')) SELECT 1", words: "read_text() is not allowed"},
			{sql: "FROM range((SELECT count(*) FROM glob('*')))", words: "glob() is not allowed"},
			{sql: "SELECT 1 ORDER BY current_setting('threads')", words: "current_setting() is not allowed"},
			{sql: "SHOW TABLES", words: "SHOW is not supported"},
		} {
			_, err := s.Parse(c.sql)
			wantRefusal(t, err, c.words)
		}
	})
}

func TestParseExpression(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, c := range []struct {
			sql                  string
			words                []string
			everything, subquery bool
		}{
			{sql: "A > 1 AND t.s.B = 'c' -- why", words: []string{"a", "b", "s", "t"}},
			{sql: "x < 'inf'::DOUBLE AND x < 1e999", words: []string{"x"}},
			{sql: "#1 = 2", everything: true},
			{sql: "COLUMNS(*) IS NULL", everything: true},
			{sql: "a IN (SELECT 1)", words: []string{"a"}, subquery: true},
			{sql: "a IN (FROM other)", words: []string{"a"}, subquery: true},
			{sql: "EXISTS (SELECT t.*)", everything: true, subquery: true},
		} {
			q, err := s.ParseExpression(c.sql, Rewriter{})
			assert.NoError(t, err)
			words := slices.Sorted(maps.Keys(q.Words))
			if q.SQL != "("+c.sql+"\n)" || !slices.Equal(words, c.words) || q.Everything != c.everything || q.HasSubquery != c.subquery {
				t.Errorf("%s gave %q with words %q, everything: %t, subquery: %t", c.sql, q.SQL, words, q.Everything, q.HasSubquery)
			}
		}

		for _, c := range []struct{ sql, words string }{
			{sql: "a = 1, b = 2", words: "not a list"},
			{sql: "a IN (FROM read_csv('x'))", words: "not allowed"},
			{sql: "a) OR (b", words: "syntax error"},
			{sql: "a FROM t", words: "syntax error"},
		} {
			_, err := s.ParseExpression(c.sql, Rewriter{})
			wantRefusal(t, err, c.words)
		}
	})
}

func TestParseOrder(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		order, err := s.ParseOrder("a DESC, lower(b);")
		if err != nil || order != "a DESC, lower(b)\n" {
			t.Errorf("got %q and %v", order, err)
		}

		for _, order := range []string{"a LIMIT 1", "(FROM other)"} {
			_, err := s.ParseOrder(order)
			wantRefusal(t, err, "expected columns")
		}
	})
}
