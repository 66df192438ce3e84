package iceberg

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// interpret says how the columns of an entry's file become the table's.
func (m *metadata) interpret(e *entry, parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
	constants, err := e.partition.constants(definition.Columns)
	if err != nil {
		return lakes.Reading{}, err
	}
	reading := lakes.Reading{Constants: constants, HasNaN: e.hasNaN(), Buckets: e.partition.buckets(definition.Columns), IgnoresZones: true}

	some, all := hasIDs(parsed, parsed.Columns)
	if all {
		return reading, nil
	}
	mapping, err := m.mapping()
	switch {
	case err != nil:
		return lakes.Reading{}, err
	case mapping == nil && some:
		return reading, nil
	case mapping == nil:
		return lakes.Reading{}, fault.Invalid.Errorf("it has no field ids, and the table has no name mapping; set the table's property schema.name-mapping.default")
	}

	reading.Mappings, err = mapper{parsed: parsed, constants: constants}.mapFields(parsed.Columns, mapping.fields)
	return reading, err
}

// hasIDs reports whether some, and whether all, of a file's columns have field ids. The parts of
// lists and maps go by their position, and need none.
func hasIDs(parsed *footer.Footer, columns []*schema.Column) (some, all bool) {
	all = true
	for path := range schema.All(columns) {
		isPart := len(path) > 1 && path[len(path)-2].Kind != schema.Struct
		_, has := parsed.FieldID(path.Column())
		some = some || has
		all = all && (has || isPart)
	}
	return some, all
}

// mapper applies a name mapping to one file.
type mapper struct {
	parsed *footer.Footer
	// constants come from the file's partition, which wins over a column that is only mapped by name.
	constants map[int64]*string
}

// mapFields never returns nil, which would mean field ids.
func (m mapper) mapFields(columns []*schema.Column, fields []mappedField) ([]*lakes.Mapping, error) {
	byName := map[string]mappedField{}
	for _, f := range fields {
		for _, name := range f.Names {
			byName[name] = f
		}
	}

	mappings := []*lakes.Mapping{}
	takenNames := map[string]bool{}
	takenIDs := map[int64]bool{}
	for _, c := range columns {
		mapping, err := m.mapOne(c, byName[c.Name])
		if err != nil {
			return nil, err
		}

		folded := names.Fold(c.Name)
		if takenNames[folded] || takenIDs[mapping.ID] {
			return nil, fault.Invalid.Errorf("the name mapping does not tell its column %s from another", c.Name)
		}
		takenNames[folded] = true
		if mapping.ID != 0 {
			takenIDs[mapping.ID] = true
			mappings = append(mappings, mapping)
		}
	}
	return mappings, nil
}

// mapOne gives the id zero to a column that is not to be read.
func (m mapper) mapOne(c *schema.Column, f mappedField) (mapping *lakes.Mapping, err error) {
	mapping = &lakes.Mapping{Name: c.Name, ID: f.ID}
	if _, isConstant := m.constants[f.ID]; isConstant {
		mapping.ID = 0
	}
	if id, has := m.parsed.FieldID(c); has {
		mapping.ID = id
	}

	if c.Kind == schema.Struct {
		mapping.Children, err = m.mapFields(c.Children, f.Fields)
		return mapping, err
	}
	for _, part := range c.Children {
		below, err := m.mapOne(part, partOf(f, part))
		if err != nil {
			return nil, err
		}
		mapping.Children = append(mapping.Children, below)
	}
	return mapping, nil
}

// partOf returns the mapping of a list's element, or of a map's key or value.
func partOf(parent mappedField, part *schema.Column) mappedField {
	at := slices.IndexFunc(parent.Fields, func(f mappedField) bool { return slices.Contains(f.Names, part.Name) })
	switch {
	case at >= 0:
		return parent.Fields[at]
	case part.Name == schema.ElementName && len(parent.Fields) == 1: // Arrow calls it "item"
		return parent.Fields[0]
	}
	return mappedField{}
}
