package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// script is a stream of given batches, which records what is done to it.
type script struct {
	batches []Batch
	// atEnd, if set, gives the error that follows the batches.
	atEnd func(context.Context) error

	mu sync.Mutex
	// open counts the passes and batches that have not been closed or released.
	open    int
	columns [][]int
}

// isClosed may hold only a moment after a statement has returned, since DuckDB's threads free their scans themselves.
func (sc *script) isClosed() bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.open == 0
}

func (sc *script) count(n int) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.open += n
}

func (sc *script) scan(ctx context.Context, columns map[int]bool) Pass {
	sc.mu.Lock()
	sc.columns = append(sc.columns, slices.Sorted(maps.Keys(columns)))
	sc.mu.Unlock()
	sc.count(1)

	left := make(chan Batch, len(sc.batches))
	for _, batch := range sc.batches {
		left <- batch
	}
	close(left)

	next := func() (*Batch, error) {
		batch, ok := <-left
		if !ok && sc.atEnd != nil {
			return nil, sc.atEnd(ctx)
		}
		if !ok {
			return nil, nil
		}
		sc.count(1)
		batch.Release = func() { sc.count(-1) }
		return &batch, nil
	}
	return Pass{Next: next, Close: func() { sc.count(-1) }}
}

const rowsABatch = 5000

// numbered declares the view t, of the numbers from 0 as id and as text.
func numbered(t *testing.T, s *Session, dir string, batches int) *script {
	sc := &script{}
	for i := range batches {
		path := filepath.Join(dir, fmt.Sprint(i))
		rows := fmt.Sprintf("SELECT range::VARCHAR AS text, range AS id FROM range(%d, %d)", i*rowsABatch, (i+1)*rowsABatch)
		assert.NoError(t, s.Exec("COPY ("+rows+") TO "+names.Literal(path)+" (FORMAT parquet)"))
		sc.batches = append(sc.batches, Batch{Paths: []string{path}, Rows: rowsABatch})
	}

	stream := Stream{Columns: columnsOf(t, "text VARCHAR, id BIGINT"), Rows: int64(batches * rowsABatch), Scan: sc.scan}
	assert.NoError(t, s.Exec("CREATE VIEW t AS "+s.OpenStream(stream)))
	return sc
}

// streamed returns the only column of a query's rows, and those before a failure.
func streamed(s *Session, query string) ([]string, error) {
	var rows []string
	err := s.StreamRows(query, make([]ResultColumn, 1), false, func(values []*string) error {
		if values[0] == nil {
			values[0] = new("NULL")
		}
		rows = append(rows, *values[0])
		return nil
	})
	return rows, err
}

func TestAStreamKeepsItsOrderOnManyThreads(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		assert.NoError(t, s.Exec("SET GLOBAL threads = 8"))
		sc := numbered(t, s, dir, 20)

		for _, query := range []string{"SELECT id FROM t", "SELECT id FROM t WHERE text <> 'x' LIMIT 100000", "SELECT row_number() OVER () - 1 + id - id FROM t"} {
			rows, err := streamed(s, query)
			assert.NoError(t, err)
			assert.Equal(t, "the rows", len(rows), 20*rowsABatch)
			for i, row := range rows {
				if row != fmt.Sprint(i) {
					t.Fatalf("%s: row %d is %s", query, i, row)
				}
			}
		}
		wantRows(t, s, "SELECT count(*) FROM (SELECT id, row_number() OVER () - 1 AS n FROM t) WHERE id <> n", "0")
		wantRows(t, s, "SELECT id FROM t LIMIT 2 OFFSET 77777", "77777", "77778")
		rig.Eventually(t, "nothing was left open", sc.isClosed)
	})
}

func TestEachScanOfAStreamAsksForItsOwnColumns(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		sc := numbered(t, s, dir, 2)

		wantRows(t, s, "SELECT concat_ws(' ', (SELECT max(text) FROM t), (SELECT max(id) FROM t), (SELECT count(*) FROM t))", "9999 9999 10000")
		slices.SortFunc(sc.columns, slices.Compare)
		assert.Equal(t, "the columns", fmt.Sprint(sc.columns), "[[] [0] [1]]")
	})
}

func TestThePlannerKnowsAStreamsRows(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		numbered(t, s, dir, 3)

		var kind, plan string
		assert.NoError(t, s.Row("EXPLAIN (FORMAT json) FROM t", &kind, &plan))
		if !strings.Contains(plan, "15000") {
			t.Errorf("the plan is %s", plan)
		}
	})
}

