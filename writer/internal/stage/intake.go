package stage

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/footer"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/rows"
	"github.com/rlfs/rlfs/internal/schema"
)

// Input is a file that a user has handed over.
type Input struct {
	Name string
	File *File
	// Constants are columns that the file lacks.
	Constants []*api.Constant
	Options   rows.Options
}

// Object returns the object of a file that is used where it is, and so is read no further than it
// must be. It is nil for an upload.
func (in Input) Object() *records.ObjectUse { return in.File.parts[0].object }

// IsParquet reports whether an input is to be read as Parquet: by its first or last bytes, or because
// its name or the options promise it.
func (in Input) IsParquet() bool {
	if in.Object() != nil || in.Options.Format == "parquet" {
		return true
	}
	file, err := os.Open(in.File.parts[0].path)
	if err != nil {
		return true // reading its footer will report that
	}
	defer file.Close()
	var head, tail [4]byte
	_, _ = file.ReadAt(head[:], 0) // a short file has no magic
	_, _ = file.ReadAt(tail[:], in.File.Size-4)
	promised := cmp.Or(in.Options.Format, rows.FormatOf(in.Name))
	return promised == "parquet" || footer.HasMagic(head[:]) && (promised == "" || head == tail)
}

func (in Input) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", in.Name, err)
}

// Describe returns an input's columns, constants aside. Those of a CSV or JSON file are inferred,
// except that the table's own, if it exists, may be left untyped.
func (j *Job) Describe(ctx context.Context, in Input, table []*schema.Column) (columns []*schema.Column, err error) {
	if in.IsParquet() {
		parsed, err := j.Footer(ctx, in.File)
		if err != nil {
			return nil, in.blame(err)
		}
		return parsed.Columns, in.blame(schema.Check(parsed.Columns))
	}
	text, err := rows.Open(in.File.parts[0].path, in.Name, in.Options, table)
	if err == nil {
		columns, err = text.Columns()
		j.passOn(in, text)
	}
	return columns, in.blame(err)
}

func (j *Job) passOn(in Input, text rows.File) {
	for _, notice := range text.Notices() {
		j.Notice("%s: %s", in.Name, notice)
	}
}

// Intake is an input as files of a table.
type Intake struct {
	Files []*File
	// Given holds the ids of the table's columns that the input has values for.
	Given map[int64]bool
}

// Take checks an input against a table, by the names of its columns, and gives it the table's shape.
func (j *Job) Take(ctx context.Context, in Input, definition *schema.Definition) (intake Intake, err error) {
	constants := map[int64]*string{}
	for _, constant := range in.Constants {
		at := schema.Index(definition.Columns, constant.Column)
		if at < 0 {
			return intake, in.blame(fmt.Errorf("in its path, %w", rows.ExtraColumn(constant.Column, definition.Columns)))
		}
		constants[definition.Columns[at].Id] = constant.Value
	}
	intake.Given = map[int64]bool{}
	for id := range constants {
		intake.Given[id] = true
	}
	take := (*Job).takeText
	if in.IsParquet() {
		take = (*Job).takeParquet
	}
	intake.Files, err = j.Step(ctx, func(step *Job) ([]*File, error) { return take(step, ctx, in, definition, constants, intake.Given) })
	return intake, in.blame(err)
}

func (j *Job) takeText(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string, given map[int64]bool) ([]*File, error) {
	text, err := rows.Open(in.File.parts[0].path, in.Name, in.Options, definition.Columns)
	if err != nil {
		return nil, err
	}
	j.passOn(in, text)
	encoder := rows.NewEncoder(definition, in.Options)
	encoder.Constants = constants
	path, err := j.writeTemp(func(file *os.File) error {
		out := bufio.NewWriterSize(file, 256<<10)
		return cmp.Or(text.Convert(encoder, out), out.Flush())
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(given, encoder.Given())
	return j.Load(ctx, path, encoder.Tally(), definition)
}

// Load turns rows that a rows.Encoder wrote into files of its table.
func (j *Job) Load(ctx context.Context, path string, tally rows.Tally, definition *schema.Definition) ([]*File, error) {
	info, err := os.Stat(path)
	if err != nil || tally.Rows == 0 {
		return nil, err
	}
	const compression = 4
	shape := ShapeOf(definition)
	shape.Rows, shape.Bytes = tally.Rows, info.Size()/compression
	return j.Write(ctx, rows.SelectSQL(definition.Columns, path, tally), shape)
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

// CheckNotNull fails if a table's files have a NULL where it allows none. It reads a column only if
// the stats leave that open.
func (j *Job) CheckNotNull(ctx context.Context, files []*File, columns []*schema.Column) error {
	for i, c := range columns {
		for _, f := range files {
			if !c.NotNull {
				break
			}
			nulls, err := j.countNulls(ctx, f, columns, i)
			if err != nil {
				return err
			}
			if nulls > 0 {
				return fault.Invalid.Errorf("column %s is NOT NULL, but would have no value in %d rows", c.Name, nulls)
			}
		}
	}
	return nil
}

func (j *Job) countNulls(ctx context.Context, f *File, columns []*schema.Column, position int) (nulls int64, err error) {
	if stats := schema.StatsOf(f.Stats, columns[position].Id); stats != nil && stats.Nulls != nil {
		return *stats.Nulls, nil
	}
	parsed, err := j.Footer(ctx, f)
	if err != nil {
		return 0, err
	}
	path, err := j.Subset(ctx, f, parsed, parsed.Groups, parsed.Columns[position:position+1])
	if err != nil {
		return 0, err
	}
	err = j.Engine.With(ctx, func(s *engine.Session) error {
		return s.Row("SELECT count(*) - count("+footer.SubsetName(0)+") FROM "+engine.ReadSQL([]string{path}), &nulls)
	})
	return nulls, err
}
