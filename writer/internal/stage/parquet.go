package stage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// read begins the reading of a Parquet input.
func (j *Job) read(ctx context.Context, in Input) (*reading, error) {
	parsed, err := j.Footer(ctx, in.File)
	if err != nil {
		return nil, err
	}
	if err := schema.Check(parsed.Columns); err != nil {
		return nil, err
	}

	r := &reading{Job: j, in: in, parsed: parsed, meant: meaning.Read(parsed)}
	for _, key := range in.Constants {
		if r.meant.MovedDurations[key.Column] {
			return nil, fault.Invalid.Errorf("the key %s in its path is a pandas timedelta, and a path does not keep the unit; partition by another column, so that the file holds this one", key.Column)
		}
	}
	r.decoding = decoding{decoders: map[int64]engine.Decoder{}, ranges: map[int64]*meaning.Range{}}
	if len(r.meant.Columns) > 0 {
		parsed.Disown()
	}
	for _, key := range r.meant.Unread {
		j.Notice("%s: its metadata under %s is damaged, so its columns are read by their Parquet types alone", in.Name, key)
	}
	return r, nil
}

// describeParquet returns the columns of a Parquet input. The table's are nil if it does not exist.
func (j *Job) describeParquet(ctx context.Context, in Input, table []*schema.Column) ([]*schema.Column, error) {
	r, err := j.read(ctx, in)
	if err != nil {
		return nil, err
	}
	columns := r.newColumns(table)
	return columns, schema.Check(columns)
}

func (j *Job) takeParquet(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string, given rows.Given) ([]*File, error) {
	r, err := j.read(ctx, in)
	if err != nil {
		return nil, err
	}
	if err := r.bind(r.parsed.Columns, definition.Columns, nil); err != nil {
		return nil, err
	}
	if err := r.bindRange(definition.Columns); err != nil {
		return nil, err
	}
	for path := range schema.All(r.parsed.Columns) {
		given.Add(path.Column().Id)
	}
	for id := range r.ranges {
		given.Add(id)
	}
	maps.Copy(given.ByItself, given.BySome)

	files, err := r.conform(ctx, definition.Columns, func(c *schema.Column) *string {
		if text, ok := constants[c.Id]; ok {
			return text
		}
		return c.Default
	})
	if err != nil {
		return nil, err
	}
	if in.PatchKey == nil { // a patch is checked once it has been merged
		err = j.CheckNotNull(ctx, files, definition.Columns)
		if err != nil {
			return nil, err
		}
	}

	if in.Object() == nil {
		return j.Split(ctx, files, definition)
	}
	for i, f := range files {
		var placed bool
		files[i], placed = Placed(f, partitioning.KeysOf(definition))
		if !placed {
			j.Notice("some files may hold rows of several partitions; @partitions fails until rlfs compact has split them")
		}
	}
	return files, nil
}

// conform checks the values of a file whose columns are bound, and gives it the table's columns.
func (r *reading) conform(ctx context.Context, columns []*schema.Column, fill Fill) ([]*File, error) {
	file := r.in.File.described(r.parsed, nil)
	if r.in.Object() == nil {
		if err := r.inspect(ctx, file, r.parsed); err != nil {
			return nil, err
		}
	}
	if err := r.rebase(ctx, file); err != nil {
		return nil, err
	}
	return reshaping{Job: r.Job, fill: fill, decoding: r.decoding}.run(ctx, file, r.parsed, columns)
}

// bind labels a file's columns by their names, and refuses those that cannot become the table's.
func (r *reading) bind(file, table []*schema.Column, parent schema.Path) error {
	positions := make(map[string]*schema.Column, len(table))
	for _, c := range table {
		positions[names.Fold(c.Name)] = c
	}

	for _, from := range file {
		to, path := positions[names.Fold(from.Name)], append(slices.Clip(parent), from)
		if to == nil && parent == nil && r.meant.IsIndex(from.Name) {
			return extraIndex(from.Name, table)
		}
		if to == nil {
			return rows.ExtraColumn(path.String(), table)
		}
		if err := r.bindColumn(path, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) bindColumn(path schema.Path, to *schema.Column) error {
	from := path.Column()
	from.Id = to.Id
	if err := r.interpret(path, to); err != nil {
		return err
	}
	r.noteHiveZone(path, to)

	switch {
	case from.Kind == schema.Geometry && to.Kind == schema.Geometry && from.Geo != to.Geo:
		return fault.Invalid.Errorf("column %s has other coordinates (%s) than the table's (%s); reproject it", path, names.Abbreviate(from.Geo), names.Abbreviate(to.Geo))
	case schema.IsNested(from) && from.Kind == to.Kind:
		return r.bind(from.Children, to.Children, path)
	case to.Kind == schema.TimestampTZ && r.isInstant(from):
		if from.Kind == schema.Timestamp && !r.parsed.IsInt96(from) { // its chunks can stay
			r.parsed.AsInstants(from)
		}
	case !schema.Converts(from, to) && r.isPlaceholder(path):
		r.parsed.Recast(from, &schema.Column{Kind: schema.Null})
	case !schema.Converts(from, to):
		return fault.Invalid.Errorf("column %s is %s in the file but %s in the table; cast it, or append to another table", path, schema.TypeSQL(from), schema.TypeSQL(to))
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
					if stats := scalar.StatsOf(f.Stats, leaf.Column().Id); stats != nil && schema.FamilyOf(leaf.Column()) == schema.Floats {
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
	return unreadable(ctx, err, f.parts[0].path)
}

// unreadable blames a failed read, if there was one, on the file at a temporary path.
func unreadable(ctx context.Context, err error, path string) error {
	if err != nil && ctx.Err() == nil {
		return fault.Invalid.Errorf("DuckDB cannot read its values: %s", strings.ReplaceAll(err.Error(), path, "the file"))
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
