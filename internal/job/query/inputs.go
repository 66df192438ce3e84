// Package query finds the tables that a user's SQL names, and answers SQL straight from a lake.
package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// Inputs are what a query reads, all at one snapshot of each root.
type Inputs struct {
	Tables []Table
	// Views come after those that they read.
	Views []View
	// Snapshot is the label of the point, with each root's name if roots are named.
	Snapshot string
}

// Table is a table that a query reads.
type Table struct {
	Name Name
	*snapshots.Table
}

// View is a view that a query reads.
type View struct {
	Name Name
	*records.View
}

// Name is a table's or a view's in SQL. Its database is a root's name, or engine.DefaultDatabase for the whole lake.
type Name struct {
	Database string
	names.Table
}

// DatabaseOf is the database in which SQL finds a lake's tables.
func DatabaseOf(roots *snapshots.Roots, lake *snapshots.Lake) string {
	if lake.IsUnion() || !roots.Named() {
		return engine.DefaultDatabase
	}
	return lake.Roots()[0].Name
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
		if !v.hasInput(path) {
			return fault.Invalid.Errorf("view %s reads %s, which is not among its tables", v.Name, names.Join(path...))
		}
	}
	return v.Name.Declare(s, parsed.SQL, v.ColumnNames)
}

// hasInput reports whether a dotted name is that of one of the view's inputs. A view never names a root.
func (v View) hasInput(path []string) bool {
	return slices.ContainsFunc(v.Inputs, func(input *records.ViewInput) bool {
		switch len(path) {
		case 1:
			return strings.EqualFold(input.Name, path[0])
		case 2:
			return strings.EqualFold(input.Schema, path[0]) && strings.EqualFold(input.Name, path[1])
		}
		return false
	})
}

func (in *Inputs) declareViews(s *engine.Session) error {
	for _, view := range in.Views {
		if err := view.Declare(s); err != nil {
			return err
		}
	}
	return nil
}
