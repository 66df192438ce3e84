package engine

import (
	"fmt"
	"strconv"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Needs is what a query needs of one table.
type Needs struct {
	// Columns holds the positions of the top-level columns that it reads.
	Columns map[int]bool
	// Condition is met by every row that can affect the result.
	Condition *scalar.Condition
}

// Needs plans a query over empty tables, and returns what it needs of each of them that it scans. They
// are named by database, schema and table, and columnsOf gives the columns of one. The engine must
// have statistics_propagation off, or it would plan for their being empty.
func (s *Session) Needs(query string, columnsOf func([3]string) []*schema.Column) (map[[3]string]*Needs, error) {
	plan, err := s.serialize("json_serialize_plan", query, ", optimize := true")
	if err != nil {
		return nil, err
	}
	all := map[[3]string]*Needs{}
	err = walk(map[string]any(plan), nil, func(node tree, _ []string) error {
		path := node.child("function_data").child("qualified_name").texts("path")
		if node.text("type") != "LOGICAL_GET" || len(path) != 3 {
			return nil
		}
		name := [3]string(path)
		if all[name] == nil {
			all[name] = &Needs{map[int]bool{}, &scalar.Condition{}}
		}
		all[name].add(node, columnsOf(name))
		return nil
	})
	return all, err
}

// add takes in one scan of the table. Its filters are keyed by position among the columns that it reads.
func (n *Needs) add(scan tree, columns []*schema.Column) {
	read := map[string]*schema.Column{}
	for i, index := range scan.list("column_indexes") {
		if at, err := strconv.Atoi(fmt.Sprint(index["index"])); err == nil && at < len(columns) {
			if n.Columns[at] = true; !schema.IsNested(columns[at]) {
				read[strconv.Itoa(i)] = columns[at]
			}
		}
	}
	condition := &scalar.Condition{}
	for _, filter := range scan.child("table_filters").list("filters") {
		if c := read[fmt.Sprint(filter["key"])]; c != nil && scan["table_filters_by_projection"] == true {
			condition.All = append(condition.All, filterCondition(c, filter.child("value")))
		}
	}
	n.Condition.Any = append(n.Condition.Any, condition)
}

func filterCondition(c *schema.Column, filter tree) *scalar.Condition {
	var parts []*scalar.Condition
	for _, child := range filter.list("child_filters") {
		parts = append(parts, filterCondition(c, child))
	}
	for _, value := range filter.list("values") {
		parts = append(parts, compareColumn(c, false, "COMPARE_EQUAL", value))
	}
	switch filter.text("filter_type") {
	case "LEGACY_CONJUNCTION_AND":
		return &scalar.Condition{All: parts}
	case "LEGACY_CONJUNCTION_OR", "LEGACY_IN_FILTER":
		return &scalar.Condition{Any: parts}
	case "LEGACY_OPTIONAL_FILTER":
		return filterCondition(c, filter.child("child_filter"))
	case "LEGACY_CONSTANT_COMPARISON":
		return compareColumn(c, false, filter.text("comparison_type"), filter.child("constant"))
	case "LEGACY_IS_NULL":
		return &scalar.Condition{Column: c, IsNull: true}
	}
	return nil
}
