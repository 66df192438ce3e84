package stage

import (
	"cmp"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// TargetSize is the size of a file that is as large as rlfs makes them.
const TargetSize = 128 << 20

// Shape is what to write a query's rows as.
type Shape struct {
	Columns    []*schema.Column
	Partitions []partitioning.Key
	Order      string
	// Target is the size of a file; TargetSize if unset.
	Target int64
	// Rows and Bytes estimate the input, compressed.
	Rows, Bytes int64
	// FewPartitions spares the look at how many partitions the rows are in.
	FewPartitions bool
}

// ShapeOf is the shape of a table's files, for rows that come from the given files.
func ShapeOf(definition *schema.Definition, inputs ...*File) Shape {
	shape := Shape{Columns: definition.Columns, Partitions: partitioning.KeysOf(definition)}
	for _, f := range inputs {
		shape.Rows += f.Rows
		shape.Bytes += f.Size - f.FooterSize
	}
	return shape
}

func (s Shape) target() int64 { return cmp.Or(s.Target, TargetSize) }

func (s Shape) output() engine.Output {
	out := engine.Output{Columns: s.Columns, Partitions: s.Partitions, Order: s.Order}
	if s.Bytes > s.target() { // without a limit, DuckDB keeps the rows in order
		out.FileSize = s.target()
	}
	if s.Bytes > 0 {
		out.GroupRows = s.groupRows()
	}
	return out
}

// groupRows is how many rows make a row group of a good size on disk. The engine also bounds its size in memory.
func (s Shape) groupRows() int64 {
	const mostBytes, fewestRows = 16 << 20, 2048
	groupBytes := min(mostBytes, s.target()/2)
	rows := float64(groupBytes) / float64(s.Bytes) * float64(s.Rows)
	return int64(min(max(rows, fewestRows), engine.DefaultGroupRows))
}
