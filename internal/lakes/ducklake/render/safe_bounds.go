package render

import (
	"math"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// safeBounds takes bounds that come from a footer, and so need not be values of the file, and returns some by which
// DuckLake skips no file wrongly. It prunes in SQL, where both the bounds and the query's constant are text.
func safeBounds(c *schema.Column, least, most *description.Bound) (low, high *description.Bound) {
	if least == nil || most == nil {
		return nil, nil
	}

	switch {
	case schema.FamilyOf(c) == schema.Floats:
		return widened(c, least, math.Inf(-1)), widened(c, most, math.Inf(1))
	case c.Kind == schema.TimeNS: // which DuckDB 1.5 rounds down, so that a value can fall below its bound
		return nil, nil
	case hasDate(c) && (!isReadableMoment(c, least) || !isReadableMoment(c, most)):
		return nil, nil
	default:
		return least, most
	}
}

// widened moves a float's bound a few steps. DuckLake writes the constant as a bare numeral, which DuckDB reads as a
// decimal first. That can land on a neighbouring float, and "= value" would then miss the file whose bound the value is.
func widened(c *schema.Column, bound *description.Bound, towards float64) *description.Bound {
	const steps = 4

	value := scalar.Key(bound.Order).Float()
	for range steps {
		if c.Kind == schema.Float32 {
			value = float64(math.Nextafter32(float32(value), float32(towards)))
		} else {
			value = math.Nextafter(value, towards)
		}
	}

	key := scalar.FloatKey(value)
	return description.NewBound(c, scalar.Format(c, key), key)
}

func hasDate(c *schema.Column) bool {
	switch c.Kind {
	case schema.Date, schema.Timestamp, schema.TimestampS, schema.TimestampMS, schema.TimestampNS, schema.TimestampTZ:
		return true
	default:
		return false
	}
}

// isReadableMoment reports whether DuckDB is sure to read a bound from its text. Parquet can hold some that it cannot,
// and DuckLake skips a file whose bound fails to convert.
func isReadableMoment(c *schema.Column, bound *description.Bound) bool {
	count := scalar.Key(bound.Order).Int()
	if count == scalar.Infinity(c) || count == -scalar.Infinity(c) {
		return true
	}

	firstYear, lastYear := 1, 9999
	if c.Kind == schema.TimestampNS {
		firstYear, lastYear = 1678, 2261
	}
	year := scalar.TimeOf(c, count).Year()
	return firstYear <= year && year <= lastYear
}
