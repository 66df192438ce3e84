package tableset

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// View is a view that a query reads.
type View struct {
	Name Name
	*records.View
}

// Name is a table's or a view's in SQL. Its database is a root's name, or engine.DefaultDatabase for the session's current one.
type Name struct {
	Database string
	names.Table
}

func (n Name) String() string {
	if n.Database == engine.DefaultDatabase {
		return n.Table.String()
	}
	return names.Join(n.Database, n.Schema, n.Name)
}

// Declare makes a name stand for a query.
func (n Name) Declare(s *engine.Session, query string, columnNames []string) error {
	return s.In(n.Database, func() error { return s.DeclareView(n.Table, query, columnNames) })
}

// Declare makes a view. A catalog is no more trusted than a user, so its query is checked like theirs.
func (v View) Declare(s *engine.Session) error {
	parsed, err := s.Parse(v.Query)
	if err != nil {
		return fmt.Errorf("view %s: %w", v.Name, err)
	}
	for _, path := range parsed.Tables {
		if v.inputAt(path) == nil {
			return fault.Invalid.Errorf("view %s reads %s, which is not among its tables", v.Name, names.Join(path...))
		}
	}
	if v.Name.Database == engine.DefaultDatabase {
		return v.Name.Declare(s, parsed.SQL, v.ColumnNames)
	}

	// DuckDB would look for a table of another schema in the session's database, and not in the view's.
	query, err := s.Requalify(parsed, func(path []string) []string {
		input := v.inputAt(path)
		return []string{v.Name.Database, input.Schema, input.Name}
	})
	if err != nil {
		return fmt.Errorf("view %s: %w", v.Name, err)
	}
	return v.Name.Declare(s, query, v.ColumnNames)
}

// inputAt returns the input that a dotted name means, or nil. A bare name is looked for in the view's own schema first.
// A view never names a root.
func (v View) inputAt(path []string) *records.ViewInput {
	var found *records.ViewInput
	for _, input := range v.Inputs {
		if len(path) > 2 || !strings.EqualFold(input.Name, path[len(path)-1]) {
			continue
		}

		wanted := v.Name.Schema
		if len(path) == 2 {
			wanted = path[0]
		}
		if strings.EqualFold(input.Schema, wanted) {
			return input
		}
		if len(path) == 1 && (found == nil || strings.EqualFold(input.Schema, names.DefaultSchema)) {
			found = input
		}
	}
	return found
}
