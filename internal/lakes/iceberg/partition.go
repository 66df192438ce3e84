package iceberg

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// spec is one of the ways in which a table has been partitioned.
type spec struct {
	ID     int64            `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	// ID is zero in the oldest tables, and SourceID for a transform of several columns.
	ID        int64  `json:"field-id"`
	SourceID  int64  `json:"source-id"`
	Name      string `json:"name"`
	Transform string `json:"transform"`
}

func (f partitionField) is(transform string) bool { return strings.EqualFold(f.Transform, transform) }

var transforms = map[string]records.Transform{
	"identity": partitioning.Identity,
	"year":     partitioning.Year,
	"month":    partitioning.Month,
	"day":      partitioning.Day,
	"hour":     partitioning.Hour,
}

// key returns the field as rlfs has it, or nil.
func (f partitionField) key(columns []*schema.Column) *records.PartitionKey {
	name := strings.ToLower(f.Transform)
	transform, isKnown := transforms[name]
	key := &records.PartitionKey{ColumnId: f.SourceID, Transform: transform}
	if _, err := fmt.Sscanf(name, "bucket[%d]", &key.Buckets); err == nil {
		key.Transform = partitioning.Bucket
		isKnown = true
	}

	path := schema.ByID(columns, f.SourceID)
	if !isKnown || len(path) != 1 || partitioning.Check(key, path.Column()) != nil {
		return nil
	}
	return key
}

// keys returns the partitioning of a version that has some columns.
func (s *spec) keys(columns []*schema.Column, notice lakes.Notice) (keys []*records.PartitionKey) {
	for _, f := range s.Fields {
		isOfLaterColumn := f.SourceID != 0 && schema.ByID(columns, f.SourceID) == nil
		if f.is("void") || isOfLaterColumn {
			continue
		}

		key := f.key(columns)
		if key == nil {
			notice("its partition field %s, made by %s, has no counterpart, and is left out of @partitions", f.Name, f.Transform)
			continue
		}
		if !slices.ContainsFunc(keys, func(other *records.PartitionKey) bool { return partitioning.SameKey(key, other) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// isUnpartitioned also holds for a spec of format 1 whose fields have all been dropped.
func (s *spec) isUnpartitioned() bool {
	return !slices.ContainsFunc(s.Fields, func(f partitionField) bool { return !f.is("void") })
}

// partition is where a file belongs.
type partition struct {
	spec *spec
	// values are plain ones, one for each of the spec's fields.
	values []any
	// identity is equal for two files if they have the same spec and values.
	identity string
}

// newPartition takes values as Avro decodes them.
func newPartition(s *spec, decoded []any) (*partition, error) {
	p := &partition{spec: s, values: make([]any, len(decoded))}
	identity := fmt.Append(nil, s.ID)
	for i, f := range s.Fields {
		value, err := plainValue(decoded[i])
		if err != nil {
			return nil, err
		}
		if date, isDate := value.(time.Time); isDate && f.is("day") { // which other writers have as a number
			value = date.Unix() / scalar.SecondsADay
		}
		p.values[i] = value

		if text, isText := value.(string); isText {
			identity = fmt.Appendf(identity, " %q", text)
		} else {
			identity = fmt.Appendf(identity, " (%v)", value)
		}
	}
	p.identity = string(identity)
	return p, nil
}

// constants returns, by id, the values of those of some columns that all the partition's rows share.
func (p *partition) constants(columns []*schema.Column) (map[int64]*string, error) {
	constants := map[int64]*string{}
	for i, f := range p.spec.Fields {
		path := schema.ByID(columns, f.SourceID)
		if !f.is("identity") || path == nil {
			continue
		}

		text, err := constantText(path.Column(), p.values[i])
		if err != nil {
			return nil, fault.Invalid.Errorf("column %s: %w", path, err)
		}
		constants[f.SourceID] = text
	}
	return constants, nil
}

func (p *partition) buckets(columns []*schema.Column) (values []*records.PartitionValue) {
	for i, f := range p.spec.Fields {
		key := f.key(columns)
		if key.GetTransform() != partitioning.Bucket {
			continue
		}

		number, isNumber := p.values[i].(int64)
		switch {
		case p.values[i] == nil:
			values = append(values, &records.PartitionValue{Key: key})
		case isNumber && 0 <= number && number < int64(key.Buckets):
			values = append(values, &records.PartitionValue{Key: key, Value: scalar.IntKey(number)})
		}
	}
	return values
}
