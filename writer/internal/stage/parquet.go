package stage

import (
	"context"
	"maps"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// reading is the work of reading a user's Parquet file as its writer meant it.
// Its notices name no file, so that a thousand files of one kind give one.
type reading struct {
	*Job
	in     Input
	parsed *footer.Footer
	meant  *meaning.File
	decoding
}

// decoding says how a file's values differ from the ones that it stores. Both maps are by column id.
type decoding struct {
	decoders map[int64]engine.Decoder
	// ranges are columns that only the file's metadata holds.
	ranges map[int64]*meaning.Range
}

func (j *Job) newReading(ctx context.Context, in Input) (*reading, error) {
	in, err := j.asParquet(ctx, in)
	if err != nil {
		return nil, err
	}
	parsed, err := j.Footer(ctx, in.File)
	if err != nil {
		return nil, j.explainNoFooter(ctx, in, err)
	}
	return j.readingOf(in, parsed)
}

func (j *Job) readingOf(in Input, parsed *footer.Footer) (*reading, error) {
	if err := schema.Check(parsed.Columns); err != nil {
		return nil, err
	}

	meant := meaning.Read(parsed)
	for _, key := range in.Constants {
		if err := meant.CheckKey(key.Column); err != nil {
			return nil, err
		}
	}
	if len(meant.Columns) > 0 || in.wasArrow { // its schema may call a column required, and no reader must go by that
		parsed.Disown()
	}
	for _, key := range meant.Unread {
		j.Notice("%s: its metadata under %s is damaged, so its columns are read by their Parquet types alone", in.Name, key)
	}

	r := &reading{Job: j, in: in, parsed: parsed, meant: meant}
	r.decoders = map[int64]engine.Decoder{}
	r.ranges = map[int64]*meaning.Range{}
	return r, nil
}

// describeParquet returns the columns of a Parquet or Arrow input. The table's are nil if it does not exist.
func (j *Job) describeParquet(ctx context.Context, in Input, table []*schema.Column) ([]*schema.Column, error) {
	r, err := j.newReading(ctx, in)
	if err != nil {
		return nil, err
	}

	columns := r.newColumns(table)
	if err := schema.Check(columns); err != nil {
		return nil, err
	}
	return columns, nil
}

// takeParquet is Take for Parquet or Arrow. Constants are the values that the keys in its path give, by column id.
func (j *Job) takeParquet(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string) (Intake, error) {
	r, err := j.newReading(ctx, in)
	if err != nil {
		return Intake{}, err
	}
	if err := r.bind(r.parsed.Columns, definition.Columns, nil); err != nil {
		return Intake{}, err
	}
	if err := r.bindRange(definition.Columns); err != nil {
		return Intake{}, err
	}
	given := r.given()

	fill := func(c *schema.Column) *string {
		if text, isConstant := constants[c.Id]; isConstant {
			return text
		}
		return c.Default
	}
	files, err := r.conform(ctx, definition.Columns, fill)
	if err != nil {
		return Intake{}, err
	}
	if in.PatchKey == nil { // a patch is checked once it has been merged
		if err := j.CheckNotNull(ctx, files, definition.Columns); err != nil {
			return Intake{}, err
		}
	}

	files, err = r.place(ctx, files, definition)
	if err != nil {
		return Intake{}, err
	}
	return Intake{Files: files, Given: given}, nil
}

// ReshapeAsAppended is ReshapeInOrder for a file whose footer is not labelled. It reads the file as Take does.
func (j *Job) ReshapeAsAppended(ctx context.Context, in Input, parsed *footer.Footer, columns []*schema.Column, fill Fill) (*File, error) {
	r, err := j.readingOf(in, parsed)
	if err != nil {
		return nil, err
	}
	if err := r.bind(parsed.Columns, columns, nil); err != nil {
		return nil, err
	}
	if err := r.bindRange(columns); err != nil {
		return nil, err
	}
	if err := r.rebase(ctx, in.File); err != nil {
		return nil, err
	}

	work := &reshaping{Job: j, fill: fill, decoding: r.decoding}
	return work.runInOrder(ctx, in.File, parsed, columns)
}

// given returns which of the table's columns the file has, once its own are bound.
func (r *reading) given() rows.Given {
	given := rows.NewGiven()
	for path := range schema.All(r.parsed.Columns) {
		given.Add(path.Column().Id)
	}
	for id := range r.ranges {
		given.Add(id)
	}
	maps.Copy(given.ByItself, given.BySome)
	return given
}

// conform checks the values of a file whose columns are bound, and gives it the table's columns.
func (r *reading) conform(ctx context.Context, columns []*schema.Column, fill Fill) ([]*File, error) {
	file := r.in.File.described(r.parsed, nil)
	if r.in.isUpload() {
		if err := r.checkValues(ctx, file); err != nil {
			return nil, err
		}
	}
	if err := r.rebase(ctx, file); err != nil {
		return nil, err
	}

	work := &reshaping{Job: r.Job, fill: fill, decoding: r.decoding}
	return work.run(ctx, file, r.parsed, columns)
}

// place records each file's partition. It splits an upload that has several, but not an object that is used where it is.
func (r *reading) place(ctx context.Context, files []*File, definition *schema.Definition) ([]*File, error) {
	if r.in.isUpload() {
		return r.Split(ctx, files, definition)
	}

	keys := partitioning.KeysOf(definition)
	for i, f := range files {
		placed, ok := Placed(f, keys)
		if !ok {
			r.Notice("some files may hold rows of several partitions; @partitions fails until rlfs compact has split them")
		}
		files[i] = placed
	}
	return files, nil
}
