package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// tree is a node of the JSON that DuckDB makes of a statement or a plan. What a node lacks reads as empty.
type tree map[string]any

func (t tree) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t tree) flag(key string) bool {
	flag, _ := t[key].(bool)
	return flag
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

// function is the name, in lower case and without its schema, of the function that a node calls.
func (t tree) function() string {
	path := slices.Concat(t.child("qname").texts("path"), t.child("qualified_name").texts("path"))
	if len(path) == 0 {
		return ""
	}
	return strings.ToLower(path[len(path)-1])
}

// visitor is given a node, and the folded names of the WITH clauses that are in scope there.
type visitor func(node tree, scope []string) error

// walk visits a node and every node under it, until a visit fails.
func (t tree) walk(scope []string, visit visitor) error {
	scope, err := t.walkWithClauses(scope, visit)
	if err != nil {
		return err
	}
	if err := visit(t, scope); err != nil {
		return err
	}

	for key, child := range t {
		if key == "cte_map" {
			continue
		}
		if err := walkValue(child, scope, visit); err != nil {
			return err
		}
	}
	return nil
}

// walkWithClauses walks a node's WITH clauses, each in the scope of those before it. It returns the scope that has them all.
func (t tree) walkWithClauses(scope []string, visit visitor) ([]string, error) {
	for _, clause := range t.child("cte_map").list("map") {
		withClause := append(slices.Clip(scope), names.Fold(clause.text("key")))

		query := clause.child("value").child("query_node")
		if query.text("type") == "RECURSIVE_CTE_NODE" {
			// A recursive clause sees itself only after its UNION. Before that, its name still means a table.
			if err := walkValue(query["left"], scope, visit); err != nil {
				return nil, err
			}
			scope = withClause
		}

		if err := walkValue(clause["value"], scope, visit); err != nil {
			return nil, err
		}
		scope = withClause
	}
	return scope, nil
}

func walkValue(value any, scope []string, visit visitor) error {
	switch value := value.(type) {
	case map[string]any:
		return tree(value).walk(scope, visit)
	case []any:
		for _, item := range value {
			if err := walkValue(item, scope, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// syntaxOf returns the tree of SELECT statements as they are written.
func (s *Session) syntaxOf(statements string) (tree, error) {
	return s.serialize("json_serialize_sql", statements, "")
}

// planOf returns the tree of a query's optimized plan.
func (s *Session) planOf(query string) (tree, error) {
	return s.serialize("json_serialize_plan", query, ", optimize := true")
}

// bareFloats quotes the floats that DuckDB writes bare, and that JSON has no word for.
var bareFloats = strings.NewReplacer(
	`"value":Infinity`, `"value":"inf"`,
	`"value":-Infinity`, `"value":"-inf"`,
	`"value":NaN`, `"value":"nan"`,
	`"value":-NaN`, `"value":"nan"`,
)

func (s *Session) serialize(function, statement, options string) (tree, error) {
	if strings.ContainsRune(statement, 0) {
		return nil, fault.Invalid.Errorf("SQL cannot hold a NUL; write chr(0)")
	}

	var text string
	call := function + "(" + names.Literal(statement) + ", skip_null := true, skip_empty := true" + options + ")"
	if err := s.Row("SELECT "+call+"::VARCHAR", &text); err != nil {
		return nil, err
	}

	var root tree
	decoder := json.NewDecoder(strings.NewReader(bareFloats.Replace(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	if !root.flag("error") {
		return root, nil
	}

	message, _, _ := strings.Cut(root.text("error_message"), "\n\nLINE ")
	if strings.Contains(message, "Only SELECT") {
		return nil, errNotSelect
	}
	return nil, fault.Invalid.Errorf("%s", oneLine(message))
}
