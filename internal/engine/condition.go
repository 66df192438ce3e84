package engine

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Planner finds out what stats can tell about a predicate. DuckDB binds and simplifies it, so that
// constants are folded and typed exactly as they will be when it is run.
type Planner struct{ *Engine }

// NewPlanner returns a planner, whose optimizer leaves a filter whole and in one place.
func NewPlanner(dir string) Planner {
	off := []string{"statistics_propagation", "filter_pushdown", "in_clause", "unused_columns", "column_lifetime", "common_subexpressions"}
	return Planner{Engine: New(Options{Dirs: []string{dir}, WithoutOptimizers: off})}
}

// Condition binds a predicate that ParseExpression has passed, and returns what stats can judge of it.
func (p Planner) Condition(ctx context.Context, alias string, columns []*schema.Column, predicate string) (*scalar.Condition, error) {
	var plan tree
	err := p.With(ctx, func(s *Session) (err error) {
		plan, err = s.planFilter(alias, columns, predicate)
		return err
	})
	if err != nil {
		return nil, err
	}

	operator := plan.list("plans")[0]
	for operator.text("type") == "LOGICAL_PROJECTION" {
		operator = operator.list("children")[0]
	}
	filtersTheTable := operator.text("type") == "LOGICAL_FILTER" && operator.list("children")[0].text("type") == "LOGICAL_GET"
	if !filtersTheTable {
		return nil, nil
	}
	return &scalar.Condition{All: translator{columns: columns}.all(operator.list("expressions"))}, nil
}

// planFilter returns the plan of a predicate over an empty table.
func (s *Session) planFilter(alias string, columns []*schema.Column, predicate string) (tree, error) {
	// DuckDB makes a plan on a connection of its own, which cannot see temporary tables.
	table := "memory.main." + names.Identifier(uuid.NewString())
	if err := s.Exec("CREATE TABLE " + table + " " + ColumnsSQL(columns)); err != nil {
		return nil, err
	}
	defer s.cleanUp("DROP TABLE " + table)

	return s.planOf("SELECT 1 FROM " + table + " AS " + names.Identifier(alias) + " WHERE " + predicate)
}

// translator turns bound expressions into conditions. What it does not understand becomes nil, which may always hold.
type translator struct {
	columns []*schema.Column
}

func (t translator) all(expressions []tree) (conditions []*scalar.Condition) {
	for _, e := range expressions {
		conditions = append(conditions, t.condition(e))
	}
	return conditions
}

func (t translator) condition(e tree) *scalar.Condition {
	kind := e.text("type")
	args := e.list("children")
	switch {
	case kind == "CONJUNCTION_AND":
		return &scalar.Condition{All: t.all(args)}
	case kind == "CONJUNCTION_OR":
		return &scalar.Condition{Any: t.all(args)}
	case kind == "VALUE_CONSTANT":
		constant := e.child("value")
		return &scalar.Condition{Never: constant["value"] == false || constant.flag("is_null")}
	case kind == "OPERATOR_IS_NULL", kind == "OPERATOR_IS_NOT_NULL":
		return t.nullTest(args[0], kind == "OPERATOR_IS_NULL")
	case kind == "COMPARE_IN":
		return t.in(args[0], args[1:])
	case strings.HasPrefix(kind, "COMPARE_") && len(args) == 2:
		return t.compare(args[0], kind, args[1])
	case isPrefixTest(e) && len(args) == 2:
		return t.startsWith(args[0], args[1].child("value").text("value"))
	case kind == "BOUND_REF":
		return t.isTrue(e)
	default:
		return nil
	}
}

func isPrefixTest(e tree) bool {
	name := e.function()
	return name == "prefix" || name == "starts_with"
}

func (t translator) nullTest(subject tree, isNull bool) *scalar.Condition {
	c := t.column(subject)
	if c == nil || schema.IsNested(c) {
		return nil
	}
	return &scalar.Condition{Column: c, IsNull: isNull}
}

func (t translator) in(subject tree, values []tree) *scalar.Condition {
	in := &scalar.Condition{}
	for _, value := range values {
		in.Any = append(in.Any, t.compareWithConstant(subject, "COMPARE_EQUAL", value.child("value")))
	}
	return in
}

func (t translator) startsWith(subject tree, prefix string) *scalar.Condition {
	c := t.column(subject)
	if c == nil || c.Kind != schema.Varchar || prefix == "" {
		return nil
	}
	// No byte of UTF-8 is as high as 0xff.
	return &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.Key(prefix), High: scalar.Key(prefix + "\xff")}}
}

func (t translator) isTrue(subject tree) *scalar.Condition {
	c := t.column(subject)
	if c == nil || c.Kind != schema.Boolean {
		return nil
	}
	return &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.IntKey(1)}}
}

// mirrored gives the comparison that means the same once its sides are swapped.
var mirrored = strings.NewReplacer("LESS", "GREATER", "GREATER", "LESS")

func (t translator) compare(left tree, comparison string, right tree) *scalar.Condition {
	if left.text("type") == "VALUE_CONSTANT" {
		return t.compareWithConstant(right, mirrored.Replace(comparison), left.child("value"))
	}
	return t.compareWithConstant(left, comparison, right.child("value"))
}

func (t translator) compareWithConstant(subject tree, comparison string, constant tree) *scalar.Condition {
	isCast := subject.text("type") == "OPERATOR_CAST"
	if isCast {
		subject = subject.list("children")[0]
	}
	return compareColumn(t.column(subject), isCast, comparison, constant)
}

// column returns the column or the field that an expression is, or nil.
func (t translator) column(e tree) *schema.Column {
	args := e.list("children")
	switch {
	case e.function() == "struct_extract" && len(args) == 2:
		return columnNamed(t.column(args[0]).GetChildren(), args[1].child("value").text("value"))
	case e.text("type") == "BOUND_REF":
		return columnNamed(t.columns, e.text("alias"))
	default:
		return nil
	}
}

func columnNamed(columns []*schema.Column, name string) *schema.Column {
	at := schema.Index(columns, name)
	if at < 0 {
		return nil
	}
	return columns[at]
}
