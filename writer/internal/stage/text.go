package stage

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// describeText returns the columns of a CSV or JSON input. The table's are nil if it does not exist.
func (j *Job) describeText(in Input, table []*schema.Column) ([]*schema.Column, error) {
	text, err := j.surveys.open(in, table)
	if err != nil {
		return nil, err
	}
	columns, err := text.Columns()
	if err != nil {
		return nil, err
	}

	j.passOnNotices(in, text)
	j.surveys.keep(in, text, len(columns))
	return columns, nil
}

// takeText is Take for CSV or JSON. Constants are the values that the keys in its path give, by column id.
func (j *Job) takeText(ctx context.Context, in Input, definition *schema.Definition, constants map[int64]*string) (Intake, error) {
	text, err := j.surveys.open(in, definition.Columns)
	if err != nil {
		return Intake{}, err
	}
	j.passOnNotices(in, text)

	encoder := rows.NewEncoder(definition, in.Options)
	encoder.Constants = constants
	if in.PatchKey != nil {
		encoder.AsPatch()
	}
	path, err := j.encode(text, encoder)
	if err != nil {
		return Intake{}, err
	}

	intake := Intake{Given: encoder.Given()}
	if in.PatchKey != nil && !intake.Given.IsUniform() {
		patch := rows.PatchSQL(definition.Columns, path, encoder.Tally())
		intake.GivenByKey, err = j.saveGiven(ctx, patch, in.PatchKey, definition.Columns)
		if err != nil {
			return Intake{}, err
		}
	}
	intake.Files, err = j.Load(ctx, path, encoder.Tally(), ShapeOf(definition))
	return intake, err
}

func (j *Job) passOnNotices(in Input, text rows.File) {
	for _, notice := range text.Notices() {
		j.Notice("%s: "+notice.Format, slices.Concat([]any{in.Name}, notice.Args)...)
	}
}

// encode checks every row of a text, and writes them to a temporary file for Load.
func (j *Job) encode(text rows.File, encoder *rows.Encoder) (path string, err error) {
	return j.writeTemp(func(file *os.File) error {
		out := bufio.NewWriterSize(file, 256<<10)
		if err := text.Convert(encoder, out); err != nil {
			return err
		}
		return out.Flush()
	})
}

// saveGiven writes the file of an Intake's GivenByKey, which lasts as long as the whole job.
func (j *Job) saveGiven(ctx context.Context, patch string, key []string, columns []*schema.Column) (string, error) {
	path, err := j.top.TempPath()
	if err != nil {
		return "", err
	}

	var values []string
	for _, name := range key {
		values = append(values, names.Identifier(name))
	}
	values = append(values, names.Identifier(rows.GivenColumn(columns).Name))
	statement := fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet)", strings.Join(values, ", "), patch, names.Literal(path))

	if err := j.Engine.With(ctx, func(s *engine.Session) error { return s.Exec(statement) }); err != nil {
		return "", err
	}
	return path, nil
}

// Load turns rows that a rows.Encoder wrote into files of its table.
func (j *Job) Load(ctx context.Context, path string, tally rows.Tally, shape Shape) ([]*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if tally.Rows == 0 {
		return nil, nil
	}

	const usualCompression = 4
	shape.Rows = tally.Rows
	shape.Bytes = info.Size() / usualCompression
	values, source := rows.ReadSQL(shape.Columns, path, tally)
	return j.Write(ctx, Query{Values: values, From: source}, shape)
}
