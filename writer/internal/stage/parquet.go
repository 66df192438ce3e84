package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/footer"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/rows"
	"github.com/rlfs/rlfs/internal/schema"
)

// describeParquet returns the columns of a Parquet input. The table's are nil if it does not exist.
func (j *Job) describeParquet(ctx context.Context, in Input, _ []*schema.Column) ([]*schema.Column, error) {
	parsed, err := j.Footer(ctx, in.File)
	if err != nil {
		return nil, err
	}
	return parsed.Columns, schema.Check(parsed.Columns)
}

func (j *Job) takeParquet(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string, given map[int64]bool) ([]*File, error) {
	parsed, err := j.Footer(ctx, in.File)
	if err == nil {
		err = schema.Check(parsed.Columns)
	}
	if err == nil {
		err = bind(parsed, parsed.Columns, definition.Columns, nil)
	}
	if err != nil {
		return nil, err
	}
	for _, c := range parsed.Columns {
		given[c.Id] = true
	}
	fill := func(c *schema.Column) *string {
		if text, ok := constants[c.Id]; ok {
			return text
		}
		return c.Default
	}
	file := in.File.described(parsed, nil)
	if in.Object() == nil {
		if err := j.inspect(ctx, file, parsed); err != nil {
			return nil, err
		}
	}
	files, err := j.Reshape(ctx, file, parsed, definition.Columns, fill)
	if err == nil {
		err = j.CheckNotNull(ctx, files, definition.Columns)
	}
	if err != nil {
		return nil, err
	}
	if in.Object() == nil {
		return j.Split(ctx, files, definition)
	}
	for i, f := range files {
		var placed bool
		if files[i], placed = Placed(f, schema.Partitions(definition)); !placed {
			j.Notice("some files may hold rows of several partitions; @partitions fails until rlfs compact has split them")
		}
	}
	return files, nil
}

// bind labels a file's columns by their names, and refuses those that cannot become the table's.
func bind(parsed *footer.Footer, file, table []*schema.Column, parent schema.Path) error {
	positions := make(map[string]*schema.Column, len(table))
	for _, c := range table {
		positions[names.Fold(c.Name)] = c
	}
	for _, from := range file {
		to, path := positions[names.Fold(from.Name)], append(slices.Clip(parent), from)
		switch {
		case to == nil:
			return rows.ExtraColumn(path.String(), table)
		case from.Kind == schema.Geometry && to.Kind == schema.Geometry && from.Geo != to.Geo:
			return fault.Invalid.Errorf("column %s has other coordinates (%s) than the table's (%s); reproject it", path, names.Abbreviate(from.Geo), names.Abbreviate(to.Geo))
		case schema.IsNested(from) && from.Kind == to.Kind:
			if err := bind(parsed, from.Children, to.Children, path); err != nil {
				return err
			}
		case !schema.Converts(from, to) && (!parsed.IsInt96(from) || to.Kind != schema.TimestampTZ):
			return fault.Invalid.Errorf("column %s is %s in the file but %s in the table; cast it, or append to another table", path, schema.TypeSQL(from), schema.TypeSQL(to))
		}
		from.Id = to.Id
	}
	return nil
}

// inspect reads every value of a local file, so that a corrupt page is refused now rather than found
// by a reader, and notes which floats have a NaN.
func (j *Job) inspect(ctx context.Context, f *File, parsed *footer.Footer) error {
	const columnsAtOnce = 256
	if parsed.Rows == 0 || j.TrustPages {
		return nil
	}
	if err := engine.Available(); err != nil {
		return err
	}
	source := engine.ReadSQL([]string{f.parts[0].path}) + engine.ByPosition(len(parsed.Columns))
	err := j.Engine.With(ctx, func(s *engine.Session) error {
		for first := 0; first < len(parsed.Columns); first += columnsAtOnce {
			var count int64
			list, into := []string{"count(*)"}, []any{&count}
			for i, c := range parsed.Columns[first:min(first+columnsAtOnce, len(parsed.Columns))] {
				list, into = append(list, "max(hash("+footer.SubsetName(first+i)+"))"), append(into, new(any))
				for _, leaf := range schema.Leaves(c) {
					if stats := schema.StatsOf(f.Stats, leaf.Column().Id); stats != nil && schema.FamilyOf(leaf.Column()) == schema.Floats {
						list = append(list, "coalesce(bool_or(isnan("+fieldSQL(footer.SubsetName(first+i), leaf)+")), false)")
						into = append(into, &stats.HasNan)
					}
				}
			}
			if err := s.Row("SELECT "+strings.Join(list, ", ")+" FROM "+source, into...); err != nil {
				return err
			}
			if count != parsed.Rows {
				return fmt.Errorf("it has %d rows, and its footer says %d", count, parsed.Rows)
			}
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fault.Invalid.Errorf("DuckDB cannot read its values: %s", strings.ReplaceAll(err.Error(), f.parts[0].path, "the file"))
	}
	return err
}

// fieldSQL is the expression for a leaf inside structs, given the one for the outermost.
func fieldSQL(value string, leaf schema.Path) string {
	for i, field := range leaf[1:] {
		value = fmt.Sprintf("struct_extract_at(%s, %d)", value, slices.Index(leaf[i].Children, field)+1)
	}
	return value
}
