package engine

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Planner finds out what stats can tell about a predicate. DuckDB binds and simplifies it, so that
// constants are folded and typed exactly as they will be when it is run.
type Planner struct{ *Engine }

// NewPlanner returns a planner, whose optimizer leaves a filter whole and in one place.
func NewPlanner(dir string) Planner {
	return Planner{New(Options{Dirs: []string{dir}, WithoutOptimizers: []string{
		"statistics_propagation", "filter_pushdown", "in_clause", "unused_columns", "column_lifetime", "common_subexpressions",
	}})}
}

// ReadType is a column's type as DuckDB reads it from a table's files.
func ReadType(c *schema.Column) string {
	return schema.EngineSQL(schema.AsRead(c))
}

// EmptySQL is a query with a table's columns and no rows.
func EmptySQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = "CAST(NULL AS " + ReadType(c) + ") AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(list, ", ") + " WHERE false"
}

// ColumnsSQL is the list of columns for CREATE TABLE. Unlike EmptySQL, it takes no memory for each column's values.
func ColumnsSQL(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = names.Identifier(c.Name) + " " + ReadType(c)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// Condition binds a predicate that ParseExpression has passed, and returns what stats can judge of it.
func (p Planner) Condition(ctx context.Context, alias string, columns []*schema.Column, predicate string) (condition *scalar.Condition, err error) {
	err = p.With(ctx, func(s *Session) error {
		// A plan is made on a connection of its own, which cannot see temporary tables.
		table := "memory.main." + names.Identifier(uuid.NewString())
		if err := s.Exec("CREATE TABLE " + table + " " + ColumnsSQL(columns)); err != nil {
			return err
		}
		defer s.conn.ExecContext(context.WithoutCancel(ctx), "DROP TABLE "+table) //nolint:errcheck // it is empty
		plan, err := s.serialize("json_serialize_plan", "SELECT 1 FROM "+table+" AS "+names.Identifier(alias)+" WHERE "+predicate, ", optimize := true")
		if err != nil {
			return err
		}
		operator := plan.list("plans")[0]
		for operator.text("type") == "LOGICAL_PROJECTION" {
			operator = operator.list("children")[0]
		}
		if below := operator.list("children"); operator.text("type") == "LOGICAL_FILTER" && below[0].text("type") == "LOGICAL_GET" {
			condition = &scalar.Condition{All: translator{columns: columns}.all(operator.list("expressions"))}
		}
		return nil
	})
	return condition, err
}

// translator turns bound expressions into conditions. What it does not understand may always hold.
type translator struct {
	columns []*schema.Column
}

func (t translator) all(expressions []tree) (conditions []*scalar.Condition) {
	for _, e := range expressions {
		conditions = append(conditions, t.condition(e))
	}
	return conditions
}

var mirrored = strings.NewReplacer("LESS", "GREATER", "GREATER", "LESS")

func (t translator) condition(e tree) *scalar.Condition {
	args := e.list("children")
	switch kind := e.text("type"); {
	case kind == "CONJUNCTION_AND":
		return &scalar.Condition{All: t.all(args)}
	case kind == "CONJUNCTION_OR":
		return &scalar.Condition{Any: t.all(args)}
	case kind == "VALUE_CONSTANT":
		return &scalar.Condition{Never: e.child("value")["value"] == false || e.child("value")["is_null"] == true}
	case kind == "OPERATOR_IS_NULL" || kind == "OPERATOR_IS_NOT_NULL":
		if c := t.column(args[0]); c != nil && !schema.IsNested(c) {
			return &scalar.Condition{Column: c, IsNull: kind == "OPERATOR_IS_NULL"}
		}
	case kind == "COMPARE_IN":
		in := &scalar.Condition{}
		for _, value := range args[1:] {
			in.Any = append(in.Any, t.compare(args[0], "COMPARE_EQUAL", value.child("value")))
		}
		return in
	case strings.HasPrefix(kind, "COMPARE_") && len(args) == 2 && args[0].text("type") == "VALUE_CONSTANT":
		return t.compare(args[1], mirrored.Replace(kind), args[0].child("value"))
	case strings.HasPrefix(kind, "COMPARE_") && len(args) == 2:
		return t.compare(args[0], kind, args[1].child("value"))
	case slices.Contains([]string{"prefix", "starts_with"}, e.function()) && len(args) == 2:
		if c, prefix := t.column(args[0]), args[1].child("value").text("value"); c != nil && c.Kind == schema.Varchar && prefix != "" {
			return &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.Key(prefix), High: scalar.Key(prefix + "\xff")}}
		}
	case kind == "BOUND_REF":
		if c := t.column(e); c != nil && c.Kind == schema.Boolean {
			return &scalar.Condition{Column: c, Range: scalar.Range{Low: scalar.IntKey(1)}}
		}
	}
	return nil
}

