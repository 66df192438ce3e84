package engine

import (
	"context"
	"database/sql/driver"
	"reflect"

	"github.com/google/uuid"
)

// Appender loads rows into one table, with no SQL text to build or parse. Several may be open on a session at once, and
// they join its transaction. Each must be closed before the session's work returns, and before a COMMIT.
type Appender struct {
	session *Session
	rows    *driverAppender
	// row is used again for every row.
	row []driver.Value
}

// Appender opens an appender on a table in the main schema of a database.
func (s *Session) Appender(database, table string) (*Appender, error) {
	a := &Appender{session: s}
	err := s.conn.Raw(func(conn any) error {
		var err error
		a.rows, err = newDriverAppender(conn.(driver.Conn), database, table)
		return err
	})
	if err != nil {
		return nil, s.explain(err)
	}
	return a, nil
}

// Add adds a row, which has a value for every column. A value is nil for NULL, or a number, string, []byte, bool or
// time.Time as the column needs; a pointer stands for what it points to. A UUID is a uuid.UUID, never text.
// Rows are buffered, so a broken constraint may show only in a later Add, or in Close.
func (a *Appender) Add(values ...any) error {
	if a.session.ctx.Err() != nil {
		return context.Cause(a.session.ctx)
	}

	a.row = a.row[:0]
	for _, value := range values {
		value = pointee(value)
		if id, ok := value.(uuid.UUID); ok {
			value = id[:]
		}
		a.row = append(a.row, value)
	}
	return a.session.explain(a.rows.AppendRow(a.row...))
}

// Close writes the buffered rows and frees the appender. It is needed after a failure too.
func (a *Appender) Close() error {
	return a.session.explain(a.rows.CloseWithCancel(a.session.ctx))
}

// pointee returns what a pointer points to, nil for a nil pointer, and any other value as it is.
func pointee(value any) any {
	pointer := reflect.ValueOf(value)
	if pointer.Kind() != reflect.Pointer {
		return value
	}
	if pointer.IsNil() {
		return nil
	}
	return pointer.Elem().Interface()
}
