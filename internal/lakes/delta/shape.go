package delta

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// shape is what a version's protocol and metadata say of its columns.
type shape struct {
	// refusal is why the version cannot be shown. If it is set, only layout is too.
	refusal    error
	definition *schema.Definition
	mapping    mappingMode
	// storedAs is by the ids of the definition's columns.
	storedAs         map[int64]storedColumn
	partitionColumns []partitionColumn
	// layout is equal for two shapes if a column of both gets the same values from any file.
	layout string
}

// storedColumn is what a column is known by in files: a folded name, or if the table maps by id, a field id.
type storedColumn struct {
	name    string
	fieldID int64
}

type partitionColumn struct {
	id int64
	// physicalName is folded.
	physicalName string
}

func newShape(p *protocol, m *metadata) *shape {
	s := &shape{storedAs: map[int64]storedColumn{}}
	if err := s.read(p, m); err != nil {
		return &shape{refusal: err, layout: "refused"}
	}
	return s
}

func (s *shape) read(p *protocol, m *metadata) (err error) {
	if err := checkReadable(p, m); err != nil {
		return err
	}
	s.mapping, err = mappingOf(p, m)
	if err != nil {
		return err
	}

	parsed, err := parseSchema(m.Schema, s.mapping)
	if err != nil {
		return fault.Invalid.Errorf("%w (by the schema in %s)", err, m.origin)
	}
	s.number(parsed)
	s.definition.Comment = m.Description

	for _, name := range m.PartitionColumns {
		if err := s.partitionBy(parsed, name); err != nil {
			return damaged(m.origin, err)
		}
	}
	s.layout = fmt.Sprint(s.mapping == mapByID, s.partitionColumns)
	return nil
}

// number gives each column an id that follows from what files know it by. So the id lasts through renames, and
// through the start of mapping by name, at which each column's name becomes its physical name.
func (s *shape) number(parsed *parsedSchema) {
	stored := func(c *schema.Column) storedColumn {
		f, isField := parsed.fields[c]
		switch {
		case !isField:
			return storedColumn{name: c.Name}
		case s.mapping == mapByID:
			return storedColumn{fieldID: f.id}
		}
		return storedColumn{name: names.Fold(f.physicalName)}
	}

	s.definition = lakes.NumberByName(parsed.columns, func(c *schema.Column) string {
		known := stored(c)
		if known.name != "" {
			return known.name
		}
		return fmt.Sprint("\x02", known.fieldID) // the prefix keeps an id apart from a name that is a number
	})
	for path := range schema.All(parsed.columns) {
		s.storedAs[path.Column().Id] = stored(path.Column())
	}
}

func (s *shape) partitionBy(parsed *parsedSchema, name string) error {
	at := schema.Index(parsed.columns, name)
	if at < 0 {
		return fmt.Errorf("its partition column %q is not in its schema", name)
	}
	c := parsed.columns[at]
	column := partitionColumn{id: c.Id, physicalName: names.Fold(parsed.fields[c].physicalName)}
	if slices.Contains(s.partitionColumns, column) {
		return fmt.Errorf("it names the partition column %q twice", name)
	}
	s.partitionColumns = append(s.partitionColumns, column)

	key := &records.PartitionKey{ColumnId: c.Id, Transform: partitioning.Identity}
	if partitioning.Check(key, c) == nil {
		s.definition.PartitionBy = append(s.definition.PartitionBy, key)
	}
	return nil
}

func (s *shape) equals(other *shape) bool {
	areShown := s.refusal == nil && other.refusal == nil
	return areShown && s.layout == other.layout && proto.Equal(s.definition, other.definition)
}
