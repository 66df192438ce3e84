package reshape

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// asForOlderRows converts values as an alter does.
var asForOlderRows = engine.Conversion{Fill: func(c *schema.Column) *string { return c.InitialDefault }}

// convertSQL is an expression that gives a value which fits a column that column's type.
func convertSQL(value string, from, to *schema.Column) string {
	from = proto.CloneOf(from)
	blankUnrelated(from, to)
	return asForOlderRows.SQL(value, from, to)
}

// blankUnrelated marks the parts of a column that fit only as NULL, so that nothing is done with their values.
func blankUnrelated(from, to *schema.Column) {
	if unrelated(from, to) {
		from.Kind, from.Children = schema.Null, nil
		return
	}
	for _, child := range from.Children {
		if wanted := footer.Counterpart(to.Children, child); wanted != nil {
			blankUnrelated(child, wanted)
		}
	}
}

// unrelated reports whether no value of one type but NULL is a value of another, whatever their parts.
func unrelated(from, to *schema.Column) bool {
	hasStructure := func(c *schema.Column) bool { return schema.IsNested(c) || c.Kind == schema.Geometry }
	if hasStructure(from) || hasStructure(to) {
		return !schema.SameType(from, to)
	}
	return false
}

// always is the condition that every value meets.
const always = "true"

// fitsSQL is a condition, never NULL, that a value of one type is exactly a value of another.
func fitsSQL(value string, from, to *schema.Column) string {
	switch {
	case to == nil:
		return always
	case unrelated(from, to):
		return value + " IS NULL"
	case schema.IsNested(from):
		return partsFitSQL(value, from, to)
	case schema.Widens(from, to):
		return always
	default:
		return fmt.Sprintf("coalesce(%s IS NULL OR %s, false)", value, exactSQL(value, from, to))
	}
}

// exactSQL is the condition that a cast keeps a leaf's value. Text that becomes a number may change its
// spelling, since 1.5 and 1.50 are one number.
func exactSQL(value string, from, to *schema.Column) string {
	cast := fmt.Sprintf("TRY_CAST(%s AS %s)", value, schema.EngineSQL(to))
	comesBack := fmt.Sprintf("TRY_CAST(%s AS %s) = %s", cast, engine.ReadType(from), value)

	isText := from.Kind == schema.Varchar
	switch {
	case isText && schema.FamilyOf(to) == schema.Floats:
		return fmt.Sprintf("%s OR %s::DOUBLE = TRY_CAST(%s AS DOUBLE)", comesBack, cast, value)
	case isText && schema.IsNumber(to):
		return withoutTrailingZeros(cast+"::VARCHAR") + " = " + withoutTrailingZeros(value)
	default:
		return comesBack
	}
}

func withoutTrailingZeros(text string) string {
	return "regexp_replace(" + text + `, '(\.\d*[1-9])0+$|\.0*$', '\1')`
}

func partsFitSQL(value string, from, to *schema.Column) string {
	var conditions []string
	for i, part := range from.Children {
		condition := partFitsSQL(value, from, i, footer.Counterpart(to.Children, part))
		if condition != always {
			conditions = append(conditions, condition)
		}
	}
	if len(conditions) == 0 {
		return always
	}
	return strings.Join(conditions, " AND ")
}

func partFitsSQL(value string, from *schema.Column, position int, to *schema.Column) string {
	part := from.Children[position]
	if from.Kind == schema.Struct {
		return fitsSQL(engine.FieldSQL(value, position), part, to)
	}

	item := fmt.Sprint("part", part.Id)
	condition := fitsSQL(item, part, to)
	if condition == always {
		return always
	}
	items := engine.ItemsSQL(value, from, position)
	return fmt.Sprintf("coalesce(len(list_filter(%s, lambda %s: NOT (%s))), 0) = 0", items, item, condition)
}
