package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Fill gives the text of the value, or nil for NULL, of a column or a field that a file lacks.
type Fill func(*schema.Column) *string

// InitialDefaults fills a column as for rows that are older than it.
func InitialDefaults(c *schema.Column) *string { return c.InitialDefault }

// edit applies a footer edit. The converted files are those that its Converted footers describe.
func (j *Job) edit(f *File, edit footer.Edit, converted []*File) (*File, error) {
	pieces, parsed, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	sources, hasNaN := map[*footer.Footer]*File{edit.From: f}, knownNaNs(f.Stats)
	for i, c := range converted {
		sources[edit.Converted[i]] = c
	}
	if len(converted) > 0 {
		for id := range knownNaNs(converted[0].Stats) {
			if !slices.ContainsFunc(converted, func(c *File) bool { return scalar.StatsOf(c.Stats, id).HasNan == nil }) {
				hasNaN[id] = false
			}
		}
	}
	made, err := j.join(pieces, sources)
	if err != nil {
		return nil, err
	}
	if made.Partition = f.Partition; removesNothing(edit) {
		made.held = map[string]int64{}
		for _, use := range f.Record(0).Objects {
			made.held[use.Name] = use.Held
		}
	}
	made = made.described(parsed, hasNaN)
	for _, column := range made.Stats.Columns { // bounds that would mislead a reader still serve the catalog
		if old := scalar.StatsOf(f.Stats, column.ColumnId); edit.Unbounded[column.ColumnId] && old != nil {
			column.Min, column.Max = old.Min, old.Max
		}
	}
	return made, nil
}

func removesNothing(edit footer.Edit) bool {
	kept := map[int64]bool{}
	for _, leaf := range schema.Leaves(edit.Columns...) {
		kept[leaf.Column().Id] = true
	}
	return len(edit.Groups) == len(edit.From.Groups) && len(edit.Converted) == 0 &&
		!slices.ContainsFunc(schema.Leaves(edit.From.Columns...), func(leaf schema.Path) bool { return !kept[leaf.Column().Id] })
}

// reshaping is the work of giving one file a table's columns.
type reshaping struct {
	*Job
	file *File
	footer.Edit
	decoding
	fill Fill
	// target is the size of a file, if the whole must be rewritten.
	target int64
	// from are the file's columns whose values must be converted, and to the table's that must be written.
	from, to []*schema.Column
}

// Reshape gives a file, whose footer is labelled, a table's columns. It keeps the bytes of every
// column that it can, and returns the file itself if nothing needs to change.
func (j *Job) Reshape(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column, fill Fill) ([]*File, error) {
	return reshaping{Job: j, fill: fill}.run(ctx, f, parsed, columns)
}

// ReshapeInOrder is Reshape to one file, or none, in which every row keeps its position.
func (j *Job) ReshapeInOrder(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column, fill Fill) (*File, error) {
	files, err := reshaping{Job: j, fill: fill, target: math.MaxInt64}.run(ctx, f, parsed, columns)
	return cmp.Or(files...), err
}

func (r reshaping) run(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column) ([]*File, error) {
	if parsed.Rows == 0 {
		return nil, nil
	}

	r.file = f.described(parsed, knownNaNs(f.Stats))
	r.Edit = footer.Edit{From: parsed, Groups: parsed.Groups, Columns: columns, Constants: map[int64]scalar.Key{}, Unbounded: map[int64]bool{}}
	for _, column := range r.file.Stats.Columns {
		if column.GetHasNan() && parsed.HasBounds(column.ColumnId) { // readers would skip the NaN's row group
			r.Unbounded[column.ColumnId] = true
		}
	}
	if len(r.Unbounded) == 0 && parsed.Fits(columns) {
		return []*File{r.file}, nil
	}

	if err := r.sortColumns(); err != nil {
		return nil, err
	}
	if len(r.to) > 0 && !r.suitsConversionByGroup() {
		return r.rewrite(ctx)
	}
	converted, err := r.convertGroups(ctx)
	if errors.Is(err, engine.ErrMemory) {
		return r.rewrite(ctx)
	}
	if err != nil {
		return nil, err
	}
	made, err := r.edit(r.file, r.Edit, converted)
	return []*File{made}, err
}

