package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// input is a file of a request, with its position there.
type input struct {
	stage.Input
	position int
}

// open finds a mutation's files, and leaves out those that may be empty and are.
func (p *Plan) open(ctx context.Context, files []*api.File, read *api.ReadOptions, inputs Inputs) ([]input, error) {
	options, err := ReadOptions(read)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fault.Usage.Errorf("there are no files to add")
	}

	opened, err := remember(p.memory, workKey{step: p.step, kind: "open"}, func() ([]input, error) {
		opened := make([]input, len(files))
		return opened, p.job.Each(ctx, "finding files", len(files), func(ctx context.Context, i int) (err error) {
			opened[i].position = i
			opened[i].Input, err = openOne(ctx, files[i], options, inputs)
			return err
		})
	})
	return slices.DeleteFunc(slices.Clone(opened), func(f input) bool { return f.File == nil }), err
}

// openOne returns an input with no file for a part that is empty, and may be.
func openOne(ctx context.Context, file *api.File, options rows.Options, inputs Inputs) (stage.Input, error) {
	in, err := inputs.Open(ctx, file)
	if err != nil {
		return in, err
	}
	in.Options = options
	if options.NoPathKeys {
		in.Constants = nil
	}
	if !file.MayBeEmpty {
		return in, nil
	}

	empty, err := in.IsEmpty()
	if empty {
		in.File = nil
	}
	return in, err
}

// taken is an input as files of a table, as the table was defined then.
type taken struct {
	stage.Intake
	definition *schema.Definition
}

// take gives inputs a table's shape. An input that was sent before an alter which it does not fit,
// or was checked before one, is taken as the table was then, and altered too.
func (p *Plan) take(ctx context.Context, t *table, files []input, since int64) ([]stage.Intake, error) {
	earlier, err := p.definitionAt(ctx, t, since)
	if err != nil {
		return nil, err
	}

	// Columns that this plan has added may get other ids in another attempt.
	key := p.key(t, "take", nil)
	lasting := key
	if t.base != nil && t.definition == t.baseDefinition {
		lasting.definition = fmt.Sprint("table ", t.base.ID)
	}
	key.kind = "catch up"

	intakes := make([]stage.Intake, len(files))
	err = p.job.Each(ctx, "checking files", len(files), func(ctx context.Context, i int) error {
		first, err := remember(p.memory, lasting.of(files[i].position), func() (taken, error) {
			return p.takeAsEither(ctx, files[i], t.definition, earlier)
		})
		if err != nil {
			return err
		}
		intakes[i], err = remember(p.memory, key.of(files[i].position), func() (stage.Intake, error) {
			return p.bringUpToDate(ctx, files[i], first, t.definition)
		})
		return err
	})
	if err != nil {
		return nil, err
	}

	p.remarkOnMissingKeys(t, files, intakes)
	return intakes, nil
}

func (p *Plan) takeAsEither(ctx context.Context, file input, now, earlier *schema.Definition) (taken, error) {
	intake, refusal := p.job.Take(ctx, file.Input, now)
	if !fault.Invalid.Is(refusal) || earlier == nil {
		return taken{intake, now}, refusal
	}

	intake, err := p.job.Take(ctx, file.Input, earlier)
	if err != nil {
		return taken{}, refusal
	}
	return taken{intake, earlier}, nil
}

func (p *Plan) bringUpToDate(ctx context.Context, file input, first taken, now *schema.Definition) (intake stage.Intake, err error) {
	if replacedColumn(first.definition.Columns, now.Columns) != nil {
		return p.job.Take(ctx, file.Input, now)
	}

	intake = first.Intake
	intake.Files, err = p.catchUp(ctx, first.Files, first.definition, now, file.Object() == nil)
	return intake, err
}

// replacedColumn returns a column whose name has passed to a new one, or nil. Evolving rows from one
// list to the other would drop their values in it.
func replacedColumn(from, to []*schema.Column) schema.Path {
	if schema.SameColumns(from, to) {
		return nil
	}

	kept, named := map[int64]bool{}, map[string]bool{}
	for path := range schema.All(to) {
		kept[path.Column().Id] = true
		named[names.Fold(path.String())] = true
	}
	for path := range schema.All(from) {
		if !kept[path.Column().Id] && named[names.Fold(path.String())] {
			return path
		}
	}
	return nil
}

// definitionAt returns a table's definition at an earlier snapshot, if that was another than now.
func (p *Plan) definitionAt(ctx context.Context, t *table, snapshot int64) (*schema.Definition, error) {
	if t.base == nil || t.definition != t.baseDefinition || t.base.ColumnsChanged <= snapshot || snapshot < p.catalog.Head.Oldest {
		return nil, nil
	}

	state, err := p.catalog.Table(ctx, t.base.ID, snapshot)
	if err != nil || state == nil {
		return nil, err
	}
	return p.catalog.Definition(ctx, state.ID, state.Definition)
}

// catchUp brings new rows from one of a table's definitions to a later one.
func (p *Plan) catchUp(ctx context.Context, files []*stage.File, from, to *schema.Definition, split bool) ([]*stage.File, error) {
	sameColumns := schema.SameColumns(from.Columns, to.Columns)
	if sameColumns && slices.EqualFunc(from.PartitionBy, to.PartitionBy, partitioning.SameKey) {
		return files, nil
	}

	return p.job.Step(ctx, func(step *stage.Job) (current []*stage.File, err error) {
		current = files
		if !sameColumns {
			current, err = step.Evolve(ctx, files, from.Columns, to.Columns)
			if err != nil {
				return nil, err
			}
		}

		err = step.CheckNotNull(ctx, current, to.Columns)
		if err != nil || !split {
			return current, err
		}
		return step.Split(ctx, current, to)
	})
}
