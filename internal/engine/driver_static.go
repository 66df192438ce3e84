//go:build !cgo

package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
)

// Available says why this build has no engine.
func Available() error {
	return errors.New("this needs DuckDB, which the static build of rlfs leaves out; use the full build (CGO_ENABLED=1), here or as the root's writer")
}

func openDuckDB() (*sql.DB, error) { return nil, Available() }

func registerFunctions(context.Context, *sql.DB) error { return Available() }

func (*Session) eachText(string, []*string, func() error) error { return Available() }

// WriteArrow needs DuckDB.
func (*Session) WriteArrow(string, io.Writer, bool) error { return Available() }

// driverAppender stands in for the driver's. None is ever made, since no session can start.
type driverAppender struct{}

func newDriverAppender(driver.Conn, string, string) (*driverAppender, error) { return nil, Available() }

func (*driverAppender) AppendRow(...driver.Value) error { return Available() }

func (*driverAppender) CloseWithCancel(context.Context) error { return Available() }
