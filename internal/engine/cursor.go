//go:build cgo

package engine

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"time"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// handleOf returns the C library's handle of a connection, which is good until that is closed. The driver keeps it to
// itself, but can neither stream a result nor pass on a vector, so it is read from the driver's struct.
func handleOf(conn *sql.Conn) (mapping.Connection, error) {
	var handle mapping.Connection
	err := conn.Raw(func(driverConn any) error {
		handle.Ptr = reflect.ValueOf(driverConn).Elem().FieldByName("conn").FieldByName("Ptr").UnsafePointer()
		return nil
	})
	return handle, err
}

// cursor is a query that runs only as far as its result has been fetched. Its errors are DuckDB's own.
type cursor struct {
	conn      mapping.Connection
	statement mapping.PreparedStatement
	result    mapping.Result
	chunk     mapping.DataChunk
	// isRunning is set from the query's start to its end or its failure.
	isRunning bool
}

// openCursor starts a query. The connection can do nothing else until the cursor is closed.
func openCursor(conn mapping.Connection, query string) (*cursor, error) {
	c := &cursor{conn: conn}
	if mapping.Prepare(conn, query, &c.statement) == mapping.StateError {
		defer c.close()
		return nil, errors.New(mapping.PrepareError(c.statement))
	}
	if err := c.start(); err != nil {
		c.close()
		return nil, err
	}

	c.isRunning = true
	return c, nil
}

func (c *cursor) start() error {
	var pending mapping.PendingResult
	defer mapping.DestroyPending(&pending)
	if bindings.PendingPreparedStreaming(c.statement, &pending) == mapping.StateError {
		return errors.New(mapping.PendingError(pending))
	}

	if err := awaitRows(pending); err != nil {
		return err
	}
	if mapping.ExecutePending(pending, &c.result) == mapping.StateError {
		return errors.New(mapping.ResultError(&c.result))
	}
	return nil
}

// awaitRows runs a query until its first rows are ready. A fetch would do that too, but it spins while other threads
// have all the work, and so takes a whole core for as long as a scan finds nothing or waits for the store.
func awaitRows(pending mapping.PendingResult) error {
	const pause = 500 * time.Microsecond
	for {
		switch mapping.PendingExecuteTask(pending) {
		case mapping.PendingStateResultReady:
			return nil
		case mapping.PendingStateError:
			return errors.New(mapping.PendingError(pending))
		case mapping.PendingStateNoTasksAvailable:
			time.Sleep(pause)
		}
	}
}

// fetch moves on to the next chunk, and returns how many rows it has, which is 0 at the end.
func (c *cursor) fetch() (int, error) {
	mapping.DestroyDataChunk(&c.chunk)
	c.chunk = mapping.FetchChunk(c.result)
	if c.chunk.Ptr != nil {
		return int(mapping.DataChunkGetSize(c.chunk)), nil
	}

	// The end and a failure both give no chunk.
	c.isRunning = false
	if message := mapping.ResultError(&c.result); message != "" {
		return 0, errors.New(message)
	}
	return 0, nil
}

func (c *cursor) vector(column int) mapping.Vector {
	return mapping.DataChunkGetVector(c.chunk, mapping.IdxT(column))
}

// close ends the query first. DuckDB's threads would otherwise go on with it, after its statement and files are gone.
func (c *cursor) close() {
	for c.isRunning {
		mapping.Interrupt(c.conn)
		_, _ = c.fetch()
	}

	mapping.DestroyDataChunk(&c.chunk)
	mapping.DestroyResult(&c.result)
	mapping.DestroyPrepare(&c.statement)
}

// interruptOnEnd interrupts a connection once a context ends, until stop is called. It does so again and again,
// since DuckDB forgets an interruption when it starts a query.
func interruptOnEnd(ctx context.Context, conn mapping.Connection) (stop func()) {
	const interval = 20 * time.Millisecond
	stopping := make(chan struct{})
	stopped := make(chan struct{})

	forget := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			mapping.Interrupt(conn)
			select {
			case <-stopping:
				return
			case <-time.After(interval):
			}
		}
	})

	return func() {
		neverBegan := forget()
		if neverBegan {
			return
		}
		close(stopping)
		<-stopped
	}
}

// withCursor runs work on the cursor of a query, which the end of the session's context interrupts.
func (s *Session) withCursor(query string, work func(*cursor) error) error {
	conn, err := handleOf(s.conn.Conn)
	if err != nil {
		return err
	}
	defer interruptOnEnd(s.ctx, conn)()

	c, err := openCursor(conn, query)
	if err != nil {
		return s.explain(err)
	}
	defer c.close()

	err = work(c)
	if err != nil && c.isRunning {
		s.streams.stop(err) // or closing the cursor would wait for the batches that its scans wait for
	}
	return err
}

// eachChunk moves a cursor to its end, and calls visit with the count of each chunk's rows.
func (s *Session) eachChunk(c *cursor, visit func(rows int) error) error {
	for {
		rows, err := c.fetch()
		if err != nil {
			return s.explain(err)
		}
		if rows == 0 {
			return nil
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
}

// eachText runs a query whose columns are all VARCHAR, and for each row fills values and calls visit.
func (s *Session) eachText(query string, values []*string, visit func() error) error {
	return s.withCursor(query, func(c *cursor) error {
		return s.eachChunk(c, func(rows int) error { return c.visitTexts(rows, values, visit) })
	})
}

func (c *cursor) visitTexts(rows int, values []*string, visit func() error) error {
	columns := make([]textVector, len(values))
	for i := range columns {
		columns[i] = textVectorOf(c.vector(i), rows)
	}

	for row := range rows {
		for i, column := range columns {
			values[i] = column.at(row)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// textVector reads a vector of VARCHAR where it lies, since a call into C for each value would take most of the time.
type textVector struct {
	texts []cText
	// valid has a bit for each row. It is nil if no row is NULL.
	valid []uint64
}

// cText is duckdb_string_t. A short text lies in the bytes that follow its length.
type cText struct {
	length  uint32
	prefix  [4]byte
	pointer [8]byte
}

const longestInlined = 12

func textVectorOf(vector mapping.Vector, rows int) textVector {
	v := textVector{texts: unsafe.Slice((*cText)(mapping.VectorGetData(vector)), rows)}
	if mask := mapping.VectorGetValidity(vector); mask != nil {
		v.valid = unsafe.Slice((*uint64)(mask), (rows+63)/64)
	}
	return v
}

// at returns a copy of a row's text, or nil for NULL.
func (v textVector) at(row int) *string {
	if v.valid != nil && v.valid[row/64]&(1<<(row%64)) == 0 {
		return nil
	}

	text := &v.texts[row]
	start := &text.prefix[0]
	if text.length > longestInlined {
		start = *(**byte)(unsafe.Pointer(&text.pointer))
	}
	return new(string(unsafe.Slice(start, text.length)))
}
