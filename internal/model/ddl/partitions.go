package ddl

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// ParsePartitions reads keys such as "region, month(ts), bucket(16, id)". Empty text gives none.
func ParsePartitions(columns []*schema.Column, text string) ([]*records.PartitionKey, error) {
	p := newParser(text)
	if p.atEnd() {
		return nil, nil
	}

	var keys []*records.PartitionKey
	for {
		key, err := p.partitionKey(columns)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(keys, func(other *records.PartitionKey) bool { return partitioning.SameKey(key, other) }) {
			return nil, fault.Usage.Errorf("%q names a partition key twice", text)
		}
		keys = append(keys, key)
		if !p.take(",") {
			break
		}
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return keys, nil
}

func (p *parser) partitionKey(columns []*schema.Column) (*records.PartitionKey, error) {
	key := &records.PartitionKey{}
	name := p.name()
	if p.take("(") {
		transform, known := records.Transform_value["TRANSFORM_"+strings.ToUpper(name)]
		if !known {
			return nil, fault.Usage.Errorf("cannot partition by %s(…); use a column, or year, month, day, hour or bucket(N, column)", name)
		}
		key.Transform = records.Transform(transform)
		if key.Transform == partitioning.Bucket {
			key.Buckets = p.number()
			p.need(",")
		}
		name = p.name()
		p.need(")")
	}
	if p.err != nil {
		return nil, p.err
	}

	path, err := schema.Descend(columns, []string{name})
	if err != nil {
		return nil, err
	}
	key.ColumnId = path.Column().Id
	if err := partitioning.Check(key, path.Column()); err != nil {
		return nil, err
	}
	return key, nil
}
