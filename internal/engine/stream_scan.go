//go:build cgo

package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// functionColumns are the stream's, after one that is always NULL. A scan that needs no column is given the first
// by DuckDB, and must not fetch a real one for that.
func (s *openStream) functionColumns() []*schema.Column {
	filler := &schema.Column{Name: UnusedName(s.Columns, "filler"), Kind: schema.Boolean}
	return append([]*schema.Column{filler}, s.Columns...)
}

// declareColumns takes the types from a query, since only SQL can spell them all.
func (s *openStream) declareColumns(info mapping.BindInfo) error {
	conn, handle, err := s.owner.connect()
	if err != nil {
		return err
	}
	defer conn.Close()

	columns := s.functionColumns()
	var statement mapping.PreparedStatement
	defer mapping.DestroyPrepare(&statement)
	if mapping.Prepare(handle, EmptySQL(columns), &statement) == mapping.StateError {
		return errors.New(mapping.PrepareError(statement))
	}

	for i, c := range columns {
		columnType := mapping.PreparedStatementColumnLogicalType(statement, mapping.IdxT(i))
		mapping.BindAddResultColumn(info, c.Name, columnType)
		mapping.DestroyLogicalType(&columnType)
	}
	return nil
}

func (all *streams) connect() (*sql.Conn, mapping.Connection, error) {
	conn, err := all.db.Conn(all.ctx)
	if err != nil {
		return nil, mapping.Connection{}, err
	}
	handle, err := handleOf(conn)
	if err != nil {
		conn.Close()
		return nil, mapping.Connection{}, err
	}
	return conn, handle, nil
}

// streamScan is one scan of a stream, which any number of batchReaders share.
type streamScan struct {
	owner *streams
	// list selects the scan's columns from a batch, and width counts them.
	list   string
	width  int
	pass   Pass
	cancel context.CancelFunc
}

// newScan takes positions among functionColumns.
func (s *openStream) newScan(wanted []int) *streamScan {
	columns := s.functionColumns()
	needed := map[int]bool{}
	list := make([]string, len(wanted))
	for i, position := range wanted {
		value := "NULL"
		if position > 0 {
			value = names.Identifier(columns[position].Name)
			needed[position-1] = true
		}
		// A vector is passed on unchecked, so it must have just the type that was declared.
		list[i] = "CAST(" + value + " AS " + ReadType(columns[position]) + ")"
	}

	ctx, cancel := context.WithCancel(s.owner.ctx)
	return &streamScan{owner: s.owner, list: strings.Join(list, ", "), width: len(list), pass: s.Scan(ctx, needed), cancel: cancel}
}

func (s *streamScan) close() {
	s.cancel()
	s.pass.Close()
}

// batchReader reads a scan's batches for one of DuckDB's threads, with DuckDB's Parquet reader on a connection of its own.
type batchReader struct {
	conn   *sql.Conn
	handle mapping.Connection
	// batch and cursor are nil between batches.
	batch  *Batch
	cursor *cursor
	// left counts the rows of the batch that are still to come.
	left int64
}

// read makes out share the vectors of the next chunk. It leaves out empty at the end of the scan.
func (r *batchReader) read(scan *streamScan, out mapping.DataChunk) error {
	for {
		if r.cursor == nil {
			more, err := r.startBatch(scan)
			if err != nil || !more {
				return err
			}
		}

		rows, err := r.cursor.fetch()
		if err != nil {
			return duckDBError{err}
		}
		if rows > 0 {
			r.left -= int64(rows)
			for i := range scan.width {
				mapping.VectorReferenceVector(mapping.DataChunkGetVector(out, mapping.IdxT(i)), r.cursor.vector(i))
			}
			mapping.DataChunkSetSize(out, mapping.IdxT(rows))
			return nil
		}

		if r.left != 0 {
			return fmt.Errorf("some data files gave %d rows, not the %d on record", r.batch.Rows-r.left, r.batch.Rows)
		}
		r.endBatch()
	}
}

// startBatch reports whether there was another.
func (r *batchReader) startBatch(scan *streamScan) (bool, error) {
	var err error
	r.batch, err = scan.pass.Next()
	if err != nil || r.batch == nil {
		return false, err
	}
	r.left = r.batch.Rows

	if r.conn == nil {
		r.conn, r.handle, err = scan.owner.connect()
		if err != nil {
			return false, err
		}
	}
	r.cursor, err = openCursor(r.handle, "SELECT "+scan.list+" FROM "+ReadSQL(r.batch.Paths))
	if err != nil {
		return false, duckDBError{err}
	}
	return true, nil
}

func (r *batchReader) endBatch() {
	if r.cursor != nil {
		r.cursor.close()
		r.cursor = nil
	}
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *batchReader) close() {
	r.endBatch()
	if r.conn != nil {
		r.conn.Close()
	}
}
