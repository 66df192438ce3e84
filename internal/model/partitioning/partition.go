// Package partitioning says which partition a value or a file falls in, and how its folder is named.
package partitioning

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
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

// periodLayouts spell the start of a calendar period. A month is one month of one year, and so on.
var periodLayouts = map[records.Transform]string{Year: "2006", Month: "2006-01", Day: time.DateOnly, Hour: "2006-01-02T15"}

// Key is one partition key of a table, with the column that it reads. A partition's value is a
// Key: the column's own, the start of the period in the column's unit, or the bucket's number.
type Key struct {
	*records.PartitionKey
	Column *schema.Column
	// Folder is the key's name in a Hive-style path. It is no column's name.
	Folder string
}

// KeysOf returns a table's partition keys.
func KeysOf(definition *schema.Definition) []Key {
	var all []Key
	for _, key := range definition.PartitionBy {
		path := schema.ByID(definition.Columns, key.ColumnId)
		if path == nil {
			continue
		}
		p := Key{PartitionKey: key, Column: path.Column()}
		suffix := TransformName(key.Transform)
		if key.Transform == Identity {
			suffix = "key"
		}
		p.Folder = p.Column.Name + "_" + suffix
		for schema.Index(definition.Columns, p.Folder) >= 0 || slices.ContainsFunc(all, func(o Key) bool { return o.Folder == p.Folder }) {
			p.Folder += "_"
		}
		all = append(all, p)
	}
	return all
}

// TransformName is "identity", "year" and so on.
func TransformName(t records.Transform) string {
	return strings.ToLower(strings.TrimPrefix(t.String(), "TRANSFORM_"))
}

// String is the key as ParsePartitions reads it.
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
	family := schema.FamilyOf(c)
	suits := schema.IsOrdered(c)
	switch key.Transform {
	case Identity:
	case Bucket:
		suits = suits && family != schema.Floats && c.Kind != schema.Boolean
		if key.Buckets < 1 {
			return fault.Usage.Errorf("bucket(N, %s) needs at least one bucket", c.Name)
		}
	default:
		suits = family == schema.Timestamps || family == schema.Instants || family == schema.Dates && key.Transform != Hour
	}
	if !suits {
		return fault.Invalid.Errorf("cannot partition by %s: the column is %s", Key{PartitionKey: key, Column: c}, schema.TypeSQL(c))
	}
	return nil
}

// Of returns the partition that a value falls in. NULL is nil, and is a partition of its own.
func (p Key) Of(value scalar.Key) scalar.Key {
	switch {
	case value == nil:
		return nil
	case p.Transform == Bucket:
		return scalar.IntKey(int64(murmur3.Sum32(bucketBytes(p.Column, value))&math.MaxInt32) % int64(max(p.Buckets, 1)))
	case p.Transform == Identity && schema.FamilyOf(p.Column) == schema.Floats:
		return scalar.FloatBound(value.Float(), true)
	case p.Transform == Identity, value.Int() == scalar.Infinity(p.Column), value.Int() == -scalar.Infinity(p.Column):
		return value
	}
	t := scalar.TimeOf(p.Column, value.Int())
	year, month, day := t.Date()
	start := time.Date(year, month, day, t.Hour(), 0, 0, 0, time.UTC)
	switch p.Transform {
	case Year:
		start = time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	case Day:
		start = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	default:
	}
	if p.Column.Kind == schema.Date {
		return scalar.IntKey(start.Unix() / scalar.SecondsADay)
	}
	return scalar.BigKey(new(big.Int).Mul(big.NewInt(start.Unix()), big.NewInt(scalar.UnitsPerSecond(p.Column))))
}

// bucketBytes are what Iceberg's bucket transform hashes.
func bucketBytes(c *schema.Column, value scalar.Key) []byte {
	switch family := schema.FamilyOf(c); {
	case c.Kind == schema.Decimal:
		return TwosComplement(value.Big(), 0)
	case family == schema.Other && c.Kind != schema.TimeTZ:
		return value
	}
	n := value.Int()
	if perSecond := scalar.UnitsPerSecond(c); perSecond == 1e9 {
		n, _ = scalar.FloorDiv(n, 1e3)
	} else if perSecond == 1e3 {
		n *= 1e3
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(n))
}

// TwosComplement is an integer's big-endian bytes: as few as will hold it, or size if that is more.
func TwosComplement(n *big.Int, size int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, max(size, n.BitLen()/8+1)))
	}
	return scalar.Inverted(TwosComplement(new(big.Int).Not(n), size))
}

