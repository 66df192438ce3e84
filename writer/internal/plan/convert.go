package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// converted is an input as files of a table, as the table was defined then.
type converted struct {
	stage.Intake
	definition *schema.Definition
}

// convert gives inputs a table's shape. An input that was sent before an alter which it does not fit,
// or was checked before one, is converted for the table as it was then, and altered too.
func (p *Plan) convert(ctx context.Context, t *table, files []input, since int64) ([]stage.Intake, error) {
	earlier, err := p.definitionAt(ctx, t, since)
	if err != nil {
		return nil, err
	}

	convertKey := p.convertKey(t)
	catchUpKey := p.catchUpKey(t)
	intakes := make([]stage.Intake, len(files))
	err = p.job.Each(ctx, "checking files", len(files), func(ctx context.Context, i int) error {
		first, err := remember(p.memory, convertKey.of(files[i].position), func() (converted, error) {
			return p.convertAsEither(ctx, files[i], t.definition, earlier)
		})
		if err != nil {
			return err
		}
		intakes[i], err = remember(p.memory, catchUpKey.of(files[i].position), func() (stage.Intake, error) {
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

// convertAsEither tries the earlier definition, if there is one, on a file that does not fit the present one.
func (p *Plan) convertAsEither(ctx context.Context, file input, now, earlier *schema.Definition) (converted, error) {
	intake, refusal := p.job.Take(ctx, file.Input, now)
	if !fault.Invalid.Is(refusal) || earlier == nil {
		return converted{intake, now}, refusal
	}

	intake, err := p.job.Take(ctx, file.Input, earlier)
	if err != nil {
		return converted{}, refusal
	}
	return converted{intake, earlier}, nil
}

func (p *Plan) bringUpToDate(ctx context.Context, file input, first converted, now *schema.Definition) (intake stage.Intake, err error) {
	if replacedColumn(first.definition.Columns, now.Columns) != nil {
		return p.job.Take(ctx, file.Input, now)
	}

	split := splitByPartition
	if file.Object() != nil { // an adopted file is not copied
		split = keepWhole
	}
	intake = first.Intake
	intake.Files, err = p.catchUp(ctx, first.Files, first.definition, now, split)
	return intake, err
}

// replacedColumn returns a column whose name has passed to a new one, or nil. Evolving rows from one
// list to the other would drop their values in it.
func replacedColumn(from, to []*schema.Column) schema.Path {
	if schema.SameColumns(from, to) {
		return nil
	}

	kept := map[int64]bool{}
	named := map[string]bool{}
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
	if t.hasNewDefinition() {
		return nil, nil
	}
	changedSince := t.base.ColumnsChanged > snapshot
	hasExpired := snapshot < p.catalog.Head.Oldest
	if !changedSince || hasExpired {
		return nil, nil
	}

	state, err := p.catalog.Table(ctx, t.base.ID, snapshot)
	if err != nil {
		return nil, err
	}
	if state == nil {
		return nil, nil
	}
	return p.catalog.Definition(ctx, state.ID, state.Definition)
}

// splitting says what becomes of a file that has rows of several partitions.
type splitting int

const (
	splitByPartition splitting = iota
	keepWhole
)

// catchUp brings new rows from one of a table's definitions to a later one.
func (p *Plan) catchUp(ctx context.Context, files []*stage.File, from, to *schema.Definition, split splitting) ([]*stage.File, error) {
	sameColumns := schema.SameColumns(from.Columns, to.Columns)
	if sameColumns && slices.EqualFunc(from.PartitionBy, to.PartitionBy, partitioning.SameKey) {
		return files, nil
	}

	return p.job.Scope(ctx, func(scope *stage.Job) (current []*stage.File, err error) {
		current = files
		if !sameColumns {
			current, err = scope.Evolve(ctx, files, from.Columns, to.Columns)
			if err != nil {
				return nil, err
			}
		}

		err = scope.CheckNotNull(ctx, current, to.Columns)
		if err != nil {
			return nil, err
		}
		if split == keepWhole {
			return current, nil
		}
		return scope.Split(ctx, current, to)
	})
}
