package schema

import (
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// The limits on a table's shape. The parts of nested columns count as columns.
const (
	MaxColumns = 10_000
	MaxDepth   = 64
)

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
		if !IsNested(path.Column()) {
			leaves++
		}
		if leaves > MaxColumns {
			return fault.Invalid.Errorf("there are more columns than the limit of %d", MaxColumns)
		}
		if err := checkType(path); err != nil {
			return err
		}
		if err := checkNames(path.Column().Children); err != nil {
			return fault.Invalid.Errorf("in column %s: %w", path, err)
		}
	}
	return nil
}

func checkType(path Path) error {
	c := path.Column()
	isKnown := of(c.Kind).lake != "" || of(c.Kind).sql != ""
	isSoundDecimal := 1 <= c.Precision && c.Precision <= 38 && 0 <= c.Scale && c.Scale <= c.Precision
	switch {
	case len(path) > MaxDepth+1:
		return fault.Invalid.Errorf("column %s is nested deeper than the limit of %d", path[:1], MaxDepth)
	case !isKnown || !hasItsParts(c):
		return fault.Invalid.Errorf("column %s has a type that this rlfs does not know", path)
	case c.Kind == Decimal && !isSoundDecimal:
		return fault.Invalid.Errorf("column %s is %s, but a decimal has 1 to 38 digits and no more of them after the point", path, TypeSQL(c))
	case c.Kind == Geometry && len(path) > 1:
		return fault.Invalid.Errorf("column %s is a geometry inside another column, which GeoParquet does not allow", path)
	}
	return nil
}

// hasItsParts reports whether a column has as many children as its kind calls for.
func hasItsParts(c *Column) bool {
	switch c.Kind {
	case List:
		return len(c.Children) == 1
	case Map:
		return len(c.Children) == 2
	case Struct:
		return len(c.Children) > 0
	default:
		return len(c.Children) == 0
	}
}

func checkNames(columns []*Column) error {
	seen := make(map[string]string, len(columns))
	for _, c := range columns {
		if err := names.Check("column", c.Name, ""); err != nil {
			return err
		}
		folded := names.Fold(c.Name)
		if other, clash := seen[folded]; clash {
			return fault.Invalid.Errorf("the columns %q and %q have the same name, case aside; rename one", other, c.Name)
		}
		seen[folded] = c.Name
	}
	return nil
}