// Format writes a partition's value.
func (p Key) Format(value scalar.Key) string {
	switch layout, isPeriod := periodLayouts[p.Transform]; {
	case p.Transform == Bucket:
		return strconv.FormatInt(value.Int(), 10)
	case !isPeriod || value.Int() == scalar.Infinity(p.Column) || value.Int() == -scalar.Infinity(p.Column):
		return scalar.Format(p.Column, value)
	case p.Column.Kind == schema.Date:
		return scalar.TimeOf(p.Column, value.Int()).Format(layout)
	default: // a period's start can lie just before the range of nanoseconds
		return time.Unix(new(big.Int).Div(value.Big(), big.NewInt(scalar.UnitsPerSecond(p.Column))).Int64(), 0).UTC().Format(layout)
	}
}

// Parse reads a partition's value, as Format writes it or as the value of the column that begins it.
func (p Key) Parse(text string) (scalar.Key, error) {
	if p.Transform == Bucket {
		return scalar.ParseValue(&schema.Column{Kind: schema.Int32}, text)
	}
	spelled := text
	if start, err := time.Parse(periodLayouts[p.Transform], text); err == nil && p.Transform != Identity {
		spelled = start.Format(time.DateTime)
	}
	value, err := scalar.ParseValue(p.Column, spelled)
	if err == nil && p.Transform != Identity && !bytes.Equal(p.Of(value), value) {
		err = fmt.Errorf("%q is not the start of a partition of %s; the one that holds it is %s", text, p, p.Format(p.Of(value)))
	}
	return value, err
}

// Segment is the name of a partition's folder.
func (p Key) Segment(value scalar.Key) string {
	text := names.HiveNull
	if value != nil {
		// Text that a reader would take for NULL has its first letter escaped.
		if text = names.Escape(p.Format(value)); text == names.HiveNull || strings.EqualFold(text, "null") {
			text = fmt.Sprintf("%%%02X%s", text[0], text[1:])
		}
	}
	return names.Escape(p.Folder) + "=" + text
}

// CheckValue refuses a value whose folder's name would be too long.
func (p Key) CheckValue(value scalar.Key) error {
	if length := len(p.Segment(value)); length > names.MaxSegment {
		return fault.Invalid.Errorf("the partition %s would need a folder name of %d bytes, over the limit of %d; partition by bucket(N, …) instead",
			names.Abbreviate(p.Segment(value)), length, names.MaxSegment)
	}
	return nil
}

// Recorded returns the value on record for this key.
func (p Key) Recorded(values []*records.PartitionValue) (scalar.Key, bool) {
	for _, v := range values {
		if SameKey(v.Key, p.PartitionKey) {
			return v.Value, true
		}
	}
	return nil, false
}

// OfFile returns the partition of a file's rows, if its record or its stats show that they share one.
func (p Key) OfFile(values []*records.PartitionValue, stats *records.Stats, rows int64) (scalar.Key, bool) {
	if value, ok := p.Recorded(values); ok {
		return value, true
	}
	return p.FromStats(scalar.StatsOf(stats, p.ColumnId), rows)
}

// Side says where a file's rows are with respect to a partition's value. NULL is never before it.
func (p Key) Side(boundary scalar.Key, values []*records.PartitionValue, stats *records.Stats, rows int64) (someBefore, someAfter bool) {
	if value, ok := p.OfFile(values, stats, rows); ok {
		before := value != nil && bytes.Compare(value, boundary) < 0
		return before, !before
	}
	column := scalar.StatsOf(stats, p.ColumnId)
	hasNull := column == nil || column.Nulls == nil || *column.Nulls > 0
	return scalar.Range{High: boundary, HighOpen: true}.MayHold(p.Column, column, rows), hasNull || scalar.Range{Low: boundary}.MayHold(p.Column, column, rows)
}

// FromStats returns the partition of a file's rows, if the column's stats show that they share one.
func (p Key) FromStats(stats *records.ColumnStats, rows int64) (scalar.Key, bool) {
	switch {
	case stats == nil || stats.Nulls == nil:
		return nil, false
	case *stats.Nulls == rows:
		return nil, true
	case *stats.Nulls > 0 || stats.Min == nil || stats.Max == nil || scalar.MayHoldNaN(p.Column, stats):
		return nil, false
	case p.Transform == Bucket && !bytes.Equal(stats.Min, stats.Max):
		return nil, false
	}
	first := p.Of(stats.Min)
	return first, bytes.Equal(first, p.Of(stats.Max))
}
