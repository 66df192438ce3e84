package engine

import (
	"context"
	"crypto/rand"
	"database/sql"
	"sync"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Stream is a table whose files are made while a query reads them, so that they need never all be there at once.
type Stream struct {
	Columns []*schema.Column
	// Rows guides the order of joins. It may be a guess.
	Rows int64
	// Scan begins a pass over the table. The pass needs only the columns at some positions, which may be none.
	// A query makes any number of passes, some at the same time, and may leave one unfinished.
	Scan func(ctx context.Context, columns map[int]bool) Pass
}

// Pass goes once through a stream. Its context ends when no more is wanted of it.
type Pass struct {
	// Next returns the batches in order, and then nil. DuckDB's threads call it at the same time.
	Next func() (*Batch, error)
	// Close is called once the context has ended.
	Close func()
}

// Batch is some rows of a stream, in local Parquet files that have the pass's columns by name.
type Batch struct {
	Paths []string
	Rows  int64
	// Release is called when the files are no longer needed.
	Release func()
}

// streamFunction is the table function that reads a stream. Parse does not let users call it.
const streamFunction = "rlfs_stream"

// openStreams holds every session's streams, each by the random key that streamFunction takes.
var openStreams sync.Map

// openStream is a stream with what its scans need of their session.
type openStream struct {
	Stream
	owner *streams
}

// streams are those of one session.
type streams struct {
	// db gives the connections on which batches are read, beside the session's own.
	db *sql.DB
	// ctx ends with the session, or with the first failure of a stream, which is then its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	keys   []string
}

// OpenStream returns a query for a stream's rows, which is good until the session ends. If the stream fails, so
// does the statement that reads it, with the stream's own error, and the session can read no stream after that.
//
// Rows come in the stream's order wherever those of a table would.
func (s *Session) OpenStream(stream Stream) string {
	if s.streams == nil {
		ctx, cancel := context.WithCancelCause(s.ctx)
		s.streams = &streams{db: s.db, ctx: ctx, cancel: cancel}
	}

	key := rand.Text()
	openStreams.Store(key, &openStream{Stream: stream, owner: s.streams})
	s.streams.keys = append(s.streams.keys, key)
	return "SELECT " + NamesSQL(stream.Columns) + " FROM " + streamFunction + "(" + names.Literal(key) + ")"
}

// stop ends every pass. Like the other methods, it may be called for a session that has no streams.
func (all *streams) stop(cause error) {
	if all != nil {
		all.cancel(cause)
	}
}

// failure is why the streams have stopped, or nil.
func (all *streams) failure() error {
	if all == nil {
		return nil
	}
	return context.Cause(all.ctx)
}

func (all *streams) close() {
	if all == nil {
		return
	}

	all.cancel(nil)
	for _, key := range all.keys {
		openStreams.Delete(key)
	}
}
