package engine

import (
	"os"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestWriteGivesEachPartitionItsOwnFile(t *testing.T) {
	for _, c := range []struct {
		kind, key, values string
		// want has, for each file, the positions of its values.
		want []string
	}{
		{kind: "VARCHAR", key: "v", values: "'a/b', 'A/B', '', NULL, 'NULL', 'a/b', repeat('x', 300)", want: []string{"1 6", "2", "3", "4", "5", "7"}},
		{kind: "DOUBLE", key: "v", values: "'0.0', '-0.0', 'nan', '1'", want: []string{"1 2", "3", "4"}},
		{kind: "DATE", key: "month(v)", values: "'2024-01-31', '2024-02-01', '2024-01-01', '2025-01-01'", want: []string{"1 3", "2", "4"}},
		{kind: "TIMESTAMP_NS", key: "day(v)", values: "'1969-12-31 23:59:59.999999999', '1969-12-31', '1970-01-01'", want: []string{"1 2", "3"}},
		{kind: "BIGINT", key: "bucket(1, v)", values: "1, 2, NULL", want: []string{"1 2", "3"}},
	} {
		t.Run(c.kind+" by "+c.key, func(t *testing.T) {
			columns := columnsOf(t, "p0 INT, v "+c.kind) // the first has the name that Write would like for a key
			keys, err := ddl.ParsePartitions(columns, c.key)
			assert.NoError(t, err)
			out := Output{Columns: columns, Partitions: []partitioning.Key{{PartitionKey: keys[0], Column: columns[1]}}}

			inSession(t, func(s *Session, dir string) {
				files, err := s.Write("SELECT n, v FROM unnest(["+c.values+"]) WITH ORDINALITY AS t(v, n)", dir+"/out", out)
				assert.NoError(t, err)

				got := make([]string, len(files))
				for i := range files {
					assert.NoError(t, s.Row("SELECT string_agg(p0::VARCHAR, ' ' ORDER BY p0) FROM "+ReadSQL(files[i:i+1]), &got[i]))
				}
				slices.Sort(got)
				if !slices.Equal(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestWriteRefusesWhatParquetWouldChange(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		for _, c := range []struct{ kind, value, words string }{
			{kind: "INTERVAL", value: "INTERVAL 1 MICROSECOND", words: "column v: 00:00:00.000001 cannot be stored"},
			{kind: "INTERVAL", value: "INTERVAL '-1' DAY", words: "cannot be stored"},
			{kind: "INTERVAL", value: "INTERVAL 1194 HOURS", words: "cannot be stored"},
			{kind: "STRUCT(a INT, b INTERVAL[])", value: "{a: 1, b: [INTERVAL '-1' MONTH]}", words: "cannot be stored"},
			{kind: "TIMETZ", value: "'10:00:00+02'", words: "has an offset"},
			{kind: "TINYINT", value: "range + 300 FROM range(1)", words: ", for column v"},
		} {
			_, err := s.Write("SELECT "+c.value, dir+"/out", Output{Columns: columnsOf(t, "v "+c.kind)})
			wantRefusal(t, err, c.words)
			if _, err := os.Stat(dir + "/out"); err == nil {
				t.Fatal("the failed write left a file")
			}
		}
	})
}

func TestDealGivesEachValueItsOwnFiles(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		lots, err := s.Deal("SELECT range::VARCHAR AS n, range % 2 AS lot FROM range(5)", dir+"/out", "lot")
		assert.NoError(t, err)
		if len(lots) != 2 {
			t.Fatalf("got %q", lots)
		}
		wantRows(t, s, "FROM "+ReadSQL(lots[0]), "0", "2", "4")
		wantRows(t, s, "FROM "+ReadSQL(lots[1]), "1", "3")
	})
}

func TestUnusedNameIgnoresCase(t *testing.T) {
	if got := UnusedName([]*schema.Column{{Name: "Row"}, {Name: "row_"}}, "row"); got != "row__" {
		t.Errorf("got %s", got)
	}
}
