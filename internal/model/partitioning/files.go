package partitioning

import (
	"bytes"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/records"
)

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

// Side says where a file's rows are with respect to a partition's value. NULL is never before it.
func (p Key) Side(boundary scalar.Key, values []*records.PartitionValue, stats *records.Stats, rows int64) (someBefore, someAfter bool) {
	if value, ok := p.OfFile(values, stats, rows); ok {
		before := value != nil && bytes.Compare(value, boundary) < 0
		return before, !before
	}

	column := scalar.StatsOf(stats, p.ColumnId)
	mayHaveNull := column == nil || column.Nulls == nil || *column.Nulls > 0
	someBefore = scalar.Range{High: boundary, HighOpen: true}.MayHold(p.Column, column, rows)
	someAfter = mayHaveNull || scalar.Range{Low: boundary}.MayHold(p.Column, column, rows)
	return someBefore, someAfter
}
