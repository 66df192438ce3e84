package engine

import (
	"cmp"
	"crypto/rand"

	"github.com/rlfs/rlfs/internal/model/names"
)

// DeclareView makes a view, and its schema, in the session's current database.
func (s *Session) DeclareView(name names.Table, query string, columnNames []string) error {
	return s.Exec(names.CreateSchema(name.Schema) + names.CreateView(name, query, columnNames))
}

// DefaultDatabase is the one that a session starts in.
const DefaultDatabase = "memory"

// In runs work with an in-memory database, made if need be, as the current one. DefaultDatabase changes nothing.
func (s *Session) In(database string, work func() error) error {
	if database == DefaultDatabase {
		return work()
	}

	name := names.Identifier(database)
	outer := cmp.Or(s.database, DefaultDatabase)
	s.database = database
	defer func() { // a statement that is interrupted may have had its effect
		s.database = outer
		s.cleanUp("USE " + names.Identifier(outer))
	}()

	if err := s.Exec("ATTACH IF NOT EXISTS ':memory:' AS " + name + "; USE " + name); err != nil {
		return err
	}
	return work()
}

// InTemporary runs work with a new in-memory database as the current one. The database would outlast the
// session, so it is dropped afterwards even if the session's context has ended.
func (s *Session) InTemporary(work func() error) error {
	database := rand.Text()
	defer s.Detach(database)
	return s.In(database, work)
}

// Detach drops an in-memory database, if there is one of the name, even if the session's context has ended.
func (s *Session) Detach(database string) {
	s.cleanUp("DETACH DATABASE IF EXISTS " + names.Identifier(database))
}
