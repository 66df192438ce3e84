package engine

import (
	"context"

	"github.com/rlfs/rlfs/internal/model/names"
)

// DeclareView makes a view, and its schema, in the session's current database.
func (s *Session) DeclareView(name names.Table, query string, columnNames []string) error {
	return s.Exec("CREATE SCHEMA IF NOT EXISTS " + names.Identifier(name.Schema) + "; " + names.CreateView(name, query, columnNames))
}

// DefaultDatabase is the one that a session starts in.
const DefaultDatabase = "memory"

// In runs work with an in-memory database, made if need be, as the current one.
func (s *Session) In(database string, work func() error) error {
	if database == DefaultDatabase {
		return work()
	}
	if err := s.Exec("ATTACH IF NOT EXISTS ':memory:' AS " + names.Identifier(database) + "; USE " + names.Identifier(database)); err != nil {
		return err
	}
	defer s.conn.ExecContext(context.WithoutCancel(s.ctx), "USE "+DefaultDatabase) //nolint:errcheck // it always exists
	return work()
}
