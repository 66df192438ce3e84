package iceberg

import (
	"fmt"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// nameMapping gives ids to the columns of files that were written without any.
type nameMapping struct {
	fields []mappedField
	// namesOf has the names that the mapping gives each id, and everCalled those that any schema does.
	namesOf    map[int64][]string
	everCalled map[calling]bool
	// quirks has the answers of mappingQuirks, by *tableSchema.
	quirks sync.Map
}

type mappedField struct {
	// ID is zero for a column that is not the table's.
	ID     int64         `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []mappedField `json:"fields"`
}

type calling struct {
	id   int64
	name string
}

// parseMapping returns nil if the table has none.
func parseMapping(m *metadata, memory int64) (*nameMapping, error) {
	if m.Properties.NameMapping == "" {
		return nil, nil
	}

	mapping := &nameMapping{namesOf: map[int64][]string{}, everCalled: map[calling]bool{}}
	if err := decodeJSON([]byte(m.Properties.NameMapping), &mapping.fields, memory); err != nil {
		return nil, m.damaged(fmt.Errorf("its name mapping: %w", err))
	}
	mapping.index(mapping.fields)

	for _, s := range m.Schemas {
		columns, _ := s.columns(quietly) // a schema that cannot be shown gives no names
		for path := range schema.All(columns) {
			mapping.everCalled[calling{path.Column().Id, path.Column().Name}] = true
		}
	}
	return mapping, nil
}

func (n *nameMapping) index(fields []mappedField) {
	for _, f := range fields {
		n.namesOf[f.ID] = append(n.namesOf[f.ID], f.Names...)
		n.index(f.Fields)
	}
}

// mappingQuirks stands for what the name mapping does to the rows of a version with some schema.
//
// The mapping is the table's, and not a version's, so a change to it reaches back to all versions. But writers add to
// it whenever a column is added or renamed, and that must not make the table seem replaced. So all that counts is which
// columns it leaves out, and which names it gives that no schema does. Mostly there are none, and the text is empty.
func (m *metadata) mappingQuirks(s *tableSchema) string {
	mapping, err := m.mapping()
	if err != nil {
		return digestOf(m.Properties.NameMapping)
	}
	if mapping == nil || s == nil {
		return ""
	}
	if known, isKnown := mapping.quirks.Load(s); isKnown {
		return known.(string)
	}

	var quirks []byte
	columns, _ := s.columns(quietly) // without them, the version has no rows to tell apart
	for path := range schema.All(columns) {
		id := path.Column().Id
		isUsual := func(name string) bool { return mapping.everCalled[calling{id, name}] }
		odd := slices.DeleteFunc(slices.Sorted(slices.Values(mapping.namesOf[id])), isUsual)
		if len(odd) > 0 || len(mapping.namesOf[id]) == 0 {
			quirks = fmt.Appendf(quirks, "%d%q", id, odd)
		}
	}

	text := ""
	if len(quirks) > 0 {
		text = digest(quirks)
	}
	mapping.quirks.Store(s, text)
	return text
}
