package footer

import (
	"fmt"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Values are a row's columns, a struct's fields, a list's elements, or a map's entries, of which each is the Values of
// a key and its value. A leaf is a bool, an int32, an int64 or a string, as its column is stored, and NULL is nil.
type Values []any

// Literal returns a file of some rows, in one row group, with no stats and no field ids. It is for the metadata that rlfs
// makes up where there may be no engine. The same arguments give the same bytes.
func Literal(columns []*schema.Column, rows []Values) ([]byte, error) {
	var w schemaWriter
	w.elements = [][]byte{rootElement(len(columns))}
	for _, c := range columns {
		w.addColumn(c, optional, nil)
	}

	shredded := shredder{}
	for _, leaf := range w.leaves {
		shredded[leaf.column] = &literalChunk{leaf: leaf}
	}
	for _, row := range rows {
		if err := shredded.addEach(columns, row, levels{}); err != nil {
			return nil, err
		}
	}

	var file assembly
	file.add(Segment{Bytes: []byte(magic)})
	for _, leaf := range w.leaves {
		page, meta := shredded[leaf.column].encode()
		file.describe(nil, meta, 0, file.size)
		file.add(Segment{Bytes: page})
	}
	file.endGroup(int64(len(rows)))

	segments, _, err := file.finish(&Footer{}, w.elements)
	if err != nil {
		return nil, err
	}
	return segments[0].Bytes, nil
}

// levels say where in a row a value lies, as Parquet counts it. depth is how many lists and maps are around it.
type levels struct{ definition, repetition, depth byte }

// shredder takes rows apart into the chunks of their leaves.
type shredder map[*schema.Column]*literalChunk

// addEach adds a value to each of some optional columns.
func (s shredder) addEach(columns []*schema.Column, values Values, at levels) error {
	if len(values) != len(columns) {
		return fmt.Errorf("there are %d values for %d columns", len(values), len(columns))
	}
	for i, c := range columns {
		if err := s.addOptional(c, values[i], at); err != nil {
			return err
		}
	}
	return nil
}

func (s shredder) addOptional(c *schema.Column, value any, at levels) error {
	if value == nil {
		s.addNothing(c, at)
		return nil
	}
	at.definition++
	return s.add(c, value, at)
}

// addNothing stands for a NULL, or for an empty list or map.
func (s shredder) addNothing(c *schema.Column, at levels) {
	if !schema.IsNested(c) {
		s[c].addLevels(at)
	}
	for _, child := range c.Children {
		s.addNothing(child, at)
	}
}

func (s shredder) add(c *schema.Column, value any, at levels) error {
	if !schema.IsNested(c) {
		return s[c].add(value, at)
	}
	values, ok := value.(Values)
	if !ok {
		return misfit(c, value)
	}
	if c.Kind == schema.Struct {
		return s.addEach(c.Children, values, at)
	}
	if len(values) == 0 {
		s.addNothing(c, at)
		return nil
	}

	at.definition++
	at.depth++
	for _, entry := range values {
		if err := s.addEntry(c, entry, at); err != nil {
			return err
		}
		at.repetition = at.depth
	}
	return nil
}

func (s shredder) addEntry(c *schema.Column, entry any, at levels) error {
	if c.Kind == schema.List {
		return s.addOptional(c.Children[0], entry, at)
	}

	pair, _ := entry.(Values)
	if len(pair) != 2 {
		return misfit(c, entry)
	}
	if err := s.add(c.Children[0], pair[0], at); err != nil {
		return err
	}
	return s.addOptional(c.Children[1], pair[1], at)
}

func misfit(c *schema.Column, value any) error {
	return fmt.Errorf("%#v does not fit %s, of type %s", value, c.Name, schema.TypeSQL(c))
}
