package meaning

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// TableColumns returns the file's columns as a table would have them, and after them one for a pandas index that
// has a name and is not stored. It spoils the footer for other uses.
func (f *File) TableColumns(parsed *footer.Footer) []*schema.Column {
	for path := range schema.All(parsed.Columns) {
		c := path.Column()
		m := f.Columns[c]
		switch {
		case m.Type != nil:
			parsed.Recast(c, m.Type)
		case m.Sort == Duration && c.Kind == schema.Time:
			parsed.AsCounts(c)
		}
		c.Comment = m.Comment()
		c.Untyped = c.Kind == schema.Null || f.IsPlaceholder(parsed, path)
	}

	index := f.Range
	if index == nil || index.Name == "" {
		return parsed.Columns
	}
	if !index.Covers(parsed.Rows) || schema.Index(parsed.Columns, index.Name) >= 0 {
		return parsed.Columns
	}
	return append(slices.Clip(parsed.Columns), &schema.Column{Name: index.Name, Kind: schema.Int64})
}

// IsInstant reports whether one of the file's timestamps without a zone is known to be in UTC.
func (f *File) IsInstant(parsed *footer.Footer, c *schema.Column) bool {
	return parsed.IsInt96(c) || parsed.IsBareTimestamp(c) || f.InUTC[c]
}

// IsPlaceholder reports whether a top-level column has only NULL, in a type that writers choose for want of
// a value: INTEGER in DuckDB, and DOUBLE in pandas.
func (f *File) IsPlaceholder(parsed *footer.Footer, path schema.Path) bool {
	c := path.Column()
	hasDefaultType := c.Kind == schema.Int32 || c.Kind == schema.Float64
	hasMeaning := f.Columns[c].Sort != 0
	return len(path) == 1 && hasDefaultType && !hasMeaning && parsed.IsAllNull(c)
}

// CheckKey refuses a key in the file's path whose values do not say what they mean.
func (f *File) CheckKey(key string) error {
	if f.MovedDurations[key] {
		return fault.Invalid.Errorf("the key %s in its path is a pandas timedelta, and a path does not keep the unit; "+
			"partition by another column, so that the file holds this one", key)
	}
	return nil
}
