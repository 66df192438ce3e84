package schema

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

// Partition is one partition key of a table, with the column that it reads. A partition's value is a
// Key: the column's own, the start of the period in the column's unit, or the bucket's number.
type Partition struct {
	*records.PartitionKey
	Column *Column
	// Folder is the key's name in a Hive-style path. It is no column's name.
	Folder string
}

// Partitions returns a table's partition keys.
func Partitions(definition *Definition) []Partition {
	var all []Partition
	for _, key := range definition.PartitionBy {
		path := ByID(definition.Columns, key.ColumnId)
		if path == nil {
			continue
		}
		p := Partition{PartitionKey: key, Column: path.Column()}
		suffix := TransformName(key.Transform)
		if key.Transform == Identity {
			suffix = "key"
		}
		p.Folder = p.Column.Name + "_" + suffix
		for Index(definition.Columns, p.Folder) >= 0 || slices.ContainsFunc(all, func(o Partition) bool { return o.Folder == p.Folder }) {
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
func (p Partition) String() string {
	name := p.Column.Name
	if strings.IndexFunc(name, func(r rune) bool { return !isWordRune(r) }) >= 0 {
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

// ParsePartitions reads keys such as "region, month(ts), bucket(16, id)". Empty text gives none.
func ParsePartitions(columns []*Column, text string) ([]*records.PartitionKey, error) {
	p := &parser{whole: text, rest: text}
	var keys []*records.PartitionKey
	for more := strings.TrimSpace(text) != ""; more; more = p.take(",") {
		key, name := &records.PartitionKey{}, p.name()
		if p.take("(") {
			transform, known := records.Transform_value["TRANSFORM_"+strings.ToUpper(name)]
			if key.Transform = records.Transform(transform); !known {
				return nil, fault.Usage.Errorf("cannot partition by %s(…); use a column, or year, month, day, hour or bucket(N, column)", name)
			}
			if key.Transform == Bucket {
				key.Buckets = p.number()
				p.need(",")
			}
			name = p.name()
			p.need(")")
		}
		if p.err != nil {
			break
		}
		path, err := Descend(columns, []string{name})
		if err == nil {
			key.ColumnId = path.Column().Id
			err = CheckPartition(key, path.Column())
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(keys, func(other *records.PartitionKey) bool { return SameKey(key, other) }) {
			return nil, fault.Usage.Errorf("%q names a partition key twice", text)
		}
		keys = append(keys, key)
	}
	return keys, p.finish()
}

// SameKey reports whether two partition keys are one.
func SameKey(a, b *records.PartitionKey) bool {
	return a.GetColumnId() == b.GetColumnId() && a.GetTransform() == b.GetTransform() && a.GetBuckets() == b.GetBuckets()
}

// CheckPartition refuses a key that does not suit its column.
func CheckPartition(key *records.PartitionKey, c *Column) error {
	family := FamilyOf(c)
	suits := IsOrdered(c)
	switch key.Transform {
	case Identity:
	case Bucket:
		suits = suits && family != Floats && c.Kind != Boolean
		if key.Buckets < 1 {
			return fault.Usage.Errorf("bucket(N, %s) needs at least one bucket", c.Name)
		}
	default:
		suits = family == Timestamps || family == Instants || family == Dates && key.Transform != Hour
	}
	if !suits {
		return fault.Invalid.Errorf("cannot partition by %s: the column is %s", Partition{PartitionKey: key, Column: c}, TypeSQL(c))
	}
	return nil
}

// Of returns the partition that a value falls in. NULL is nil, and is a partition of its own.
func (p Partition) Of(value Key) Key {
	switch {
	case value == nil:
		return nil
	case p.Transform == Bucket:
		return IntKey(int64(murmur3.Sum32(bucketBytes(p.Column, value))&math.MaxInt32) % int64(max(p.Buckets, 1)))
	case p.Transform == Identity && FamilyOf(p.Column) == Floats:
		return floatBound(value.Float(), true)
	case p.Transform == Identity, value.Int() == infinity(p.Column), value.Int() == -infinity(p.Column):
		return value
	}
	t := TimeOf(p.Column, value.Int())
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
	if p.Column.Kind == Date {
		return IntKey(start.Unix() / secondsADay)
	}
	return BigKey(new(big.Int).Mul(big.NewInt(start.Unix()), big.NewInt(UnitsPerSecond(p.Column))))
}

// bucketBytes are what Iceberg's bucket transform hashes.
func bucketBytes(c *Column, value Key) []byte {
	switch family := FamilyOf(c); {
	case c.Kind == Decimal:
		return TwosComplement(value.Big(), 0)
	case family == Other && c.Kind != TimeTZ:
		return value
	}
	n := value.Int()
	if perSecond := UnitsPerSecond(c); perSecond == 1e9 {
		n, _ = floorDiv(n, 1e3)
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
	return flip(TwosComplement(new(big.Int).Not(n), size))
}

// Format writes a partition's value.
func (p Partition) Format(value Key) string {
	switch layout, isPeriod := periodLayouts[p.Transform]; {
	case p.Transform == Bucket:
		return strconv.FormatInt(value.Int(), 10)
	case !isPeriod || value.Int() == infinity(p.Column) || value.Int() == -infinity(p.Column):
		return Format(p.Column, value)
	case p.Column.Kind == Date:
		return TimeOf(p.Column, value.Int()).Format(layout)
	default: // a period's start can lie just before the range of nanoseconds
		return time.Unix(new(big.Int).Div(value.Big(), big.NewInt(UnitsPerSecond(p.Column))).Int64(), 0).UTC().Format(layout)
	}
}

// Parse reads a partition's value, as Format writes it or as the value of the column that begins it.
func (p Partition) Parse(text string) (Key, error) {
	if p.Transform == Bucket {
		return ParseValue(&Column{Kind: Int32}, text)
	}
	spelled := text
	if start, err := time.Parse(periodLayouts[p.Transform], text); err == nil && p.Transform != Identity {
		spelled = start.Format(time.DateTime)
	}
	value, err := ParseValue(p.Column, spelled)
	if err == nil && p.Transform != Identity && !bytes.Equal(p.Of(value), value) {
		err = fmt.Errorf("%q is not the start of a partition of %s; the one that holds it is %s", text, p, p.Format(p.Of(value)))
	}
	return value, err
}

// Segment is the name of a partition's folder.
func (p Partition) Segment(value Key) string {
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
func (p Partition) CheckValue(value Key) error {
	if length := len(p.Segment(value)); length > names.MaxSegment {
		return fault.Invalid.Errorf("the partition %s would need a folder name of %d bytes, over the limit of %d; partition by bucket(N, …) instead",
			names.Abbreviate(p.Segment(value)), length, names.MaxSegment)
	}
	return nil
}

// Recorded returns the value on record for this key.
func (p Partition) Recorded(values []*records.PartitionValue) (Key, bool) {
	for _, v := range values {
		if SameKey(v.Key, p.PartitionKey) {
			return v.Value, true
		}
	}
	return nil, false
}

// OfFile returns the partition of a file's rows, if its record or its stats show that they share one.
func (p Partition) OfFile(values []*records.PartitionValue, stats *records.Stats, rows int64) (Key, bool) {
	if value, ok := p.Recorded(values); ok {
		return value, true
	}
	return p.FromStats(StatsOf(stats, p.ColumnId), rows)
}

// Side says where a file's rows are with respect to a partition's value. NULL is never before it.
func (p Partition) Side(boundary Key, values []*records.PartitionValue, stats *records.Stats, rows int64) (someBefore, someAfter bool) {
	if value, ok := p.OfFile(values, stats, rows); ok {
		before := value != nil && bytes.Compare(value, boundary) < 0
		return before, !before
	}
	column := StatsOf(stats, p.ColumnId)
	hasNull := column == nil || column.Nulls == nil || *column.Nulls > 0
	return Range{High: boundary, HighOpen: true}.MayHold(p.Column, column, rows), hasNull || Range{Low: boundary}.MayHold(p.Column, column, rows)
}

// FromStats returns the partition of a file's rows, if the column's stats show that they share one.
func (p Partition) FromStats(stats *records.ColumnStats, rows int64) (Key, bool) {
	switch {
	case stats == nil || stats.Nulls == nil:
		return nil, false
	case *stats.Nulls == rows:
		return nil, true
	case *stats.Nulls > 0 || stats.Min == nil || stats.Max == nil || MayHoldNaN(p.Column, stats):
		return nil, false
	case p.Transform == Bucket && !bytes.Equal(stats.Min, stats.Max):
		return nil, false
	}
	first := p.Of(stats.Min)
	return first, bytes.Equal(first, p.Of(stats.Max))
}
