package schema

import (
	"iter"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Definition is a table's columns and partitioning.
type Definition = records.Definition

// The limits on a table's shape. The parts of nested columns count as columns.
const (
	MaxColumns = 10_000
	MaxDepth   = 64
)

// The names of a list's and a map's parts.
const (
	ElementName = "element"
	KeyName     = "key"
	ValueName   = "value"
)

// Path is a column with those that hold it, outermost first.
type Path []*Column

// Column is the column that the path leads to.
func (p Path) Column() *Column { return p[len(p)-1] }

// Names are those of the path's columns.
func (p Path) Names() []string {
	parts := make([]string, len(p))
	for i, c := range p {
		parts[i] = c.Name
	}
	return parts
}

func (p Path) String() string { return names.Join(p.Names()...) }

// Repeats reports whether the path leads through a list or a map, so that a row has many values.
func (p Path) Repeats() bool {
	return slices.ContainsFunc(p[:len(p)-1], func(c *Column) bool { return c.Kind != Struct })
}

// All yields every column and every part of one, parents first.
func All(columns []*Column) iter.Seq[Path] {
	return func(yield func(Path) bool) { walk(nil, columns, yield) }
}

func walk(parent Path, columns []*Column, yield func(Path) bool) bool {
	for _, c := range columns {
		if path := append(slices.Clip(parent), c); !yield(path) || !walk(path, c.Children, yield) {
			return false
		}
	}
	return true
}

// Leaves returns the columns that hold values, in the order of a Parquet file's chunks.
func Leaves(columns ...*Column) (leaves []Path) {
	for path := range All(columns) {
		if !IsNested(path.Column()) {
			leaves = append(leaves, path)
		}
	}
	return leaves
}

// ByID returns the path to a column, or nil.
func ByID(columns []*Column, id int64) Path {
	for path := range All(columns) {
		if path.Column().Id == id {
			return path
		}
	}
	return nil
}

// Index returns the position of the column with a name, in any case, or -1.
func Index(columns []*Column, name string) int {
	folded := names.Fold(name)
	return slices.IndexFunc(columns, func(c *Column) bool { return len(c.Name) == len(name) && names.Fold(c.Name) == folded })
}

// Find returns the path to the column that a user names: its name, or a dotted path to a field.
func Find(columns []*Column, name string) (Path, error) {
	if at := Index(columns, name); at >= 0 {
		return Path{columns[at]}, nil
	}
	parts, err := names.Split(name, '.')
	if err != nil {
		return nil, err
	}
	return Descend(columns, parts)
}

// Descend follows names down through nested columns.
func Descend(columns []*Column, parts []string) (Path, error) {
	var path Path
	for i, part := range parts {
		at := Index(columns, part)
		if at < 0 && i > 0 && !IsNested(path.Column()) {
			return nil, fault.NotFound.Errorf("column %s is %s, which has no fields", path, TypeSQL(path.Column()))
		} else if at < 0 {
			return nil, fault.NotFound.Errorf("there is no column %s; there are %s", names.Join(parts[:i+1]...), NameList(columns))
		}
		path, columns = append(path, columns[at]), columns[at].Children
	}
	return path, nil
}

// NameList lists columns for a message.
func NameList(columns []*Column) string {
	const most = 12
	var list []string
	for _, c := range columns[:min(len(columns), most)] {
		list = append(list, names.Join(c.Name))
	}
	if len(columns) > most {
		list = append(list, "…")
	}
	return strings.Join(list, ", ")
}

// SameShape reports whether two lists of columns have the same names, order and types.
func SameShape(a, b []*Column) bool {
	return slices.EqualFunc(a, b, func(a, b *Column) bool {
		return a.Name == b.Name && SameType(a, b) && SameShape(a.Children, b.Children)
	})
}

// SameColumns is SameShape for columns that also have the same ids.
func SameColumns(a, b []*Column) bool {
	return slices.EqualFunc(a, b, func(a, b *Column) bool {
		return a.Id == b.Id && a.Name == b.Name && SameType(a, b) && SameColumns(a.Children, b.Children)
	})
}

// Adopt returns a copy of a column for a definition, with new ids and a type that a table can have.
func Adopt(definition *Definition, column *Column) *Column {
	column = proto.CloneOf(column)
	for path := range All([]*Column{column}) {
		c := path.Column()
		c.Id = max(definition.NextColumnId, 1)
		definition.NextColumnId = c.Id + 1
		switch c.Kind {
		case Null:
			c.Kind = Int32 // as DuckDB does
		case TimestampTZNS:
			c.Kind = TimestampTZ
		case Varchar:
			c.Untyped = false // it takes whatever a later text file has
		default:
		}
	}
	return column
}

// AsRead returns a column as DuckDB reads it from Parquet, where coarser timestamps become TIMESTAMP.
func AsRead(column *Column) *Column {
	column = proto.CloneOf(column)
	for path := range All([]*Column{column}) {
		if c := path.Column(); c.Kind == TimestampS || c.Kind == TimestampMS {
			c.Kind = Timestamp
		}
	}
	return column
}

// NewDefinition numbers columns for a new table.
func NewDefinition(columns []*Column) *Definition {
	definition := &Definition{}
	for _, c := range columns {
		definition.Columns = append(definition.Columns, Adopt(definition, c))
	}
	return definition
}

// Check refuses columns that are past a limit, clash, or are malformed.
func Check(columns []*Column) error {
	if len(columns) == 0 {
		return fault.Invalid.Errorf("a table needs at least one column")
	}
	if err := checkNames(columns); err != nil {
		return err
	}
	leaves := 0
	for path := range All(columns) {
		c := path.Column()
		if !IsNested(c) {
			leaves++
		}
		switch wanted := map[Kind]int{List: 1, Map: 2, Struct: max(len(c.Children), 1)}[c.Kind]; {
		case leaves > MaxColumns:
			return fault.Invalid.Errorf("there are more columns than the limit of %d", MaxColumns)
		case len(path) > MaxDepth+1:
			return fault.Invalid.Errorf("column %s is nested deeper than the limit of %d", path[:1], MaxDepth)
		case of(c.Kind).lake == "" && of(c.Kind).sql == "" || len(c.Children) != wanted:
			return fault.Invalid.Errorf("column %s has a type that this rlfs does not know", path)
		case c.Kind == Decimal && (c.Precision < 1 || c.Precision > 38 || c.Scale < 0 || c.Scale > c.Precision):
			return fault.Invalid.Errorf("column %s is %s, but a decimal has 1 to 38 digits and no more of them after the point", path, TypeSQL(c))
		case c.Kind == Geometry && len(path) > 1:
			return fault.Invalid.Errorf("column %s is a geometry inside another column, which GeoParquet does not allow", path)
		}
		if err := checkNames(c.Children); err != nil {
			return fault.Invalid.Errorf("in column %s: %w", path, err)
		}
	}
	return nil
}

func checkNames(columns []*Column) error {
	seen := make(map[string]string, len(columns))
	for _, c := range columns {
		if err := names.Check("column", c.Name, ""); err != nil {
			return err
		}
		if other, clash := seen[names.Fold(c.Name)]; clash {
			return fault.Invalid.Errorf("the columns %q and %q have the same name, case aside; rename one", other, c.Name)
		}
		seen[names.Fold(c.Name)] = c.Name
	}
	return nil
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
