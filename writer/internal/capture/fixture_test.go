package capture_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/service"
)

// fixture is a writer whose root has, as of snapshot 1, the table t with the columns id and day, partitioned by day.
type fixture struct {
	*testing.T
	writer *service.Service
}

func newFixture(t *testing.T) *fixture {
	location, err := store.Parse(t.TempDir())
	rig.Check(t, err)
	places, err := store.OpenPlaces(t.Context(), location, 0, nil)
	rig.Check(t, err)
	t.Cleanup(func() { places.Close() })
	rig.Check(t, lsm.Create(t.Context(), places.Root))
	dir, err := scratch.New(t.TempDir())
	rig.Check(t, err)
	t.Cleanup(func() { dir.Close() })

	writer, err := service.Open(t.Context(), places, service.Options{Self: &records.WriterInfo{}, Scratch: dir})
	rig.Check(t, err)
	t.Cleanup(writer.Abandon)
	rig.Check(t, writer.Init(t.Context(), "", ""))

	x := &fixture{T: t, writer: writer}
	x.commit(`{"create": {"table": "t", "columns": "id INT, day INT", "partition_by": "day"}}`)
	return x
}

func (x *fixture) commit(mutation string) {
	x.Helper()
	_, err := x.writer.Commit(x.Context(), service.Caller{}, rig.Request(x, mutation))
	rig.Check(x, err)
}

// table returns t as it is at the head.
func (x *fixture) table() *catalog.Table {
	x.Helper()
	tables, err := catalog.Ask(x.Context(), x.writer.Read, func(current *catalog.Catalog) ([]*catalog.Table, error) {
		return current.Tables(x.Context(), current.Head.Snapshot)
	})
	rig.Check(x, err)
	return tables[0]
}

func (x *fixture) wantRows(want int64) {
	x.Helper()
	if got := x.table().Rows; got != want {
		x.Errorf("the table has %d rows, want %d", got, want)
	}
}

// wantError checks that there is none if the words are empty.
func (x *fixture) wantError(err error, kind fault.Kind, words string) {
	x.Helper()
	if words == "" {
		rig.Check(x, err)
		return
	}
	if !kind.Is(err) || !strings.Contains(err.Error(), words) {
		x.Errorf("got %v (kind %v), want kind %v with %q", err, fault.KindOf(err), kind, words)
	}
}

// spell gives a response as "at 2 in 3 with 1", which is its position, snapshot and rows, or as "at 0 rejects [2]".
func spell(r *api.CaptureResponse) string {
	if len(r.Rejects) == 0 {
		return fmt.Sprintf("at %d in %d with %d", r.Position, r.Snapshot, r.Rows)
	}

	var lines []int64
	for _, reject := range r.Rejects {
		lines = append(lines, reject.Line)
	}
	return fmt.Sprintf("at %d rejects %d", r.Position, lines)
}

// capture sends a whole feed as one batch, and spells the responses.
func (x *fixture) capture(options *api.CaptureOptions, feed string) (string, error) {
	if options.Table == "" {
		options.Table = "t"
	}
	if options.Interval == nil {
		options.Interval = durationpb.New(time.Hour)
	}

	var responses []string
	err := x.writer.Capture(x.Context(), x.Context(), options, strings.NewReader(feed), func(r *api.CaptureResponse) error {
		responses = append(responses, spell(r))
		return nil
	})
	return strings.Join(responses, ", "), err
}

// stream is a capture that is fed a line at a time.
type stream struct {
	feed      *io.PipeWriter
	drain     context.CancelCauseFunc
	responses chan *api.CaptureResponse
	ended     chan error
}

// open returns once the stream has given its starting position.
func (x *fixture) open(producer string) *stream {
	x.Helper()
	feed, into := io.Pipe()
	x.Cleanup(func() { into.Close() })
	draining, drain := context.WithCancelCause(x.Context())
	s := &stream{feed: into, drain: drain, responses: make(chan *api.CaptureResponse), ended: make(chan error, 1)}

	options := &api.CaptureOptions{Table: "t", Producer: producer, Interval: durationpb.New(time.Millisecond)}
	go func() {
		s.ended <- x.writer.Capture(x.Context(), draining, options, feed, func(r *api.CaptureResponse) error {
			s.responses <- r
			return nil
		})
	}()
	rig.Check(x, s.next())
	return s
}

// next waits for a response, or else returns how the stream has ended.
func (s *stream) next() error {
	select {
	case <-s.responses:
		return nil
	case err := <-s.ended:
		return fmt.Errorf("the stream has ended: %w", err)
	}
}

// send returns when a line has been acknowledged, or has ended the stream.
func (s *stream) send(line string) error {
	if _, err := io.WriteString(s.feed, line+"\n"); err != nil {
		return err
	}
	return s.next()
}
