package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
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
		shape.Rows, shape.Bytes = shape.Rows+f.Rows, shape.Bytes+f.Size-f.FooterSize
	}
	return shape
}

func (s Shape) output() engine.Output {
	const groupBytes, fewestRows = 16 << 20, 2048 // compressed; the engine also bounds a group's size in memory
	out := engine.Output{Columns: s.Columns, Partitions: s.Partitions, Order: s.Order}
	target := cmp.Or(s.Target, TargetSize)
	if s.Bytes > target { // without a limit, DuckDB keeps the rows in order
		out.FileSize = target
	}
	if s.Bytes > 0 {
		rows := float64(min(groupBytes, target/2)) / float64(s.Bytes) * float64(s.Rows)
		out.GroupRows = int64(min(max(rows, fewestRows), engine.DefaultGroupRows))
	}
	return out
}

// Write runs a query in a session of its own, and returns its rows as files.
func (j *Job) Write(ctx context.Context, query Query, shape Shape) (files []*File, err error) {
	err = j.Engine.With(ctx, func(s *engine.Session) error {
		files, err = j.write(ctx, s, query, shape)
		return err
	})
	return files, err
}

func (j *Job) copyTo(ctx context.Context, s *engine.Session, query string, out engine.Output) ([]string, error) {
	path, err := j.TempPath()
	if err != nil {
		return nil, err
	}
	select {
	case j.writing <- struct{}{}:
		defer func() { <-j.writing }()
		return s.Write(query, path, out)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// writeOneGroup writes a query's rows, whose number is known, as a file of one row group.
func (j *Job) writeOneGroup(ctx context.Context, s *engine.Session, query string, columns []*schema.Column, rows int64) (*File, *footer.Footer, error) {
	paths, err := j.copyTo(ctx, s, query, engine.Output{Columns: columns, GroupRows: rows, OneGroup: true})
	if err != nil {
		return nil, nil, err
	}
	f, parsed, err := j.openWritten(ctx, paths[0], columns)
	if err != nil {
		return nil, nil, err
	}
	if len(parsed.Groups) != 1 || f.Rows != rows {
		return nil, nil, fmt.Errorf("writing a row group of %d rows gave %d in %d groups", rows, f.Rows, len(parsed.Groups))
	}
	return f, parsed, nil
}

// openWritten reads the footer of a file that the engine wrote with the given columns.
func (j *Job) openWritten(ctx context.Context, path string, columns []*schema.Column) (*File, *footer.Footer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	f := Local(path, info.Size())
	parsed, err := j.labelled(ctx, f, columns)
	if err != nil {
		return nil, nil, err
	}
	// DuckDB gives no bounds for a column that has a NaN.
	hasNaN := map[int64]bool{}
	for _, leaf := range schema.Leaves(columns...) {
		if schema.FamilyOf(leaf.Column()) == schema.Floats {
			hasNaN[leaf.Column().Id] = false
		}
	}
	f = f.described(parsed, hasNaN)
	for _, column := range f.Stats.Columns {
		if column.Min == nil && column.GetNulls() < f.Rows {
			column.HasNan = nil
		}
	}
	return f, parsed, nil
}

func (j *Job) write(ctx context.Context, s *engine.Session, query Query, shape Shape) (files []*File, err error) {
	paths, err := j.writeAsFits(ctx, s, query, shape)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		f, parsed, err := j.openWritten(ctx, path, shape.Columns)
		if err != nil {
			return nil, err
		}
		if f.Rows == 0 {
			continue
		}
		for _, p := range shape.Partitions {
			value, err := partitionOf(s, path, f, p)
			if err != nil {
				return nil, err
			}
			f.Partition = append(f.Partition, &records.PartitionValue{Key: p.PartitionKey, Value: value})
		}
		if !parsed.Fits(shape.Columns) {
			if f, err = j.edit(f, footer.Edit{From: parsed, Groups: parsed.Groups, Columns: shape.Columns}, nil); err != nil {
				return nil, err
			}
		}
		files = append(files, f)
	}
	return files, nil
}

// writeAsFits writes rows in one query if it can, and otherwise piecewise.
func (j *Job) writeAsFits(ctx context.Context, s *engine.Session, query Query, shape Shape) ([]string, error) {
	isTooWide := len(schema.Leaves(shape.Columns...)) > 2*engine.BandLeaves
	if isTooWide {
		return j.writePiecewise(ctx, s, query, shape)
	}

	paths, err := j.copyScattered(ctx, s, query.sql(), shape)
	if errors.Is(err, engine.ErrMemory) && s.Alone {
		return j.writePiecewise(ctx, s, query, shape)
	}
	return paths, err
}

// partitionOf finds the partition of a file that is known to have only one.
func partitionOf(s *engine.Session, path string, f *File, p partitioning.Key) (scalar.Key, error) {
	value, known := p.FromStats(scalar.StatsOf(f.Stats, p.ColumnId), f.Rows)
	if !known {
		var text string
		if err := s.Row(fmt.Sprintf("SELECT %s::VARCHAR FROM %s LIMIT 1", names.Identifier(p.Column.Name), engine.ReadSQL([]string{path})), &text); err != nil {
			return nil, err
		}
		member, err := scalar.ParseValue(p.Column, text)
		if err != nil {
			return nil, err
		}
		value = p.Of(member)
	}
	return value, p.CheckValue(value)
}

// Merge writes the rows of some of a table's files again.
func (j *Job) Merge(ctx context.Context, files []*File, shape Shape) ([]*File, error) {
	source, err := j.Source(ctx, files)
	if err != nil {
		return nil, err
	}
	return j.Write(ctx, Query{From: source}, shape)
}

// Placed returns a file with its partition on record, or false if its rows may lie in several.
func Placed(f *File, partitions []partitioning.Key) (*File, bool) {
	placed := *f
	placed.Partition = nil
	for _, p := range partitions {
		value, known := p.OfFile(f.Partition, f.Stats, f.Rows)
		if !known {
			return f, false
		}
		placed.Partition = append(placed.Partition, &records.PartitionValue{Key: p.PartitionKey, Value: value})
	}
	return &placed, true
}

// Split gives each partition's rows files of their own. A file that is in one partition stays as it is.
func (j *Job) Split(ctx context.Context, files []*File, definition *schema.Definition) (split []*File, err error) {
	partitions := partitioning.KeysOf(definition)
	for _, f := range files {
		placed, ok := Placed(f, partitions)
		parts := []*File{placed}
		if !ok {
			if parts, err = j.Merge(ctx, parts, ShapeOf(definition, f)); err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(parts, func(p *File) bool { return PartitionName(p) != PartitionName(parts[0]) }) {
				whole := *f
				whole.Partition, parts = parts[0].Partition, []*File{&whole}
			}
		}
		for i, p := range partitions {
			if err := p.CheckValue(parts[0].Partition[i].Value); err != nil {
				return nil, err
			}
		}
		split = append(split, parts...)
	}
	return split, nil
}

// PartitionName is equal for placed files of one partition.
func PartitionName(f *File) string {
	var name []byte
	for _, value := range f.Partition {
		name = fmt.Appendf(name, "%t%x/", value.Value == nil, value.Value)
	}
	return string(name)
}
