package schema

import (
	"iter"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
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
		path := append(slices.Clip(parent), c)
		if !yield(path) {
			return false
		}
		if !walk(path, c.Children, yield) {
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
		}
		if at < 0 {
			return nil, fault.NotFound.Errorf("there is no column %s; there are %s", names.Join(parts[:i+1]...), NameList(columns))
		}
		path = append(path, columns[at])
		columns = columns[at].Children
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
