// Package partitioning says which partition a value or a file falls in, and how its folder is named.
package partitioning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// The transforms, under shorter names.
const (
	Identity = records.Transform_TRANSFORM_IDENTITY
	Year     = records.Transform_TRANSFORM_YEAR
	Month    = records.Transform_TRANSFORM_MONTH
	Day      = records.Transform_TRANSFORM_DAY
	Hour     = records.Transform_TRANSFORM_HOUR
	Bucket   = records.Transform_TRANSFORM_BUCKET
)

// Key is one partition key of a table, with the column that it reads. A partition's value is a
// scalar.Key: the column's own, the start of the period in the column's unit, or the bucket's number.
type Key struct {
	*records.PartitionKey
	Column *schema.Column
	// Folder is the key's name in a Hive-style path. It is no column's name.
	Folder string
}

// KeysOf returns a table's partition keys.
func KeysOf(definition *schema.Definition) []Key {
	var all []Key
	isTaken := func(folder string) bool {
		isColumn := schema.Index(definition.Columns, folder) >= 0
		return isColumn || slices.ContainsFunc(all, func(other Key) bool { return other.Folder == folder })
	}

	for _, key := range definition.PartitionBy {
		path := schema.ByID(definition.Columns, key.ColumnId)
		if path == nil {
			continue
		}

		suffix := TransformName(key.Transform)
		if key.Transform == Identity {
			suffix = "key"
		}
		folder := path.Column().Name + "_" + suffix
		for isTaken(folder) {
			folder += "_"
		}
		all = append(all, Key{PartitionKey: key, Column: path.Column(), Folder: folder})
	}
	return all
}

// TransformName is "identity", "year" and so on.
func TransformName(t records.Transform) string {
	return strings.ToLower(strings.TrimPrefix(t.String(), "TRANSFORM_"))
}

// String is the key as ddl.ParsePartitions reads it.
func (p Key) String() string {
	name := p.Column.Name
	if strings.IndexFunc(name, func(r rune) bool { return !names.IsWordRune(r) }) >= 0 {
		name = names.Identifier(name)
	}
	switch p.Transform {
	case Identity:
		return name
	case Bucket:
		return fmt.Sprintf("bucket(%d, %s)", p.Buckets, name)
	default:
		return TransformName(p.Transform) + "(" + name + ")"
	}
}

// SameKey reports whether two partition keys are one.
func SameKey(a, b *records.PartitionKey) bool {
	return a.GetColumnId() == b.GetColumnId() && a.GetTransform() == b.GetTransform() && a.GetBuckets() == b.GetBuckets()
}

// Check refuses a key that does not suit its column.
func Check(key *records.PartitionKey, c *schema.Column) error {
	if key.Transform == Bucket && key.Buckets < 1 {
		return fault.Usage.Errorf("bucket(N, %s) needs at least one bucket", c.Name)
	}
	if !suits(key.Transform, c) {
		return fault.Invalid.Errorf("cannot partition by %s: the column is %s", Key{PartitionKey: key, Column: c}, schema.TypeSQL(c))
	}
	return nil
}

func suits(transform records.Transform, c *schema.Column) bool {
	family := schema.FamilyOf(c)
	hasClock := family == schema.Timestamps || family == schema.Instants
	switch transform {
	case Identity:
		return schema.IsOrdered(c)
	case Bucket:
		return schema.IsOrdered(c) && family != schema.Floats && c.Kind != schema.Boolean
	case Hour:
		return hasClock
	default:
		return hasClock || family == schema.Dates
	}
}
