package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/model/names"
)

func TestAppenderKeepsValuesExactly(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		must(t, s.Exec("CREATE TABLE t (n BIGINT, s VARCHAR, b BOOLEAN, moment TIMESTAMPTZ, id UUID)"))
		a, err := s.Appender(DefaultDatabase, "t")
		must(t, err)

		moment := time.Date(2024, 2, 29, 13, 0, 0, 5000, time.FixedZone("", 3600))
		must(t, a.Add(int64(1)<<62+1, "it's", true, moment, uuid.UUID{15: 0xff}))
		must(t, a.Add(2, new("pointed to"), new(false), nil, nil))
		must(t, a.Add(uint32(3), (*string)(nil), nil, nil, nil))
		must(t, a.Close())

		wantRows(t, s, "SELECT concat_ws('|', n, s, b, moment, id) FROM t",
			"4611686018427387905|it's|true|2024-02-29 12:00:00.000005+00|00000000-0000-0000-0000-0000000000ff",
			"2|pointed to|false",
			"3")
	})
}

func TestAppendersShareATransactionInAnAttachedFile(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		must(t, s.Exec("ATTACH "+names.Literal(dir+"/lake.db")+" AS lake; USE lake; BEGIN; CREATE TABLE a (n BIGINT); CREATE TABLE b (n BIGINT)"))
		a, err := s.Appender("lake", "a")
		must(t, err)
		b, err := s.Appender("lake", "b")
		must(t, err)

		for n := range 5000 {
			must(t, a.Add(n))
			must(t, b.Add(-n))
		}
		must(t, a.Close())
		must(t, b.Close())
		wantRows(t, s, "SELECT sum(n)::VARCHAR FROM a UNION ALL SELECT sum(n)::VARCHAR FROM b", "12497500", "-12497500")

		s.Rollback()
		wantRows(t, s, "SELECT table_name FROM duckdb_tables()")
	})
}

func TestAppenderReportsFailures(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		if _, err := s.Appender(DefaultDatabase, "t"); err == nil {
			t.Error("a missing table was opened")
		}

		must(t, s.Exec("CREATE TABLE t (n BIGINT PRIMARY KEY)"))
		a, err := s.Appender(DefaultDatabase, "t")
		must(t, err)
		if err := a.Add(1, 2); err == nil {
			t.Error("a row with too many values was added")
		}

		must(t, a.Add(1))
		must(t, a.Add(1))
		if err := a.Close(); err == nil || !strings.Contains(err.Error(), "duplicate key") {
			t.Errorf("closing after a duplicate key gave %v", err)
		}
	})
}
