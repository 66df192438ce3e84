package footer

import (
	"fmt"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Subset returns the segments of a file that has only some row groups and top-level columns, stored as
// they are here, for the engine to read. It names each column after its position in the list: c0, c1….
// It leaves out the metadata, and the bounds of floats, which do not account for NaN.
func (f *Footer) Subset(groups []Group, columns []*schema.Column) ([]Segment, error) {
	elements := [][]byte{rootElement(len(columns))}
	nodes := make([]*node, len(columns))
	position := make(map[*schema.Column]int, len(f.Columns))
	for i, c := range f.Columns {
		position[c] = i
	}
	for i, c := range columns {
		nodes[i] = f.top[position[c]]
		elements = appendElements(elements, nodes[i], SubsetName(i))
	}

	var a assembly
	a.add(Segment{Bytes: []byte(magic)})
	for _, group := range groups {
		for _, n := range nodes {
			for _, c := range group.chunks[n.firstLeaf:n.endLeaf] {
				meta := c.meta()
				switch meta.intOr(metaType, 0) {
				case typeFloat, typeDouble, typeFixed: // the last holds floats of 16 bits
					meta = meta.without(metaStats)
				}
				a.move(f, c, meta)
			}
		}
		a.endGroup(group.Rows)
	}

	segments, _, err := a.finish(f, elements)
	if err != nil {
		return nil, err
	}
	return segments, nil
}

// SubsetName is the name that Subset gives the column at a position.
func SubsetName(position int) string { return fmt.Sprint("c", position) }

// appendElements copies a subtree under a new name. A legacy list is known by its entries being named
// after it, so they follow a rename.
func appendElements(elements [][]byte, n *node, name string) [][]byte {
	fields := n.fields.with(text(elementName, name))
	if logical, _ := fields.union(elementLogical); logical == logicalGeometry || logical == logicalGeography {
		fields = fields.without(elementLogical)
	}
	elements = append(elements, fields.encode())

	for _, child := range n.children {
		childName := child.name()
		if childName == n.name()+"_tuple" && n.converted() == convertedList {
			childName = name + "_tuple"
		}
		elements = appendElements(elements, child, childName)
	}
	return elements
}
