package engine

import (
	"context"
	"database/sql"
)

// Session is one connection. Its temporary tables are its own.
type Session struct {
	// Generation changes when the engine has had to start afresh, with nothing attached.
	Generation int
	// Alone is set if the work has run out of memory before, and now has all of it, and one thread.
	Alone bool

	ctx           context.Context
	conn          *connection
	memory        int64
	memorySetting string
	// database is the current one, if In has set it.
	database string
	// dir is a folder that its queries may write to.
	dir string
	// db is the instance, and streams is nil until one is opened.
	db      *sql.DB
	streams *streams
	// invalidated is set once the instance has failed, and bystander too if another session caused that.
	invalidated bool
	bystander   bool
}

// Exec runs statements.
func (s *Session) Exec(query string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, query, args...)
	return s.explain(err)
}

// cleanUp runs a statement that undoes something, even if the session's context has ended. Its failure is
// ignored: either there is nothing left to undo, or the instance is gone.
func (s *Session) cleanUp(statement string) {
	_, _ = s.conn.ExecContext(context.WithoutCancel(s.ctx), statement)
}

// Rollback ends a transaction that has failed, even if the session's context has ended.
func (s *Session) Rollback() { s.cleanUp("ROLLBACK") }

// Row runs a query and scans its only row.
func (s *Session) Row(query string, into ...any) error {
	return s.explain(s.conn.QueryRowContext(s.ctx, query).Scan(into...))
}

// Each runs a query, and for each row scans it and calls visit.
func (s *Session) Each(query string, args, into []any, visit func() error) error {
	rows, err := s.conn.query(s.ctx, query, args)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()

	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return s.explain(rows.Err())
}

// Strings returns the only column of a query's rows.
func (s *Session) Strings(query string) ([]string, error) {
	var values []string
	var value string
	err := s.Each(query, nil, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Invalidated reports whether the session's instance has failed, so that the session can do no more.
func (s *Session) Invalidated() bool { return s.invalidated }
