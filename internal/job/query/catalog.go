package query

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// A query about the catalog is DuckDB's to answer, once it has been given every table, empty, and every view.

func asksOfCatalog(q *engine.Query) bool {
	return q.Shows || slices.ContainsFunc(q.Tables, isOfCatalog)
}

func isOfCatalog(path []string) bool {
	return len(path) >= 2 && names.Fold(path[len(path)-2]) == "information_schema"
}

func (r *resolver) answerOfCatalog(ctx context.Context, s *engine.Session, q *engine.Query, out Output) error {
	for _, path := range q.Tables {
		if !isOfCatalog(path) {
			return fault.Invalid.Errorf("a query about the catalog cannot also read the table %s; ask two queries", path[len(path)-1])
		}
	}

	points, err := r.allPoints(ctx)
	if err != nil {
		return err
	}
	for _, point := range points {
		if err := r.declareEmpty(ctx, s, point); err != nil {
			return err
		}
	}
	return out(s, q.SQL)
}

// allPoints returns the point of the whole lake, or of each root that stands beside others.
func (r *resolver) allPoints(ctx context.Context) (points []snapshots.Point, err error) {
	lakes := []*snapshots.Lake{r.roots.Whole()}
	if lakes[0] == nil {
		lakes = nil
		for _, root := range r.roots.All() {
			lakes = append(lakes, root.Lake())
		}
	}

	for _, lake := range lakes {
		if r.label == "" {
			head, err := lake.Head(ctx)
			if err != nil {
				return nil, err
			}
			r.fixSnapshots(head)
		}
		if point := r.fixedPoint(lake); len(point.Parts) > 0 {
			points = append(points, point)
		}
	}
	return points, nil
}

// declareEmpty leaves out what cannot be queried, with a warning.
func (r *resolver) declareEmpty(ctx context.Context, s *engine.Session, point snapshots.Point) error {
	database := r.databaseOf(point.Lake)
	statements, err := creations(ctx, point)
	if err != nil {
		return err
	}
	if err := s.In(database, func() error { return s.Exec(statements) }); err != nil {
		return err
	}

	_, views, broken, err := point.Definitions(ctx) // which by now knows every table that is unreadable
	if err != nil {
		return err
	}
	for _, view := range views {
		if err := declareWithComment(s, View{Name: Name{Database: database, Table: view.Name}, View: view.View}); err != nil {
			return err
		}
	}
	for _, left := range broken {
		r.roots.Options.Logger.Warn(left.Name.String()+" is left out", "reason", left.Reason)
	}
	return nil
}

// creations is the statements that make a point's schemas and tables.
func creations(ctx context.Context, point snapshots.Point) (string, error) {
	schemas, err := point.Schemas(ctx)
	if err != nil {
		return "", err
	}
	tables, _, _, err := point.Definitions(ctx)
	if err != nil {
		return "", err
	}

	var statements strings.Builder
	statements.WriteString(names.CreateSchema(names.DefaultSchema))
	for _, schema := range schemas {
		statements.WriteString(names.CreateSchema(schema.GetName()))
	}
	for _, name := range tables {
		table, err := point.Table(ctx, name)
		if errors.Is(err, snapshots.ErrUnreadable) {
			continue
		}
		if err != nil {
			return "", err
		}
		statements.WriteString(describe.CreateTable(table))
	}
	return statements.String(), nil
}

func declareWithComment(s *engine.Session, view View) error {
	if err := view.Declare(s); err != nil {
		return err
	}
	if view.Comment == "" { // DuckDB refuses an empty statement
		return nil
	}
	return s.In(view.Name.Database, func() error { return s.Exec(names.CommentOnView(view.Name.Table, view.Comment)) })
}

// tableNames lists the tables and views by their dotted names. From, if given, is a schema, a root, or both.
// It opens none of them.
func (r *resolver) tableNames(ctx context.Context, from []string) (list [][]string, err error) {
	points, err := r.allPoints(ctx)
	if err != nil {
		return nil, err
	}

	isFound := len(from) == 0
	for _, point := range points {
		database := r.databaseOf(point.Lake)
		schemas, err := point.Schemas(ctx)
		if err != nil {
			return nil, err
		}

		for _, schema := range schemas {
			if !isNamedBy(from, database, schema.GetName()) {
				continue
			}
			isFound = true
			members, err := point.Names(ctx, schema.GetName())
			if err != nil {
				return nil, err
			}
			list = append(list, pathsOf(database, schema.GetName(), members)...)
		}
	}

	if !isFound {
		return nil, fault.NotFound.Errorf("there is no schema or root %s", names.Join(from...))
	}
	return list, nil
}

func isNamedBy(from []string, database, schema string) bool {
	switch len(from) {
	case 0:
		return true
	case 1:
		return names.Fold(from[0]) == names.Fold(schema) || names.Fold(from[0]) == names.Fold(database)
	default:
		return names.Fold(from[0]) == names.Fold(database) && names.Fold(from[1]) == names.Fold(schema)
	}
}

// pathsOf leaves out the parts that a query could.
func pathsOf(database, schema string, members []catalog.Name) (paths [][]string) {
	var prefix []string
	switch {
	case database != engine.DefaultDatabase:
		prefix = []string{database, schema}
	case schema != names.DefaultSchema:
		prefix = []string{schema}
	}

	for _, member := range members {
		paths = append(paths, slices.Concat(prefix, []string{member.GetName()}))
	}
	return paths
}
