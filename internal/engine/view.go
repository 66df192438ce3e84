package engine

import "github.com/rlfs/rlfs/internal/names"

// DeclareView makes a view, and its schema, in the session's current database.
func (s *Session) DeclareView(name names.Table, query string, columnNames []string) error {
	return s.Exec("CREATE SCHEMA IF NOT EXISTS " + names.Identifier(name.Schema) + "; " + names.CreateView(name, query, columnNames))
}
