package engine

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

const bucketFunction = "rlfs_bucket"

// PartitionsSQL lists expressions that are all equal for the rows of one partition.
func PartitionsSQL(keys []partitioning.Key) string {
	list := make([]string, len(keys))
	for i, key := range keys {
		list[i] = PartitionSQL(key, names.Identifier(key.Column.Name))
	}
	return strings.Join(list, ", ")
}

// PartitionSQL is an expression, over a value of the key's column, that is equal for the rows of one partition.
// DuckDB names a temporary folder after its value, so that must be short.
func PartitionSQL(key partitioning.Key, value string) string {
	c := key.Column
	switch {
	case key.Transform == partitioning.Bucket:
		return fmt.Sprintf("%s(%s::VARCHAR, %d, %d, %d)", bucketFunction, value, c.Kind, c.Scale, key.Buckets)
	case key.Transform != partitioning.Identity:
		return fmt.Sprintf("date_trunc('%s', %s)", partitioning.TransformName(key.Transform), timestampSQL(value, c))
	case schema.FamilyOf(c) == schema.Floats:
		return "(" + value + " + 0.0::DOUBLE)::VARCHAR" // adding zero turns -0 into 0
	case c.Kind == schema.Blob:
		return "sha256(" + value + ")"
	case c.Kind == schema.Varchar, c.Kind == schema.JSON:
		return fmt.Sprintf("CASE WHEN strlen(%[1]s) < 30 THEN 'x' || hex(%[1]s::VARCHAR) ELSE sha256(%[1]s::VARCHAR) END", value)
	default:
		return value
	}
}

// timestampSQL is a date or a timestamp as a TIMESTAMP. It rounds nanoseconds down, where a cast could
// round them up into the next partition.
func timestampSQL(value string, c *schema.Column) string {
	if c.Kind != schema.TimestampNS {
		return value + "::TIMESTAMP"
	}
	micros := floorDivide("epoch_ns("+value+")", 1000)
	return fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN make_timestamp(%[2]s) ELSE %[1]s::TIMESTAMP END", value, micros)
}
