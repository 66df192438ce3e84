package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAppenderKeepsValuesExactly(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		assert.NoError(t, s.Exec("CREATE TABLE t (n BIGINT, s VARCHAR, b BOOLEAN, moment TIMESTAMPTZ, id UUID)"))
		a, err := s.Appender(DefaultDatabase, "t")
		assert.NoError(t, err)

		moment := time.Date(2024, 2, 29, 13, 0, 0, 5000, time.FixedZone("", 3600))
		assert.NoError(t, a.Add(int64(1)<<62+1, "it's", true, moment, uuid.UUID{15: 0xff}))
		assert.NoError(t, a.Add(2, new("pointed to"), new(false), nil, nil))
		assert.NoError(t, a.Add(uint32(3), (*string)(nil), nil, nil, nil))
		assert.NoError(t, a.Close())

		wantRows(t, s, "SELECT concat_ws('|', n, s, b, moment, id) FROM t",
			"4611686018427387905|it's|true|2024-02-29 12:00:00.000005+00|00000000-0000-0000-0000-0000000000ff",
			"2|pointed to|false",
			"3")
	})
}

func TestAppendersShareATransactionInAnAttachedFile(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		assert.NoError(t, s.Exec("ATTACH "+names.Literal(dir+"/lake.db")+" AS lake; USE lake; BEGIN; CREATE TABLE a (n BIGINT); CREATE TABLE b (n BIGINT)"))
		a, err := s.Appender("lake", "a")
		assert.NoError(t, err)
		b, err := s.Appender("lake", "b")
		assert.NoError(t, err)

		for n := range 5000 {
			assert.NoError(t, a.Add(n))
			assert.NoError(t, b.Add(-n))
		}
		assert.NoError(t, a.Close())
		assert.NoError(t, b.Close())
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

		assert.NoError(t, s.Exec("CREATE TABLE t (n BIGINT PRIMARY KEY)"))
		a, err := s.Appender(DefaultDatabase, "t")
		assert.NoError(t, err)
		if err := a.Add(1, 2); err == nil {
			t.Error("a row with too many values was added")
		}

		assert.NoError(t, a.Add(1))
		assert.NoError(t, a.Add(1))
		if err := a.Close(); err == nil || !strings.Contains(err.Error(), "duplicate key") {
			t.Errorf("closing after a duplicate key gave %v", err)
		}
	})
}
