package stage

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Fill gives the text of the value, or nil for NULL, of a column or a field that a file lacks.
type Fill func(*schema.Column) *string

// InitialDefaults fills a column as for rows that are older than it.
func InitialDefaults(c *schema.Column) *string { return c.InitialDefault }

// reshaping is the work of giving one file a table's columns. The cheapest way is a new footer alone. The next
// is to convert some columns, a row group at a time, and keep the others. The last is to rewrite the file.
type reshaping struct {
	*Job
	decoding
	fill Fill
	// target is the size of a file, if the whole must be rewritten.
	target int64

	// The rest is set by run.
	file *File
	footer.Edit
	// changing are the columns that a new footer is not enough for.
	changing conversion
}

// Reshape gives a file, whose footer is labelled, a table's columns. It keeps the bytes of every
// column that it can, and returns the file itself if nothing needs to change.
func (j *Job) Reshape(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column, fill Fill) ([]*File, error) {
	r := &reshaping{Job: j, fill: fill}
	return r.run(ctx, f, parsed, columns)
}

// ReshapeInOrder is Reshape to one file, or none, in which every row keeps its position.
func (j *Job) ReshapeInOrder(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column, fill Fill) (*File, error) {
	r := &reshaping{Job: j, fill: fill}
	return r.runInOrder(ctx, f, parsed, columns)
}

// ReshapeAsMeant is ReshapeInOrder, and also converts the old dates that the file says are in the legacy calendar.
func (j *Job) ReshapeAsMeant(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column, fill Fill) (*File, error) {
	meant := &reading{Job: j, parsed: parsed}
	meant.decoders = map[int64]engine.Decoder{}
	if err := meant.rebase(ctx, f); err != nil {
		return nil, err
	}

	r := &reshaping{Job: j, fill: fill, decoding: meant.decoding}
	return r.runInOrder(ctx, f, parsed, columns)
}

func (r *reshaping) runInOrder(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column) (*File, error) {
	r.target = math.MaxInt64
	files, err := r.run(ctx, f, parsed, columns)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, nil
	}
	return files[0], nil
}

func (r *reshaping) run(ctx context.Context, f *File, parsed *footer.Footer, columns []*schema.Column) ([]*File, error) {
	if parsed.Rows == 0 {
		return nil, nil
	}

	r.file = f.described(parsed, knownNaNs(f.Stats))
	r.Edit = footer.Edit{
		From:      parsed,
		Groups:    parsed.Groups,
		Columns:   columns,
		Constants: map[int64]scalar.Key{},
		Unbounded: misleadingBounds(r.file, parsed),
	}
	if len(r.Unbounded) == 0 && parsed.Fits(columns) {
		return []*File{r.file}, nil
	}

	if err := r.classifyColumns(); err != nil {
		return nil, err
	}
	if len(r.changing.to) > 0 && !r.suitsConversionByGroup() {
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
	if err != nil {
		return nil, err
	}
	return []*File{made}, nil
}

// misleadingBounds returns the ids of the columns that have both a NaN and bounds, by which readers would
// skip the NaN's row group.
func misleadingBounds(f *File, parsed *footer.Footer) map[int64]bool {
	ids := map[int64]bool{}
	for _, column := range f.Stats.Columns {
		if column.GetHasNan() && parsed.HasBounds(column.ColumnId) {
			ids[column.ColumnId] = true
		}
	}
	return ids
}

// classifyColumns finds which of the table's columns are constants, and which must be converted.
// The others keep their chunks, or are NULL.
func (r *reshaping) classifyColumns() error {
	inFile := map[int64]*schema.Column{}
	for _, c := range r.From.Columns {
		inFile[c.Id] = c
	}

	for _, to := range r.Columns {
		from := inFile[to.Id]
		switch {
		case r.ranges[to.Id] != nil:
			r.changing.to = append(r.changing.to, to)
		case from == nil:
			if err := r.addConstant(to); err != nil {
				return err
			}
		case !r.From.Reusable(from, to):
			r.changing.from = append(r.changing.from, from)
			r.changing.to = append(r.changing.to, to)
		}
	}
	return nil
}

func (r *reshaping) addConstant(c *schema.Column) error {
	text := r.fill(c)
	if text == nil {
		return nil
	}

	value, err := scalar.ParseValue(c, *text)
	if err != nil {
		return fault.Invalid.Errorf("column %s: %w", c.Name, err)
	}
	r.Constants[c.Id] = value
	return nil
}

// suitsConversionByGroup reports whether columns can be converted one row group at a time: each must
// fit in memory, and a query apiece must be worth it.
func (r *reshaping) suitsConversionByGroup() bool {
	const mostRows, mostBytes = 2 << 20, 160 << 20
	isTooLarge := func(g footer.Group) bool { return g.Rows > mostRows || g.Bytes() > mostBytes }
	if slices.ContainsFunc(r.Groups, isTooLarge) {
		return false
	}

	const manyGroups, tinyGroup = 32, 4096
	groups := int64(len(r.Groups))
	return groups < manyGroups || r.From.Rows/groups > tinyGroup
}

// convertGroups writes the changing columns of each row group as a file, and adds their footers to the edit.
func (r *reshaping) convertGroups(ctx context.Context) ([]*File, error) {
	if len(r.changing.to) == 0 {
		return nil, nil
	}

	all := allOf(r.From)
	files := make([]*File, len(r.Groups))
	r.Converted = make([]*footer.Footer, len(r.Groups))
	err := Parallel(ctx, parallelWrites, len(r.Groups), func(ctx context.Context, g int) error {
		c := r.changing
		c.groups = r.Groups[g : g+1]
		c.firstRow = all.firstRows[g]
		return r.convert(ctx, c, func(s *engine.Session, query Query) (err error) {
			files[g], r.Converted[g], err = r.writeOneGroup(ctx, s, query.sql(), c.to, r.Groups[g].Rows)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// rewrite writes every column again.
func (r *reshaping) rewrite(ctx context.Context) (files []*File, err error) {
	whole := conversion{from: r.From.Columns, to: r.Columns, groups: r.Groups}
	shape := Shape{Columns: r.Columns, Target: r.target, Rows: r.From.Rows, Bytes: r.file.Size}
	err = r.convert(ctx, whole, func(s *engine.Session, query Query) (err error) {
		files, err = r.write(ctx, s, query, shape)
		return err
	})
	if err != nil {
		return nil, err
	}

	for _, f := range files {
		f.Partition = r.file.Partition
	}
	return files, nil
}
