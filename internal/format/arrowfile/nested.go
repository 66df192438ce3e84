package arrowfile

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

func newStruct(at place, kind *arrow.StructType) (*column, error) {
	if kind.NumFields() == 0 {
		return nil, at.refuse(errors.New("it is a struct without fields, which Parquet cannot hold"))
	}

	var fields []*column
	for _, field := range kind.Fields() {
		c, err := newColumn(at.field(field.Name), field.Type)
		if err != nil {
			return nil, err
		}
		fields = append(fields, c)
	}

	node, err := schema.NewGroupNode(at.name(), at.repetition(), nodesOf(fields), noFieldID)
	if err != nil {
		return nil, at.refuse(err)
	}
	return &column{place: at, node: node, leaves: leavesOf(fields), addPresent: fieldAdder(fields)}, nil
}

func fieldAdder(fields []*column) adder {
	return func(values arrow.Array, i int, repeated int16) error {
		structs := values.(*array.Struct)
		for n, field := range fields {
			if err := field.add(structs.Field(n), i, repeated); err != nil {
				return err
			}
		}
		return nil
	}
}

func newList(at place, kind arrow.ListLikeType) (*column, error) {
	element, err := newColumn(at.entry().field("element"), kind.Elem())
	if err != nil {
		return nil, err
	}
	return newRepeated(at, schema.NewListLogicalType(), "list", []*column{element}, element.add)
}

func newMap(at place, kind *arrow.MapType) (*column, error) {
	key, err := newColumn(at.entry().key(), kind.KeyType())
	if err != nil {
		return nil, err
	}
	value, err := newColumn(at.entry().field("value"), kind.ItemType())
	if err != nil {
		return nil, err
	}

	parts := []*column{key, value}
	return newRepeated(at, schema.MapLogicalType{}, "key_value", parts, fieldAdder(parts))
}

// newRepeated is a list or a map, whose entries have a name in the schema and some parts.
func newRepeated(at place, logical schema.LogicalType, entryName string, parts []*column, addEntry adder) (*column, error) {
	entry, err := schema.NewGroupNode(entryName, parquet.Repetitions.Repeated, nodesOf(parts), noFieldID)
	if err != nil {
		return nil, at.refuse(err)
	}
	node, err := schema.NewGroupNodeLogical(at.name(), at.repetition(), schema.FieldList{entry}, logical, noFieldID)
	if err != nil {
		return nil, at.refuse(err)
	}

	c := &column{place: at, node: node, leaves: leavesOf(parts)}
	c.addPresent = func(values arrow.Array, i int, repeated int16) error {
		return c.addEntries(values.(array.ListLike), i, repeated, addEntry)
	}
	return c, nil
}

func (c *column) addEntries(lists array.ListLike, i int, repeated int16, addEntry adder) error {
	start, end := lists.ValueOffsets(i)
	if start == end {
		c.addAbsent(c.defined, repeated)
		return nil
	}

	entries := lists.ListValues()
	for at := start; at < end; at++ {
		if err := addEntry(entries, int(at), repeated); err != nil {
			return err
		}
		if !c.held.hasRoomFor(0) {
			return c.refuse(errLargeRow)
		}
		repeated = c.lists + 1
	}
	return nil
}

func nodesOf(columns []*column) (nodes schema.FieldList) {
	for _, c := range columns {
		nodes = append(nodes, c.node)
	}
	return nodes
}

func leavesOf(columns []*column) (leaves []*leaf) {
	for _, c := range columns {
		leaves = append(leaves, c.leaves...)
	}
	return leaves
}
