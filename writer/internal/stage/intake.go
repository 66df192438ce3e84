package stage

import (
	"context"

	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Intake is an input as files of a table.
type Intake struct {
	Files []*File
	Given rows.Given
	// GivenByKey is set for a patch whose rows differ in what they came with. It is the path of a Parquet
	// file that has each row's key, and then a rows.GivenColumn.
	GivenByKey string
}

// Describe returns an input's columns, constants aside. Those of a CSV or JSON file are inferred,
// except that the table's own, if it exists, may be left untyped.
func (j *Job) Describe(ctx context.Context, in Input, table []*schema.Column) (columns []*schema.Column, err error) {
	if in.IsText() {
		columns, err = j.describeText(in, table)
	} else {
		columns, err = j.describeParquet(ctx, in, table)
	}
	if err != nil {
		return nil, in.blame(err)
	}
	return columns, nil
}

// Take checks an input against a table, by the names of its columns, and gives it the table's shape.
func (j *Job) Take(ctx context.Context, in Input, definition *schema.Definition) (Intake, error) {
	intake, err := j.take(ctx, in, definition)
	if err != nil {
		return Intake{}, in.blame(err)
	}
	return intake, nil
}

func (j *Job) take(ctx context.Context, in Input, definition *schema.Definition) (Intake, error) {
	keys, err := j.pathKeys(in, definition.Columns)
	if err != nil {
		return Intake{}, err
	}
	constants := map[int64]*string{}
	for _, key := range keys {
		constants[key.column.Id] = key.text()
	}

	var intake Intake
	isOnlyMerged := in.PatchKey != nil
	_, err = j.scopeThat(ctx, isOnlyMerged, func(scope *Job) (files []*File, err error) {
		if in.IsText() {
			intake, err = scope.takeText(ctx, in, definition, constants)
		} else {
			intake, err = scope.takeParquet(ctx, in, definition, constants)
		}
		return intake.Files, err
	})
	if err != nil {
		return Intake{}, blameKey(err, keys)
	}

	for _, key := range keys {
		if err := j.remarkOnKey(ctx, in, key, intake, definition.Columns); err != nil {
			return Intake{}, err
		}
		intake.Given.Add(key.column.Id)
	}
	return intake, nil
}
