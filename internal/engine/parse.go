package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Query is what a user's SELECT refers to.
type Query struct {
	// SQL is the statement, without a final semicolon, ready to stand between parentheses.
	SQL string
	// Tables are the names after FROM, each as its dotted parts, less those of WITH clauses.
	Tables [][]string
	// Words holds, folded, every part of every column reference.
	Words map[string]bool
	// Bare holds those references that have only one part, which may be a table's name that stands for its whole row.
	Bare map[string]bool
	// Everything is set if a star or a position may stand for columns that Words lacks.
	Everything bool
	// HasSubquery is set if the plan may have a join, which need not keep the order of rows.
	HasSubquery bool
	// Shows is set if it has a SHOW, of tables, schemas or databases.
	Shows bool

	root tree
}

var (
	// harmlessTables are the table functions that make rows out of their arguments alone.
	harmlessTables = []string{"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
	// harmfulScalars are the functions that would reach past the query.
	harmfulScalars = []string{"json_serialize_plan", "getenv", "current_setting", "write_log", "nextval", "currval", "setseed"}
	// harmlessQueries are the kinds of query that only read.
	harmlessQueries = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
)

var errNotSelect = fault.Invalid.Errorf("only a SELECT can be run here")

// Parse checks that a user's SQL is one SELECT that can only read, and only the tables that it names.
// The caller must see to it that each of those is a table of the lake.
func (s *Session) Parse(statement string) (*Query, error) {
	q, err := s.parse(statement)
	if err != nil {
		return nil, err
	}
	if q.Shows {
		return nil, fault.Invalid.Errorf("SHOW is not supported here, but rlfs sql answers it; to see a table's columns, write DESCRIBE and its name")
	}
	return q, nil
}

func (s *Session) parse(statement string) (*Query, error) {
	statement = strings.TrimRight(statement, "; \t\r\n")
	root, err := s.syntaxOf(statement)
	if err != nil {
		return nil, err
	}
	statements := root.list("statements")
	if len(statements) != 1 {
		return nil, fault.Invalid.Errorf("expected one SELECT, but found %d statements", len(statements))
	}

	// The newline ends any final comment, which would swallow a closing parenthesis.
	q := &Query{SQL: statement + "\n", Words: map[string]bool{}, Bare: map[string]bool{}, root: statements[0].child("node")}
	if _, err := s.syntaxOf("SELECT * FROM (" + q.SQL + ")"); err != nil {
		return nil, fault.Invalid.Errorf("nothing may follow the statement's semicolon: %w", err)
	}

	if err := statements[0].walk(nil, q.inspect); err != nil {
		return nil, err
	}
	slices.SortFunc(q.Tables, slices.Compare)
	q.Tables = slices.CompactFunc(q.Tables, slices.Equal)
	return q, nil
}

// inspect refuses a node that could do more than read tables, and otherwise notes what it refers to.
func (q *Query) inspect(node tree, scope []string) error {
	if err := checkHarmless(node); err != nil {
		return err
	}

	switch node.text("type") {
	case "BASE_TABLE":
		path := node.child("qualified_name").texts("path")
		if !isWithClause(path, scope) {
			q.Tables = append(q.Tables, path)
		}
	case "COLUMN_REF":
		parts := node.texts("column_names")
		for _, part := range parts {
			q.Words[names.Fold(part)] = true
		}
		if len(parts) == 1 {
			q.Bare[names.Fold(parts[0])] = true
		}
	case "STAR", "POSITIONAL_REFERENCE":
		q.Everything = true
	case "SUBQUERY":
		q.HasSubquery = true
	case "SHOW_REF":
		q.Shows = q.Shows || node.child("query") == nil
	}
	return nil
}

func isWithClause(path, scope []string) bool {
	return len(path) == 1 && slices.Contains(scope, names.Fold(path[0]))
}

func checkHarmless(node tree) error {
	switch kind := node.text("type"); {
	case kind == "TABLE_FUNCTION" && !slices.Contains(harmlessTables, node.child("function").function()):
		return fault.Invalid.Errorf("%s() is not allowed: SQL here can read only the lake's tables", node.child("function").function())
	case kind == "FUNCTION" && slices.Contains(harmfulScalars, node.function()):
		return fault.Invalid.Errorf("%s() is not allowed here", node.function())
	case kind == "SHOW_REF" && node.text("show_type") == "SHOW" && node.child("query") == nil: // which may name a setting
		return fault.Invalid.Errorf("SHOW takes TABLES, ALL TABLES, SCHEMAS or DATABASES; to see a table's columns, write DESCRIBE and its name")
	case strings.HasSuffix(kind, "_NODE") && !slices.Contains(harmlessQueries, kind):
		return errNotSelect
	}
	return nil
}

// ParseExpression is Rewrite for one expression over a table's columns. The SQL that it returns is in parentheses.
// Everything is set only for a star that may stand for those columns.
func (s *Session) ParseExpression(expression string, r Rewriter) (*Query, error) {
	q, err := s.parseExpression(expression, r)
	if err != nil {
		return nil, blameText(expression, err)
	}
	return q, nil
}

func (s *Session) parseExpression(expression string, r Rewriter) (*Query, error) {
	// It is parsed twice. Bare, it must balance its own parentheses. Between parentheses, it can have no clauses.
	bare, err := s.syntaxOf("SELECT " + expression)
	if err != nil {
		return nil, err
	}
	const prefix = "SELECT "
	enclosed := "(" + expression + "\n)"
	q, err := s.Rewrite(prefix+enclosed, r)
	if err != nil {
		return nil, err
	}

	// Only the bare form shows a list: between parentheses, it is one struct.
	items := bare.list("statements")[0].child("node").list("select_list")
	if len(items) > 1 {
		return nil, errors.New("expected one expression, not a list; give each assignment on its own, and join conditions with AND")
	}
	isAlone := len(q.root.list("select_list")) == 1 && q.root.child("from_table").text("type") == "EMPTY"
	if !isAlone {
		return nil, errors.New("expected one expression; to read another table, put a subquery in parentheses")
	}

	if isRewritten := q.SQL != prefix+enclosed+"\n"; isRewritten {
		enclosed = "(" + strings.TrimPrefix(q.SQL, prefix) + ")"
	}
	q.SQL = enclosed
	q.Everything = hasOuterStar(q.root["select_list"], false)
	return q, nil
}

// hasOuterStar looks for a star or a position outside every subquery, or for a star that names its table.
func hasOuterStar(value any, inSubquery bool) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, func(item any) bool { return hasOuterStar(item, inSubquery) })
	}
	fields, _ := value.(map[string]any)
	node := tree(fields)

	isStar := node.text("type") == "STAR" || node.text("type") == "POSITIONAL_REFERENCE"
	if isStar && (!inSubquery || node.text("relation_name") != "") {
		return true
	}
	for key, child := range node {
		if hasOuterStar(child, inSubquery || key == "subquery") {
			return true
		}
	}
	return false
}

// IsOrdered reports whether the query ends with an ORDER BY.
func (q *Query) IsOrdered() bool {
	return slices.ContainsFunc(q.root.list("modifiers"), func(m tree) bool { return m.text("type") == "ORDER_MODIFIER" })
}

// ParseOrder checks a list of columns or expressions, each perhaps with ASC or DESC, and returns it for ORDER BY.
func (s *Session) ParseOrder(order string) (string, error) {
	const prefix = "SELECT 1 ORDER BY "
	q, err := s.Parse(prefix + order)
	if err != nil {
		return "", blameText(order, err)
	}

	// The ORDER BY is one modifier, and a LIMIT would be another.
	if len(q.Tables) > 0 || len(q.root.list("modifiers")) != 1 {
		return "", blameText(order, errors.New("expected columns, each perhaps with ASC or DESC"))
	}
	return strings.TrimPrefix(q.SQL, prefix), nil
}

// blameText quotes the user's SQL in an error about it.
func blameText(text string, err error) error {
	return fault.Invalid.Errorf("in %q: %w", names.Abbreviate(text), err)
}
