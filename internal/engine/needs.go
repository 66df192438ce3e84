package engine

import (
	"fmt"
	"slices"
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
	// Scans counts the places in the plan that read the table.
	Scans int
	// MayStop is set if a LIMIT may end one of those scans before the table ends. One is enough, since Columns and
	// Condition cover all the scans: a copy made for the others would hold that scan's columns of every row.
	MayStop bool
}

// MisleadingOptimizers would hide what a query needs. The first sees that the tables are empty, and scans nothing.
// The second turns some LIMITs into joins. After the third, DuckDB cannot show a plan that has a filter and a LIMIT.
var MisleadingOptimizers = []string{"statistics_propagation", "late_materialization", "limit_pushdown"}

// Needs plans a query over empty tables, and returns what it needs of each of them that it scans. They
// are named by database, schema and table, and columnsOf gives the columns of one. The engine must
// have MisleadingOptimizers off.
func (s *Session) Needs(query string, columnsOf func([3]string) []*schema.Column) (map[[3]string]*Needs, error) {
	plan, err := s.planOf(query)
	if err != nil {
		return nil, err
	}

	all := map[[3]string]*Needs{}
	err = plan.walk(nil, func(node tree, _ []string) error {
		// The walk meets an operator before those under it.
		passOnLimit(node)

		path := node.child("function_data").child("qualified_name").texts("path")
		if node.text("type") != "LOGICAL_GET" || len(path) != 3 {
			return nil
		}

		name := [3]string(path)
		if all[name] == nil {
			all[name] = &Needs{Columns: map[int]bool{}, Condition: &scalar.Condition{}}
		}
		all[name].addScan(node, columnsOf(name))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// blockingOperators read all their input before they give a row, or read it again and again, so no LIMIT above them ends a scan below.
var blockingOperators = []string{"LOGICAL_AGGREGATE_AND_GROUP_BY", "LOGICAL_DISTINCT", "LOGICAL_ORDER_BY", "LOGICAL_TOP_N", "LOGICAL_RECURSIVE_CTE"}

// mayStopMark is our own flag on an operator of a plan, which says that a LIMIT may end it.
const mayStopMark = "rlfs_may_stop"

// passOnLimit marks an operator's inputs if it is a LIMIT, or if one may end it and it does not block.
func passOnLimit(operator tree) {
	kind := operator.text("type")
	letsThrough := operator.flag(mayStopMark) && !slices.Contains(blockingOperators, kind)
	if kind != "LOGICAL_LIMIT" && !letsThrough {
		return
	}

	for _, child := range operator.list("children") {
		child[mayStopMark] = true
	}
}

// addScan adds what one scan of the table needs.
func (n *Needs) addScan(scan tree, columns []*schema.Column) {
	n.Scans++
	n.MayStop = n.MayStop || scan.flag(mayStopMark)

	// A filter's key is the position of its column among those that the scan reads.
	byKey := map[string]*schema.Column{}
	for i, index := range scan.list("column_indexes") {
		at, err := strconv.Atoi(fmt.Sprint(index["index"]))
		if err != nil || at >= len(columns) { // a virtual column, such as rowid
			continue
		}
		n.Columns[at] = true
		if !schema.IsNested(columns[at]) {
			byKey[strconv.Itoa(i)] = columns[at]
		}
	}

	condition := &scalar.Condition{}
	for _, filter := range scan.child("table_filters").list("filters") {
		c := byKey[fmt.Sprint(filter["key"])]
		if c != nil && scan.flag("table_filters_by_projection") {
			condition.All = append(condition.All, filterCondition(c, filter.child("value")))
		}
	}
	n.Condition.Any = append(n.Condition.Any, condition)
}

// filterCondition translates a filter that DuckDB has pushed into a scan. One that it does not know becomes nil.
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
