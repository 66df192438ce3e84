package delta

import (
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// matcher finds a table's columns in one file, by their physical names or by their field ids.
type matcher struct {
	parsed    *footer.Footer
	byFieldID bool
	storedAs  map[int64]storedColumn
}

// matchFields never returns nil mappings, which would mean that the file's field ids are the ids of our columns.
func (m matcher) matchFields(file, table []*schema.Column) ([]*lakes.Mapping, error) {
	wanted := make(map[storedColumn]*schema.Column, len(table))
	for _, c := range table {
		wanted[m.storedAs[c.Id]] = c
	}
	namesakes := make(map[string]int, len(file))
	for _, from := range file {
		namesakes[names.Fold(from.Name)]++
	}

	mappings := []*lakes.Mapping{}
	for _, from := range file {
		stored, isKnown := m.identify(from)
		to := wanted[stored]
		if !isKnown || to == nil {
			continue
		}
		if namesakes[names.Fold(from.Name)] > 1 {
			return nil, fault.Invalid.Errorf("it has more than one column named %s, case aside", from.Name)
		}

		mapping, err := m.match(from, to)
		if err != nil {
			return nil, err
		}
		mappings = append(mappings, mapping)
	}
	return mappings, nil
}

func (m matcher) identify(from *schema.Column) (storedColumn, bool) {
	if !m.byFieldID {
		return storedColumn{name: names.Fold(from.Name)}, true
	}
	id, has := m.parsed.FieldID(from)
	return storedColumn{fieldID: id}, has
}

func (m matcher) match(from, to *schema.Column) (mapping *lakes.Mapping, err error) {
	mapping = &lakes.Mapping{Name: from.Name, ID: to.Id}
	if from.Kind != to.Kind { // binding converts a leaf, and refuses the rest
		return mapping, nil
	}
	if to.Kind == schema.Struct {
		mapping.Children, err = m.matchFields(from.Children, to.Children)
		return mapping, err
	}

	for i, part := range to.Children { // those of a list or a map go by position
		child, err := m.match(from.Children[i], part)
		if err != nil {
			return nil, err
		}
		mapping.Children = append(mapping.Children, child)
	}
	return mapping, nil
}
