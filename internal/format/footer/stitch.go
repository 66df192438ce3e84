package footer

import (
	"bytes"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Tile is one row group of a file.
type Tile struct {
	From  *Footer
	Group Group
}

// Stitch returns the segments of a file that is made of other files' row groups. Each of its own is one row of
// tiles, side by side. The tiles of a row must have equally many rows, and those of a column must be Alike.
// It leaves out the metadata.
func Stitch(rows [][]Tile) ([]Segment, error) {
	var elements, orders [][]byte
	var columns, leaves int
	for _, tile := range rows[0] {
		belowRoot := tile.From.elements()[1:]
		elements = append(elements, belowRoot...)
		orders = append(orders, tile.From.orders...)
		columns += len(tile.From.Columns)
		leaves += tile.From.leaves
	}

	var a assembly
	a.add(Segment{Bytes: []byte(magic)})
	for _, row := range rows {
		for i, tile := range row {
			if tile.Group.Rows != row[0].Group.Rows || !tile.From.Alike(rows[0][i].From) {
				return nil, fault.Failed.Errorf("parts of a file that were written apart do not fit together")
			}
			for _, c := range tile.Group.chunks {
				a.move(tile.From, c, c.meta())
			}
		}
		a.endGroup(row[0].Group.Rows)
	}

	var more []wireField
	if len(orders) == leaves {
		more = append(more, list(fileColumnOrders, wireStruct, orders...))
	}
	elements = slices.Insert(elements, 0, rootElement(columns))
	segments, _, err := a.finish(rows[0][0].From, elements, more...)
	if err != nil {
		return nil, err
	}
	return segments, nil
}

// Alike reports whether the row groups of two files could be those of one.
func (f *Footer) Alike(other *Footer) bool {
	if f == other {
		return true
	}
	sameWriter := bytes.Equal(f.meta.bytes(fileCreatedBy), other.meta.bytes(fileCreatedBy))
	sameOrders := slices.EqualFunc(f.orders, other.orders, bytes.Equal)
	return sameWriter && sameOrders && slices.EqualFunc(f.elements(), other.elements(), bytes.Equal)
}

// elements returns the schema's encoded elements, the root first.
func (f *Footer) elements() [][]byte { return slices.Collect(f.meta.list(fileSchema)) }
