package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// TypedSQL gives a query's columns the names and the types of a table's.
func TypedSQL(query string, columns []*schema.Column) string {
	casts := make([]string, len(columns))
	for i, c := range columns {
		cast := "CAST(" + footer.SubsetName(i) + " AS " + schema.EngineSQL(c) + ")"
		casts[i] = storable(cast, schema.Path{c}) + " AS " + names.Identifier(c.Name)
	}
	return "SELECT " + strings.Join(casts, ", ") + " FROM (" + query + ")" + ByPosition(len(casts))
}

// BlameColumn names the column in the error of a cast that TypedSQL made.
func BlameColumn(err error, columns []*schema.Column) error {
	if err == nil {
		return nil
	}
	for i, c := range columns {
		if cause, ok := strings.CutSuffix(err.Error(), " when casting from source column "+footer.SubsetName(i)); ok {
			return fault.Invalid.Errorf("%s, for column %s", cause, c.Name)
		}
	}
	return err
}

// storable guards against the values that DuckDB would change, without a word, to write them as Parquet.
func storable(value string, path schema.Path) string {
	c := path.Column()
	stored := Stored{value: value, path: path}
	switch {
	case !slices.ContainsFunc(schema.Leaves(c), isLossy):
		return value
	case schema.IsNested(c):
		position := func(field *schema.Column) int { return slices.Index(c.Children, field) }
		return rebuild(value, path, position, storable)
	case c.Kind == schema.TimeTZ:
		return stored.require("date_part('timezone', "+value+") = 0", value, "has an offset, and Parquet keeps only times in UTC")
	default:
		return stored.require(intervalFitsSQL(value), value,
			"cannot be stored: Parquet's intervals are not negative, and have whole milliseconds and at most 1193 hours")
	}
}

// isLossy reports whether a leaf's type has values that Parquet cannot hold.
func isLossy(leaf schema.Path) bool {
	kind := leaf.Column().Kind
	return kind == schema.Interval || kind == schema.TimeTZ
}

// intervalFitsSQL is the condition that Parquet can hold an interval, as unsigned 32-bit months, days and milliseconds.
func intervalFitsSQL(value string) string {
	micros := fmt.Sprintf("(hour(%[1]s)::HUGEINT * 3600000000 + minute(%[1]s) * 60000000 + microsecond(%[1]s))", value)
	timeFits := fmt.Sprintf("%[1]s %% 1000 = 0 AND %[1]s BETWEEN 0 AND 4294967295000", micros)
	restFits := fmt.Sprintf("day(%[1]s) >= 0 AND month(%[1]s) >= 0 AND year(%[1]s) >= 0", value)
	return "(" + timeFits + " AND " + restFits + ")"
}