func (r *reshaping) sortColumns() error {
	byID := map[int64]*schema.Column{}
	for _, c := range r.From.Columns {
		byID[c.Id] = c
	}
	for _, c := range r.Columns {
		switch from := byID[c.Id]; {
		case r.ranges[c.Id] != nil:
			r.to = append(r.to, c)
		case from == nil && r.fill(c) != nil:
			value, err := scalar.ParseValue(c, *r.fill(c))
			if err != nil {
				return fault.Invalid.Errorf("column %s: %w", c.Name, err)
			}
			r.Constants[c.Id] = value
		case from != nil && !r.From.Reusable(from, c):
			r.from, r.to = append(r.from, from), append(r.to, c)
		}
	}
	return nil
}

// suitsConversionByGroup reports whether columns can be converted one row group at a time: each must
// fit in memory, and a query apiece must be worth it.
func (r *reshaping) suitsConversionByGroup() bool {
	const mostRows, mostBytes, manyGroups, tinyGroup = 2 << 20, 160 << 20, 32, 4096
	tooLarge := slices.ContainsFunc(r.Groups, func(g footer.Group) bool { return g.Rows > mostRows || g.Bytes() > mostBytes })
	return !tooLarge && (len(r.Groups) < manyGroups || r.From.Rows/int64(len(r.Groups)) > tinyGroup)
}

func (r *reshaping) convertGroups(ctx context.Context) ([]*File, error) {
	if len(r.to) == 0 {
		return nil, nil
	}
	files, firstRows := make([]*File, len(r.Groups)), make([]int64, len(r.Groups)+1)
	for g, group := range r.Groups {
		firstRows[g+1] = firstRows[g] + group.Rows
	}
	r.Converted = make([]*footer.Footer, len(r.Groups))
	return files, Parallel(ctx, parallelWrites, len(r.Groups), func(ctx context.Context, g int) error {
		return r.convert(ctx, r.Groups[g:g+1], r.from, r.to, firstRows[g], func(s *engine.Session, query Query) (err error) {
			files[g], r.Converted[g], err = r.writeOneGroup(ctx, s, query.sql(), r.to, r.Groups[g].Rows)
			return err
		})
	})
}

func (r *reshaping) rewrite(ctx context.Context) (files []*File, err error) {
	shape := Shape{Columns: r.Columns, Target: r.target, Rows: r.From.Rows, Bytes: r.file.Size}
	err = r.convert(ctx, r.Groups, r.From.Columns, r.Columns, 0, func(s *engine.Session, query Query) error {
		files, err = r.write(ctx, s, query, shape)
		return err
	})
	for _, f := range files {
		f.Partition = r.file.Partition
	}
	return files, err
}

// convert calls use with a query for some row groups of some columns, converted.
func (r *reshaping) convert(ctx context.Context, groups []footer.Group, from, to []*schema.Column, firstRow int64, use func(*engine.Session, Query) error) error {
	if len(from) == 0 { // the one row group needs only a range, so none of it is read
		numbers := fmt.Sprintf("range(%d) AS numbers(file_row_number)", groups[0].Rows)
		return r.Engine.With(ctx, func(s *engine.Session) error { return use(s, r.converting(from, to, firstRow, numbers)) })
	}

	path, err := r.Subset(ctx, r.file, r.From, groups, from)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	query := func(from, to []*schema.Column, options ...string) Query {
		return r.converting(from, to, firstRow, engine.ReadSQL([]string{path}, options...))
	}

	return r.Engine.With(ctx, func(s *engine.Session) error {
		// DuckDB reads INT96 as microseconds, and drops what is finer without a word. As nanoseconds,
		// it reads what is out of their range as infinity. Each reading checks what the other cannot.
		nanos, wantsNanos := r.asNanoseconds(from, to)
		switch {
		case nanos == nil:
			return use(s, query(from, to))
		case wantsNanos:
			if err := evaluate(s, query(from, to)); err != nil {
				return err
			}
			return use(s, query(nanos, to, "int96_as = 'timestamp_ns'"))
		}
		if err := evaluate(s, query(nanos, to, "int96_as = 'timestamp_ns'")); err != nil {
			return err
		}
		return use(s, query(from, to))
	})
}

