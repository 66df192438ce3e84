package footer

import (
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// node is an element of a Parquet schema, with its children.
type node struct {
	fields   object
	children []*node
	// firstLeaf and endLeaf bound the chunks under it.
	firstLeaf, endLeaf int
}

func (n *node) name() string      { return string(n.fields.bytes(elementName)) }
func (n *node) repetition() int64 { return n.fields.intOr(elementRepetition, required) }
func (n *node) converted() int64  { return n.fields.intOr(elementConverted, convertedNone) }

// form is how a file stores one of its columns.
type form struct {
	fieldID int64
	hasID   bool
	// For a leaf: its chunk's position, its physical type, and the length if that is fixed.
	leaf             int
	physical, length int64
	required         bool
	node             *node
	// For a timestamp: its unit, and whether it has only the older annotation.
	perSecond     int64
	bareTimestamp bool
	// standard is set if the chunks are laid out as a table's must be, and plain if, besides, the
	// schema spells them as every reader expects.
	standard, plain bool
}

const (
	// A list or a map takes two levels of a Parquet schema.
	maxElementDepth = 2*schema.MaxDepth + 2
	maxElements     = 8 * schema.MaxColumns
)

var errTooWide = fault.Invalid.Errorf("it has more columns than the limit of %d", schema.MaxColumns)

func (f *Footer) readSchema() error {
	var elements []object
	for encoded := range f.meta.list(fileSchema) {
		if len(elements) == maxElements {
			return errTooWide
		}
		elements = append(elements, parseObject(encoded))
	}

	root, rest, err := f.readNode(elements, 0)
	if err != nil {
		return err
	}
	if len(rest) > 0 || len(root.children) == 0 {
		return corrupt("its schema has no columns, or elements outside its tree")
	}

	f.top = root.children
	for _, n := range f.top {
		column, err := f.readField(n)
		if err != nil {
			return fault.Invalid.Errorf("column %s: %w", n.name(), err)
		}
		f.Columns = append(f.Columns, column)
	}
	f.paths = schema.Leaves(f.Columns...)
	f.readGeo()
	return nil
}

// readNode reads a subtree from the start of elements, which are in depth-first order, and returns the rest.
func (f *Footer) readNode(elements []object, depth int) (*node, []object, error) {
	if len(elements) == 0 {
		return nil, nil, corrupt("its schema ends early")
	}
	if depth > maxElementDepth {
		return nil, nil, fault.Invalid.Errorf("it has a column nested deeper than the limit of %d", schema.MaxDepth)
	}

	n := &node{fields: elements[0], firstLeaf: f.leaves}
	rest := elements[1:]
	for range n.fields.intOr(elementChildren, 0) {
		child, after, err := f.readNode(rest, depth+1)
		if err != nil {
			return nil, nil, err
		}
		n.children = append(n.children, child)
		rest = after
	}

	if len(n.children) == 0 {
		f.leaves++
	}
	if f.leaves > schema.MaxColumns+2 { // DuckLake adds two of its own
		return nil, nil, errTooWide
	}
	n.endLeaf = f.leaves
	return n, rest, nil
}

// readField reads a top-level column or a part of one. A bare repeated field is a list.
func (f *Footer) readField(n *node) (*schema.Column, error) {
	column, err := f.readType(n)
	if err != nil {
		return nil, err
	}
	if n.repetition() == repeated {
		column = schema.ListOf(column)
		f.forms[column] = &form{}
	}

	column.Name = n.name()
	shape := f.forms[column]
	shape.fieldID, shape.hasID = n.fields.int(elementID)
	shape.required = n.repetition() == required
	return column, nil
}

// readType reads a column without its name, and records its form.
func (f *Footer) readType(n *node) (*schema.Column, error) {
	column, shape, err := f.readTypeAndForm(n)
	if err != nil {
		return nil, err
	}
	f.forms[column] = shape
	return column, nil
}

func (f *Footer) readTypeAndForm(n *node) (*schema.Column, *form, error) {
	if len(n.children) == 0 {
		return readLeaf(n)
	}

	logical, _ := n.fields.union(elementLogical)
	inner := n.children[0]
	wraps := len(n.children) == 1 && inner.repetition() == repeated
	saysMap := logical == logicalMap || n.converted() == convertedMap || inner.converted() == convertedMapKeyValue
	saysList := logical == logicalList || n.converted() == convertedList
	switch {
	case logical == logicalVariant:
		return nil, nil, fault.Invalid.Errorf("it is a VARIANT, whose Parquet form differs from file to file; cast it to JSON")
	case wraps && saysMap:
		return f.readMap(inner)
	case wraps && saysList:
		return f.readList(n)
	}

	fields, err := f.readFields(n.children)
	if err != nil {
		return nil, nil, err
	}
	return &schema.Column{Kind: schema.Struct, Children: fields}, &form{standard: true, plain: true}, nil
}

func (f *Footer) readFields(nodes []*node) ([]*schema.Column, error) {
	columns := make([]*schema.Column, len(nodes))
	for i, n := range nodes {
		column, err := f.readField(n)
		if err != nil {
			return nil, err
		}
		columns[i] = column
	}
	return columns, nil
}

func (f *Footer) readMap(entries *node) (*schema.Column, *form, error) {
	if len(entries.children) != 2 {
		return nil, nil, fault.Invalid.Errorf("it is a map without values, which DuckDB cannot read")
	}
	parts, err := f.readFields(entries.children)
	if err != nil {
		return nil, nil, err
	}

	key, value := parts[0], parts[1]
	hasUsualNames := entries.name() == mapEntriesName && key.Name == schema.KeyName && value.Name == schema.ValueName
	return schema.MapOf(key, value), &form{standard: true, plain: hasUsualNames}, nil
}

// readList follows the format's rules for the lists of older writers, which have one level fewer.
func (f *Footer) readList(n *node) (*schema.Column, *form, error) {
	inner := n.children[0]
	wrapsOneField := len(inner.children) == 1 && inner.children[0].repetition() != repeated
	hasLegacyName := inner.name() == "array" || inner.name() == n.name()+"_tuple"
	if !wrapsOneField || hasLegacyName { // inner is itself the element
		element, err := f.readType(inner)
		if err != nil {
			return nil, nil, err
		}
		return schema.ListOf(element), &form{standard: false, plain: true}, nil
	}

	element, err := f.readField(inner.children[0])
	if err != nil {
		return nil, nil, err
	}
	hasUsualNames := inner.name() == listEntriesName && element.Name == schema.ElementName
	return schema.ListOf(element), &form{standard: true, plain: hasUsualNames}, nil
}
