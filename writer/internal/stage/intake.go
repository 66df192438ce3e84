package stage

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Input is a file that a user has handed over.
type Input struct {
	Name string
	File *File
	// Constants are the keys in the file's path, outermost first.
	Constants []*api.Constant
	Options   rows.Options
	// PatchKey, if set, names the columns by which the rows are to be merged into stored ones.
	PatchKey []string
}

// Object returns the object of a file that is used where it is, and so is read no further than it
// must be. It is nil for an upload.
func (in Input) Object() *records.ObjectUse { return in.File.parts[0].object }

// IsEmpty reports whether an input has no bytes, or is text with nothing in it.
func (in Input) IsEmpty() (bool, error) {
	if in.File.Size == 0 || in.Object() != nil {
		return in.File.Size == 0, nil
	}
	empty, err := rows.IsEmpty(in.File.parts[0].path)
	return empty, in.blame(err)
}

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
		columns, err = j.describeParquet(ctx, in, table)
		return columns, in.blame(err)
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
		j.Notice("%s: "+notice.Format, slices.Concat([]any{in.Name}, notice.Args)...)
	}
}

// Intake is an input as files of a table.
type Intake struct {
	Files []*File
	Given rows.Given
	// GivenByKey is set for a patch whose rows differ in what they came with. It is the path of a Parquet
	// file that has each row's key, and then a rows.GivenColumn.
	GivenByKey string
}

// Take checks an input against a table, by the names of its columns, and gives it the table's shape.
func (j *Job) Take(ctx context.Context, in Input, definition *schema.Definition) (Intake, error) {
	intake, err := j.take(ctx, in, definition)
	return intake, in.blame(err)
}

func (j *Job) take(ctx context.Context, in Input, definition *schema.Definition) (intake Intake, err error) {
	keys, err := j.pathKeys(in, definition.Columns)
	if err != nil {
		return intake, err
	}
	constants := map[int64]*string{}
	for _, key := range keys {
		constants[key.column.Id] = key.text()
	}

	intake.Given = rows.NewGiven()
	intake.Files, err = j.Step(ctx, func(step *Job) ([]*File, error) {
		if in.IsParquet() {
			return step.takeParquet(ctx, in, definition, constants, intake.Given)
		}
		return step.takeText(ctx, in, definition, constants, &intake)
	})
	if err != nil {
		return intake, blameKey(err, keys)
	}

	for _, key := range keys {
		err = j.remarkOnKey(ctx, in, key, intake, definition.Columns)
		if err != nil {
			return intake, err
		}
		intake.Given.Add(key.column.Id)
	}
	return intake, nil
}

// takeText returns the input as files, and notes in the intake what its rows came with.
func (j *Job) takeText(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string, intake *Intake) ([]*File, error) {
	text, err := rows.Open(in.File.parts[0].path, in.Name, in.Options, definition.Columns)
	if err != nil {
		return nil, err
	}
	j.passOn(in, text)

	encoder := rows.NewEncoder(definition, in.Options)
	encoder.Constants = constants
	if in.PatchKey != nil {
		encoder.AsPatch()
	}
	path, err := j.writeTemp(func(file *os.File) error {
		out := bufio.NewWriterSize(file, 256<<10)
		err := text.Convert(encoder, out)
		if err != nil {
			return err
		}
		return out.Flush()
	})
	if err != nil {
		return nil, err
	}

	intake.Given = encoder.Given()
	if in.PatchKey != nil && !intake.Given.IsUniform() {
		intake.GivenByKey, err = j.saveGiven(ctx, rows.PatchSQL(definition.Columns, path, encoder.Tally()), in.PatchKey, definition.Columns)
		if err != nil {
			return nil, err
		}
	}
	return j.Load(ctx, path, encoder.Tally(), ShapeOf(definition))
}

// saveGiven writes the file of an Intake's GivenByKey, which lasts as long as the whole job.
func (j *Job) saveGiven(ctx context.Context, patch string, key []string, columns []*schema.Column) (string, error) {
	path, err := j.top.TempPath()
	if err != nil {
		return "", err
	}

	var list []string
	for _, name := range append(slices.Clip(key), rows.GivenColumn(columns).Name) {
		list = append(list, names.Identifier(name))
	}
	statement := fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet)", strings.Join(list, ", "), patch, names.Literal(path))
	return path, j.Engine.With(ctx, func(s *engine.Session) error { return s.Exec(statement) })
}

// Load turns rows that a rows.Encoder wrote into files of its table.
func (j *Job) Load(ctx context.Context, path string, tally rows.Tally, shape Shape) ([]*File, error) {
	info, err := os.Stat(path)
	if err != nil || tally.Rows == 0 {
		return nil, err
	}
	const compression = 4
	shape.Rows, shape.Bytes = tally.Rows, info.Size()/compression
	values, source := rows.ReadSQL(shape.Columns, path, tally)
	return j.Write(ctx, Query{Values: values, From: source}, shape)
}