// converting is a query for some of the table's columns, from a subset of the file that starts at a row.
func (r *reshaping) converting(from, to []*schema.Column, firstRow int64, subset string) Query {
	conversion := engine.Conversion{Fill: r.fill, Row: fmt.Sprintf("(file_row_number + %d)", firstRow+1), Decoders: r.decoders}
	list := make([]string, len(to))
	for i, c := range to {
		source := footer.Counterpart(from, c)
		value := footer.SubsetName(max(slices.Index(from, source), 0))
		if index := r.ranges[c.Id]; index != nil {
			source = &schema.Column{Kind: schema.Int64}
			value = rangeSQL(index, fmt.Sprintf("(file_row_number + %d)", firstRow))
		}
		list[i] = conversion.SQL(value, source, c)
	}
	return Query{Values: list, From: subset}
}

// asNanoseconds returns a copy of the file's columns in which INT96 is TIMESTAMP_NS, or nil if there
// is none, and whether the table keeps the nanoseconds of any.
func (r *reshaping) asNanoseconds(from, to []*schema.Column) (nanos []*schema.Column, wanted bool) {
	var found bool
	for _, c := range from {
		nanos = append(nanos, proto.CloneOf(c))
	}
	copies := schema.Leaves(nanos...)
	for i, leaf := range schema.Leaves(from...) {
		if target := schema.ByID(to, leaf.Column().Id); r.From.IsInt96(leaf.Column()) && target != nil {
			found, copies[i].Column().Kind = true, schema.TimestampNS
			wanted = wanted || target.Column().Kind == schema.TimestampNS
		}
	}
	if !found {
		return nil, false
	}
	return nanos, wanted
}

// evaluate computes every value of a query, for the errors that may raise.
func evaluate(s *engine.Session, query Query) error {
	return s.Exec("SELECT max(hash(COLUMNS(*))) FROM (" + query.sql() + ")" + engine.ByPosition(len(query.Values)))
}

// Evolve gives files of a table the columns that the table has later.
func (j *Job) Evolve(ctx context.Context, files []*File, from, to []*schema.Column) (evolved []*File, err error) {
	for _, f := range files {
		more, err := j.evolve(ctx, f, from, to)
		if evolved = append(evolved, more...); err != nil {
			return nil, err
		}
	}
	return evolved, nil
}

func (j *Job) evolve(ctx context.Context, f *File, from, to []*schema.Column) ([]*File, error) {
	parsed, err := j.labelled(ctx, f, from)
	if err != nil {
		return nil, err
	}
	evolving := *f
	evolving.Partition = nil
	for _, value := range f.Partition {
		old, now := schema.ByID(from, value.Key.GetColumnId()), schema.ByID(to, value.Key.GetColumnId())
		if old == nil || now == nil {
			continue
		}
		key, a, b := scalar.Key(value.Value), old.Column(), now.Column()
		if value.Key.Transform != partitioning.Bucket {
			key, err = scalar.Widen(a, b, key)
		} else if schema.FamilyOf(a) != schema.FamilyOf(b) || a.Scale != b.Scale {
			continue // the values hash differently now
		}
		if err == nil {
			evolving.Partition = append(evolving.Partition, &records.PartitionValue{Key: value.Key, Value: key})
		}
	}
	return j.Reshape(ctx, &evolving, parsed, to, InitialDefaults)
}
