package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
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
	// Everything is set if a star or a position may stand for columns that Words lacks.
	Everything bool
	// HasSubquery is set if the plan may have a join, which need not keep the order of rows.
	HasSubquery bool

	root tree
}

// tree is a node of the JSON that DuckDB makes of a statement or a plan.
type tree map[string]any

func (t tree) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t tree) child(key string) tree {
	child, _ := t[key].(map[string]any)
	return child
}

func (t tree) list(key string) (children []tree) {
	items, _ := t[key].([]any)
	for _, item := range items {
		child, _ := item.(map[string]any)
		children = append(children, child)
	}
	return children
}

func (t tree) texts(key string) (texts []string) {
	items, _ := t[key].([]any)
	for _, item := range items {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}

// function is the name of the function that a node calls.
func (t tree) function() string {
	path := slices.Concat([]string{""}, t.child("qname").texts("path"), t.child("qualified_name").texts("path"))
	return strings.ToLower(path[len(path)-1])
}

// walk visits every node, with the folded names of the WITH clauses that are in scope there.
func walk(node any, scope []string, visit func(tree, []string) error) (err error) {
	children, _ := node.([]any)
	if object, ok := node.(map[string]any); ok {
		for _, clause := range tree(object).child("cte_map").list("map") {
			with := append(slices.Clip(scope), names.Fold(clause.text("key")))
			if clause.child("value").child("query_node").text("type") == "RECURSIVE_CTE_NODE" {
				// Its name means the clause only after the UNION.
				recursive := clause.child("value").child("query_node")
				err = cmp.Or(err, walk(recursive["left"], scope, visit))
				scope = with
			}
			err, scope = cmp.Or(err, walk(clause["value"], scope, visit)), with
		}
		err = cmp.Or(err, visit(object, scope))
		for key, child := range object {
			if key != "cte_map" {
				children = append(children, child)
			}
		}
	}
	for i := 0; err == nil && i < len(children); i++ {
		err = walk(children[i], scope, visit)
	}
	return err
}

// JSON has no word for the floats that DuckDB writes bare.
var bareFloats = strings.NewReplacer(`"value":Infinity`, `"value":"inf"`, `"value":-Infinity`, `"value":"-inf"`, `"value":NaN`, `"value":"nan"`, `"value":-NaN`, `"value":"nan"`)

func (s *Session) serialize(function, statement, options string) (tree, error) {
	var text string
	if strings.ContainsRune(statement, 0) {
		return nil, fault.Invalid.Errorf("SQL cannot hold a NUL; write chr(0)")
	}
	err := s.Row("SELECT "+function+"("+names.Literal(statement)+", skip_null := true, skip_empty := true"+options+")::VARCHAR", &text)
	if err != nil {
		return nil, err
	}
	var root tree
	decoder := json.NewDecoder(strings.NewReader(bareFloats.Replace(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	if message, _, _ := strings.Cut(root.text("error_message"), "\n\nLINE "); root["error"] == true {
		if strings.Contains(message, "Only SELECT") {
			message = "only a SELECT can be run here"
		}
		return nil, fault.Invalid.Errorf("%s", strings.Join(strings.Fields(message), " "))
	}
	return root, nil
}

// The table functions that make rows out of their arguments alone, and the scalar ones that would
// reach past the query.
var (
	harmlessTables  = []string{"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
	harmfulScalars  = []string{"json_serialize_plan", "getenv", "current_setting", "write_log", "nextval", "currval", "setseed"}
	harmlessQueries = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
)

// Parse checks that a user's SQL is one SELECT that can only read, and only the tables that it names.
// The caller must see to it that each of those is a table of the lake.
func (s *Session) Parse(statement string) (*Query, error) {
	statement = strings.TrimRight(statement, "; \t\r\n")
	root, err := s.serialize("json_serialize_sql", statement, "")
	if err != nil {
		return nil, err
	}
	statements := root.list("statements")
	if len(statements) != 1 {
		return nil, fault.Invalid.Errorf("expected one SELECT, but found %d statements", len(statements))
	}
	if _, err := s.serialize("json_serialize_sql", "SELECT * FROM ("+statement+"\n)", ""); err != nil {
		return nil, fault.Invalid.Errorf("nothing may follow the statement's semicolon: %w", err)
	}
	q := &Query{SQL: statement + "\n", Words: map[string]bool{}, root: statements[0].child("node")}
	if err := walk(map[string]any(statements[0]), nil, q.inspect); err != nil {
		return nil, err
	}
	slices.SortFunc(q.Tables, slices.Compare)
	q.Tables = slices.CompactFunc(q.Tables, slices.Equal)
	return q, nil
}

func (q *Query) inspect(node tree, scope []string) error {
	switch kind := node.text("type"); {
	case kind == "BASE_TABLE":
		if path := node.child("qualified_name").texts("path"); len(path) != 1 || !slices.Contains(scope, names.Fold(path[0])) {
			q.Tables = append(q.Tables, path)
		}
	case kind == "TABLE_FUNCTION" && !slices.Contains(harmlessTables, node.child("function").function()):
		return fault.Invalid.Errorf("%s() is not allowed: SQL here can read only the lake's tables", node.child("function").function())
	case kind == "FUNCTION" && slices.Contains(harmfulScalars, node.function()):
		return fault.Invalid.Errorf("%s() is not allowed here", node.function())
	case kind == "SHOW_REF" && node.child("query") == nil:
		return fault.Invalid.Errorf("SHOW is not supported; to see a table's columns, write DESCRIBE SELECT * FROM its name")
	case strings.HasSuffix(kind, "_NODE") && !slices.Contains(harmlessQueries, kind):
		return fault.Invalid.Errorf("only a SELECT can be run here")
	case kind == "COLUMN_REF":
		for _, part := range node.texts("column_names") {
			q.Words[names.Fold(part)] = true
		}
	case kind == "STAR", kind == "POSITIONAL_REFERENCE":
		q.Everything = true
	case kind == "SUBQUERY":
		q.HasSubquery = true
	}
	return nil
}

// ParseExpression is Parse for one expression, which may use columns but no table.
// The SQL that it returns is in parentheses.
func (s *Session) ParseExpression(expression string) (*Query, error) {
	// Parsed bare, it must balance its own parentheses; parsed between them, it can have no clauses.
	in := fmt.Sprintf("in %q", names.Abbreviate(expression))
	bare, err := s.serialize("json_serialize_sql", "SELECT "+expression, "")
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", in, err)
	}
	q, err := s.Parse("SELECT (" + expression + "\n)")
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", in, err)
	}

	if len(bare.list("statements")[0].child("node").list("select_list")) > 1 { // between parentheses, they would be one struct
		return nil, fault.Invalid.Errorf("%s: expected one expression, not a list; give each assignment on its own, and join conditions with AND", in)
	}
	if len(q.Tables) > 0 || len(q.root.list("select_list")) != 1 {
		return nil, fault.Invalid.Errorf("%s: expected one expression, which can use the table's columns but read no table", in)
	}
	q.SQL = "(" + expression + "\n)"
	return q, nil
}

// ParseOrder checks a list of columns or expressions, each perhaps with ASC or DESC, and returns it for ORDER BY.
func (s *Session) ParseOrder(order string) (string, error) {
	q, err := s.Parse("SELECT 1 ORDER BY " + order)
	if err == nil && (len(q.Tables) > 0 || len(q.root.list("modifiers")) != 1) {
		err = fault.Invalid.Errorf("expected columns, each perhaps with ASC or DESC")
	}
	if err != nil {
		return "", fault.Invalid.Errorf("in %q: %w", names.Abbreviate(order), err)
	}
	return strings.TrimPrefix(q.SQL, "SELECT 1 ORDER BY "), nil
}
