package engine

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Rewriter answers for the parts of a query that only the lake can.
type Rewriter struct {
	// At returns the dotted name that stands for a table AT a version, which is a number, a name or an instant.
	At func(path []string, version string) ([]string, error)
	// Tables returns the dotted names for SHOW TABLES. From is the dotted name after FROM, if there is one.
	Tables func(from []string) ([][]string, error)
}

// Rewrite is Parse for a query that may have AT clauses, or ask which tables there are. A query with neither keeps its text.
func (s *Session) Rewrite(statement string, r Rewriter) (*Query, error) {
	q, err := s.parse(statement) // first, since an AT clause is run
	if err != nil {
		return nil, err
	}

	isChanged := false
	err = q.root.walk(nil, func(node tree, scope []string) error {
		switch {
		case node.child("at_clause") != nil:
			isChanged = true
			return s.rewriteAt(node, scope, r)
		case showsTables(node):
			isChanged = true
			return s.rewriteShow(node, r)
		}
		return nil
	})
	if err != nil || !isChanged {
		return q, err
	}

	rewritten, err := s.sqlOf(q.root)
	if err != nil {
		return nil, err
	}
	return s.parse(rewritten)
}

// sqlOf undoes syntaxOf, for the node of one query.
func (s *Session) sqlOf(query tree) (statement string, err error) {
	encoded, err := json.Marshal(tree{"error": false, "statements": []tree{{"node": query}}})
	if err != nil {
		return "", err
	}
	err = s.Row("SELECT json_deserialize_sql("+names.Literal(string(encoded))+")", &statement)
	return statement, err
}

func (s *Session) rewriteAt(table tree, scope []string, r Rewriter) error {
	path := table.child("qualified_name").texts("path")
	if isWithClause(path, scope) {
		return fault.Invalid.Errorf("%s is a WITH clause, and so has no versions; put AT after the tables that it reads", path[0])
	}
	version, err := s.versionOf(table.child("at_clause"))
	if err != nil {
		return err
	}
	path, err = r.At(path, version)
	if err != nil {
		return err
	}

	delete(table, "at_clause")
	setPath(table, path)
	return nil
}

// Requalify returns a query that has passed Parse, in which each table has the three-part name that is given for it.
func (s *Session) Requalify(q *Query, fullName func(path []string) []string) (string, error) {
	err := q.root.walk(nil, func(node tree, scope []string) error {
		path := node.child("qualified_name").texts("path")
		if node.text("type") == "BASE_TABLE" && !isWithClause(path, scope) {
			setPath(node, fullName(path))
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return s.sqlOf(q.root)
}

func setPath(table tree, path []string) {
	table["qualified_name"] = map[string]any{"path": path}
	table["catalog_name"] = path[0]
	table["schema_name"] = path[1]
	table["table_name"] = path[2]
}

// versionOf runs the expression of an AT clause.
func (s *Session) versionOf(clause tree) (string, error) {
	expression, err := s.sqlOf(tree{"type": "SELECT_NODE", "cte_map": tree{}, "select_list": []any{clause["expr"]},
		"from_table": tree{"type": "EMPTY"}, "aggregate_handling": "STANDARD_HANDLING"})
	if err != nil {
		return "", err
	}

	var version *string
	var instant *time.Time
	if clause.text("unit") == "TIMESTAMP" {
		err = s.Row("SELECT CAST(("+expression+") AS TIMESTAMPTZ)", &instant)
	} else {
		err = s.Row("SELECT CAST(("+expression+") AS VARCHAR)", &version)
	}
	switch {
	case err != nil:
		return "", err
	case instant != nil:
		return instant.UTC().Format(time.RFC3339Nano), nil
	case version == nil || *version == "":
		return "", fault.Invalid.Errorf("an AT clause needs a value, as in AT (VERSION => 7) or AT (TIMESTAMP => '2026-12-25 10:00')")
	}
	return *version, nil
}

// showsTables holds for SHOW TABLES, with or without FROM. DuckDB's own would leave out all but one schema.
func showsTables(node tree) bool {
	return node.text("show_type") == "SHOW_FROM" || node.text("show_type") == "SHOW_SPECIAL" && node.text("table_name") == `"tables"`
}

func (s *Session) rewriteShow(show tree, r Rewriter) error {
	var from []string
	if show.text("show_type") == "SHOW_FROM" {
		from = slices.DeleteFunc(show.child("qualified_name").texts("path"), func(part string) bool { return part == "" })
	}
	tables, err := r.Tables(from)
	if err != nil {
		return err
	}
	keywords, err := s.Strings("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')")
	if err != nil {
		return err
	}

	literals := make([]string, len(tables))
	for i, path := range tables {
		literals[i] = names.Literal(names.JoinForSQL(path, keywords))
	}
	list, err := s.syntaxOf("FROM (SELECT unnest([" + strings.Join(literals, ", ") + "]::VARCHAR[]) AS name)")
	if err != nil {
		return err
	}
	clear(show)
	maps.Copy(show, list.list("statements")[0].child("node").child("from_table"))
	return nil
}
