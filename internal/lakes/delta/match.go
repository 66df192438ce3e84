package delta

import (
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// matcher finds a table's columns in one file, by their physical names or by their field ids.
type matcher struct {
	parsed    *footer.Footer
	byFieldID bool
	storedAs  map[int64]storedColumn
}

// matchFields never returns nil, which would mean that the file's field ids are the ids of our columns.
func (m matcher) matchFields(file, table []*schema.Column) []*lakes.Mapping {
	wanted := make(map[storedColumn]*schema.Column, len(table))
	for _, c := range table {
		wanted[m.storedAs[c.Id]] = c
	}

	mappings := []*lakes.Mapping{}
	for _, from := range file {
		stored, isKnown := m.identify(from)
		if to := wanted[stored]; isKnown && to != nil {
			mappings = append(mappings, m.match(from, to))
		}
	}
	return mappings
}

func (m matcher) identify(from *schema.Column) (storedColumn, bool) {
	if !m.byFieldID {
		return storedColumn{name: names.Fold(from.Name)}, true
	}
	id, has := m.parsed.FieldID(from)
	return storedColumn{fieldID: id}, has
}

func (m matcher) match(from, to *schema.Column) *lakes.Mapping {
	mapping := &lakes.Mapping{Name: from.Name, ID: to.Id}
	switch {
	case from.Kind != to.Kind: // binding converts a leaf, and refuses the rest
	case to.Kind == schema.Struct:
		mapping.Children = m.matchFields(from.Children, to.Children)
	default: // the parts of a list or a map go by position
		for i, part := range to.Children {
			mapping.Children = append(mapping.Children, m.match(from.Children[i], part))
		}
	}
	return mapping
}
