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

// Stitch returns the pieces of a file that is made of other files' row groups. Each of its own is one row of
// tiles, side by side. The tiles of a row must have equally many rows, and those of a column must be Alike.
// It leaves out the metadata.
func Stitch(rows [][]Tile) ([]Piece, error) {
	var elements, orders [][]byte
	var columns, leaves int
	for _, tile := range rows[0] {
		elements = append(elements, slices.Collect(tile.From.meta.list(fileSchema))[1:]...)
		orders = append(orders, tile.From.orders...)
		columns += len(tile.From.Columns)
		leaves += tile.From.leaves
	}

	var a assembly
	a.add(Piece{Bytes: []byte(magic)})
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
	pieces, _, err := a.finish(rows[0][0].From, append([][]byte{rootElement(columns)}, elements...), more...)
	return pieces, err
}

// Alike reports whether the row groups of two files could be those of one.
func (f *Footer) Alike(other *Footer) bool {
	return f == other || bytes.Equal(f.meta.bytes(fileCreatedBy), other.meta.bytes(fileCreatedBy)) &&
		slices.EqualFunc(f.orders, other.orders, bytes.Equal) &&
		slices.EqualFunc(slices.Collect(f.meta.list(fileSchema)), slices.Collect(other.meta.list(fileSchema)), bytes.Equal)
}