// column returns the column or the field that an expression is, or nil.
func (t translator) column(e tree) *schema.Column {
	among, name := t.columns, e.text("alias")
	if args := e.list("children"); e.function() == "struct_extract" && len(args) == 2 {
		among, name = t.column(args[0]).GetChildren(), args[1].child("value").text("value")
	} else if e.text("type") != "BOUND_REF" {
		return nil
	}
	if at := schema.Index(among, name); at >= 0 {
		return among[at]
	}
	return nil
}

func (t translator) compare(subject tree, comparison string, constant tree) *scalar.Condition {
	c, isCast := t.column(subject), subject.text("type") == "OPERATOR_CAST"
	if isCast {
		c = t.column(subject.list("children")[0])
	}
	return compareColumn(c, isCast, comparison, constant)
}

// compareColumn is the condition that a column, or a cast of it to the constant's type, compares so with a constant.
func compareColumn(c *schema.Column, isCast bool, comparison string, constant tree) *scalar.Condition {
	kind, text := readConstant(constant)
	if c == nil || kind == nil || !schema.IsOrdered(c) || c.Kind == schema.TimeTZ {
		return nil
	}
	// The column's values that compare equal to the constant run from first to last.
	first, last := text, text
	switch family, read := schema.FamilyOf(c), schema.AsRead(c); {
	case schema.SameType(read, kind) && !isCast, schema.Widens(read, kind) && schema.FamilyOf(kind) != schema.Floats:
	case family == schema.Floats && kind.Kind == schema.Float64:
		c = &schema.Column{Id: c.Id, Kind: schema.Float64} // its keys are doubles already
	case isCast && (family == schema.Dates || read.Kind == schema.Timestamp) && (kind.Kind == schema.Timestamp || kind.Kind == schema.TimestampTZ):
	case isCast && kind.Kind == schema.Date && (read.Kind == schema.Timestamp || read.Kind == schema.TimestampTZ):
		last += " 23:59:59.999999"
	default:
		return nil
	}
	low, lowErr := scalar.ParseBound(c, first, false)
	high, highErr := scalar.ParseBound(c, last, true)
	r, known := map[string]scalar.Range{
		"COMPARE_EQUAL":                {Low: low, High: high},
		"COMPARE_GREATERTHANOREQUALTO": {Low: low}, "COMPARE_GREATERTHAN": {Low: high, LowOpen: true},
		"COMPARE_LESSTHANOREQUALTO": {High: high}, "COMPARE_LESSTHAN": {High: low, HighOpen: true},
	}[comparison]
	if !known || lowErr != nil || highErr != nil {
		return nil
	}
	return &scalar.Condition{Column: c, Range: r}
}

// readConstant returns the type and the text of a serialized value, or nil for one it does not know.
func readConstant(constant tree) (*schema.Column, string) {
	kind, err := ddl.ParseType(constant.child("type").text("id"))
	value := constant["value"]
	if err != nil || value == nil || constant.child("type").child("type_info")["collation"] != nil {
		return nil, ""
	}
	text := fmt.Sprint(value)
	if wide := constant.child("value"); wide != nil {
		upper, _ := new(big.Int).SetString(fmt.Sprint(wide["upper"]), 10)
		lower, _ := new(big.Int).SetString(fmt.Sprint(wide["lower"]), 10)
		if upper == nil || lower == nil {
			return nil, ""
		}
		text = upper.Add(upper.Lsh(upper, 64), lower).String()
	}
	count, isCount := new(big.Int).SetString(text, 10)
	switch family := schema.FamilyOf(kind); {
	case kind.Kind == schema.Float32: // it is printed as the double that it equals
		f, _ := strconv.ParseFloat(text, 64)
		return kind, strconv.FormatFloat(float64(float32(f)), 'e', -1, 64)
	case kind.Kind == schema.Varchar, kind.Kind == schema.Blob, kind.Kind == schema.Boolean, family == schema.Floats:
		return kind, text
	case !isCount, kind.Kind == schema.TimestampS, kind.Kind == schema.TimeTZ:
		return nil, ""
	case kind.Kind == schema.UUID: // DuckDB flips the first bit, so that they sort as signed numbers
		bytes := partitioning.TwosComplement(count, 16)
		bytes[0] ^= math.MaxInt8 + 1
		return kind, scalar.Format(kind, bytes)
	case family == schema.Decimals:
		details := constant.child("type").child("type_info")
		precision, _ := strconv.Atoi(fmt.Sprint(details["width"]))
		scale, _ := strconv.Atoi(fmt.Sprint(details["scale"]))
		kind.Precision, kind.Scale = int32(precision), int32(scale)
	}
	return kind, scalar.Format(kind, scalar.BigKey(count))
}