func TestAStreamThatFailsNeverLooksEnded(t *testing.T) {
	lost := fault.NotFound.Errorf("the object is lost")

	for name, c := range map[string]struct {
		spoil func(*script)
		want  string
	}{
		"its own error": {
			spoil: func(sc *script) { sc.atEnd = func(context.Context) error { return lost } },
			want:  lost.Error(),
		},
		"too few rows": {
			spoil: func(sc *script) { sc.batches[1].Rows++ },
			want:  "gave 5000 rows, not the 5001 on record",
		},
		"no Parquet": {
			spoil: func(sc *script) { assert.NoError(t, os.Truncate(sc.batches[1].Paths[0], 100)) },
			want:  "magic bytes",
		},
	} {
		for _, query := range []string{"SELECT id FROM t", "SELECT sum(id) FROM t"} {
			t.Run(name+" "+query, func(t *testing.T) {
				inSession(t, func(s *Session, dir string) {
					sc := numbered(t, s, dir, 2)
					c.spoil(sc)

					_, err := streamed(s, query)
					assert.Fails(t, err, c.want)
					assert.Equal(t, "whether it is the stream's error", errors.Is(err, lost), sc.atEnd != nil)
					rig.Eventually(t, "nothing was left open", sc.isClosed)
				})
			})
		}
	}
}

func TestAStreamThatWaitsEndsWithItsSession(t *testing.T) {
	dir := t.TempDir()
	e := New(Options{Dirs: []string{dir}})
	defer e.Close()
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")

	err := e.With(ctx, func(s *Session) error {
		numbered(t, s, dir, 1).atEnd = func(ctx context.Context) error {
			cancel(interrupted)
			<-ctx.Done()
			return ctx.Err()
		}
		return assert.ErrOf(streamed(s, "SELECT sum(id) FROM t"))
	})
	assert.FailsAs(t, err, interrupted, "interrupted")
}

// Each engine is closed straight after its statement, so a thread that still used the statement would crash the test.
func TestAStreamThatIsCutShortLeavesNothingRunning(t *testing.T) {
	cut := errors.New("cut short")
	queries := []string{
		"SELECT text FROM t",
		"SELECT a.text FROM t a JOIN t b USING (id)",
		"SELECT id FROM t UNION ALL SELECT id FROM t LIMIT 90000",
	}

	for _, by := range []string{"its reader", "its context", "its stream"} {
		for _, query := range queries {
			dir := t.TempDir()
			e := New(Options{Dirs: []string{dir}})
			ctx, cancel := context.WithCancelCause(t.Context())

			var sc *script
			err := e.With(ctx, func(s *Session) error {
				assert.NoError(t, s.Exec("SET GLOBAL threads = 8"))
				sc = numbered(t, s, dir, 12)
				visit := func([]*string) error { return nil }
				switch by {
				case "its reader":
					visit = func([]*string) error { return cut }
				case "its context":
					sc.atEnd = func(context.Context) error {
						cancel(cut)
						return context.Canceled
					}
				case "its stream":
					sc.atEnd = func(context.Context) error { return cut }
				}
				return s.StreamRows(query, make([]ResultColumn, 1), false, visit)
			})
			e.Close()
			cancel(nil)

			assert.FailsAs(t, err, cut, "cut short")
			rig.Eventually(t, "nothing was left open by "+query+", when cut short by "+by, sc.isClosed)
		}
	}
}

func TestOnlyItsSessionsOwnSQLReadsAStream(t *testing.T) {
	var query string
	inSession(t, func(s *Session, _ string) {
		query = s.OpenStream(Stream{Columns: columnsOf(t, "id INT"), Scan: new(script).scan})
		wantRows(t, s, query)
		wantRefusal(t, assert.ErrOf(s.Parse(query)), "rlfs_stream() is not allowed")
	})

	inSession(t, func(s *Session, _ string) {
		assert.Fails(t, s.Exec(query), "has ended")
	})
}

func TestRowsAreVisitedWhileTheQueryRuns(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		rows, err := streamed(s, "FROM (VALUES (''), (NULL), ('twelve bytes'), ('thirteen bytes'), ('a' || chr(0) || 'b'))")
		assert.NoError(t, err)
		assert.Equal(t, "the texts", strings.Join(rows, "|"), "|NULL|twelve bytes|thirteen bytes|a\x00b")

		enough := errors.New("enough")
		err = s.StreamRows("FROM range(1_000_000_000_000)", make([]ResultColumn, 1), false, func([]*string) error { return enough })
		assert.FailsAs(t, err, enough, "enough")

		rows, err = streamed(s, "SELECT if(range < 1_000_000, range, error('too far')) FROM range(2_000_000)")
		wantRefusal(t, err, "too far")
		if len(rows) == 0 {
			t.Error("no row came before the failure")
		}
	})
}
