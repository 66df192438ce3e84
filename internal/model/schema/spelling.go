package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
)

// TypeSQL is a column's type as DuckDB spells it.
func TypeSQL(c *Column) string { return typeSQL(c, of(Geometry).sql) }

// EngineSQL is TypeSQL for the engine, which passes geometries through as bytes.
func EngineSQL(c *Column) string { return typeSQL(c, of(Blob).sql) }

func typeSQL(c *Column, geometry string) string {
	parts := make([]string, len(c.Children))
	for i, child := range c.Children {
		parts[i] = typeSQL(child, geometry)
		if c.Kind == Struct {
			parts[i] = names.Identifier(child.Name) + " " + parts[i]
		}
	}

	switch c.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", c.Precision, c.Scale)
	case Geometry:
		return geometry
	case List:
		return strings.Join(parts, "") + "[]"
	case Struct, Map:
		return of(c.Kind).sql + "(" + strings.Join(parts, ", ") + ")"
	default:
		return of(c.Kind).sql
	}
}

// KindNamed returns the kind that a word of SQL, in lower case, stands for.
func KindNamed(word string) (Kind, bool) {
	for kind, t := range kinds {
		isNamed := word == t.lake || word == strings.ToLower(t.sql) || slices.Contains(strings.Fields(t.aliases), word)
		if isNamed && t.lake != "" && kind != List {
			return kind, true
		}
	}
	return Null, false
}

// LakeType is a column's type as DuckLake spells it.
func LakeType(c *Column) string {
	if c.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", c.Precision, c.Scale)
	}
	return of(c.Kind).lake
}

// LakeKind undoes LakeType, for a type without parameters.
func LakeKind(text string) (Kind, bool) {
	for kind, t := range kinds {
		if t.lake == text && kind != Decimal && text != "" {
			return kind, true
		}
	}
	return Null, false
}

// ColumnsSQL is the list of columns in a CREATE TABLE statement, one a line.
func ColumnsSQL(columns []*Column) string {
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = "  " + names.Identifier(c.Name) + " " + TypeSQL(c)
		if c.NotNull {
			lines[i] += " NOT NULL"
		}
		if c.Default != nil {
			lines[i] += " DEFAULT " + names.Literal(*c.Default)
		}
	}
	return strings.Join(lines, ",\n")
}

// DefaultSQL is a default, or NULL, as an expression of a column's type.
func DefaultSQL(c *Column, text *string) string {
	if text == nil {
		return "CAST(NULL AS " + EngineSQL(c) + ")"
	}
	return "CAST(" + names.Literal(*text) + " AS " + EngineSQL(c) + ")"
}
